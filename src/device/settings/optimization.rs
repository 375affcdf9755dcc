//! What the controls of a target come to, in LLVM's terms.

use crate::cli::controls::{Code, Inlining, Level, Pipeline, Remarks};
use crate::select::{TargetId, Vendor};
use serde::{Deserialize, Serialize};

const O4_INLINE_THRESHOLD: u32 = 1000;
/// This replaces the back ends' own unroll thresholds, so it is above the highest of them.
const O4_UNROLL_THRESHOLD: u32 = 3000;

/// All that the user can choose about a target's code. It is part of the cache key.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Optimization {
    pub code: Code,
    /// Unlike `BackEnd::Amdgcn`, this holds with `--embed-bitcode` too.
    pub is_amdgcn: bool,
    is_nvptx: bool,
}

impl Optimization {
    pub fn new(code: Code, target: &TargetId) -> Optimization {
        let is = |vendor| target.vendor() == Some(vendor);
        Optimization { code, is_amdgcn: is(Vendor::Amd), is_nvptx: is(Vendor::Nvidia) }
    }

    /// The level of the code generator and of ptxas.
    pub fn code_level(&self) -> u8 {
        self.code.generator_level.unwrap_or(self.code.level.number())
    }

    /// The main pipeline, as for `--device-passes`.
    pub fn passes(&self) -> String {
        match (self.code.pipeline.as_ref().unwrap_or(&Pipeline::Lto), self.code.level.number()) {
            (Pipeline::Custom(passes), _) => passes.clone(),
            (Pipeline::PerModule, level) => format!("default<O{level}>"),
            (Pipeline::PostLink, level) => format!("default-post-link<O{level}>"),
            (Pipeline::Lto, 0) => "always-inline".into(),
            // `lto<O1>` is little more than OpenMPOpt: it neither inlines nor simplifies.
            (Pipeline::Lto, 1) => "openmp-opt,globaldce,default<O1>".into(),
            (Pipeline::Lto, level) => format!("lto<O{level}>"),
        }
    }

    /// The controls that only an option of LLVM's can express.
    pub fn llvm_options(&self) -> Vec<String> {
        let Code { level, math, remarks, .. } = &self.code;
        let is_o4 = *level == Level::O4;
        let inline_threshold = self.code.inline_threshold.or(is_o4.then_some(O4_INLINE_THRESHOLD));
        let mut options = Vec::new();
        options.extend(self.code.skips_openmp_opt.then(|| "-openmp-opt-disable".into()));
        options.extend(inline_threshold.map(|threshold| format!("-inline-threshold={threshold}")));
        options.extend(is_o4.then(|| format!("-unroll-threshold={O4_UNROLL_THRESHOLD}")));
        if math.is_unsafe && self.is_nvptx {
            // LLVM 19's back end does not look at the instructions' flags for these.
            options.extend(["-nvptx-prec-divf32=0", "-nvptx-prec-sqrtf32=0"].map(String::from));
        }
        if remarks.are_wanted() {
            // Any pattern makes all passes remark. A few costly analyses run only if a pattern names them.
            let option = |(suffix, pattern): (_, &Option<String>)| {
                format!("-pass-remarks{suffix}={}", pattern.as_deref().unwrap_or("^$"))
            };
            options.extend(Remarks::SUFFIXES.into_iter().zip(&remarks.printed).map(option));
        }
        options
    }

    /// The controls that have no effect because of other controls, and why.
    pub(super) fn idle_controls(&self) -> Vec<&'static str> {
        let Code { level, splits_cold_code, inlining, .. } = self.code;
        let has_threshold = self.code.inline_threshold.is_some();
        let is_custom = matches!(self.code.pipeline, Some(Pipeline::Custom(_)));
        let cases = [
            (splits_cold_code && !self.splits_cold_code(), "--split-cold-code has no effect at O0 and Oz"),
            (has_threshold && level == Level::O0 && !is_custom, "--inline-threshold has no effect at O0"),
            (has_threshold && inlining == Inlining::All, "--inline-threshold has no effect with --device-inline=all"),
        ];
        cases.into_iter().filter_map(|(is_idle, why)| is_idle.then_some(why)).collect()
    }

    pub fn splits_cold_code(&self) -> bool {
        self.code.splits_cold_code && !matches!(self.code.level, Level::O0 | Level::Oz)
    }

    /// Whether the pipeline is LLVM's whole LTO pipeline, which leaves a module ready for the code generator.
    pub fn is_full_lto(&self) -> bool {
        matches!(self.code.pipeline, None | Some(Pipeline::Lto)) && self.code.level.number() > 1
    }

    /// Whether functions may be compiled apart. Other pipelines and levels have not been tested with that.
    pub fn suits_functions_apart(&self) -> bool {
        let is_tested = matches!(self.code.pipeline, None | Some(Pipeline::Lto | Pipeline::PostLink));
        is_tested && self.code.level.number().min(self.code_level()) > 1 && self.code.inlining != Inlining::All
    }
}
