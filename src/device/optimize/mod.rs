//! How a part is optimized.

mod cold_code;
mod explain;
mod inlining;
mod math;
mod shared_memory;
mod tables;

pub use explain::explain;

use crate::cli::controls::{Code, Inlining, Level, Pipeline, Remarks};
use crate::ffi::llvm::{Attribute, Global, GlobalKind, Module, TargetMachine};
use crate::select::{TargetId, Vendor};
use anyhow::{Context, Result};

const O4_INLINE_THRESHOLD: u32 = 1000;
/// It replaces the back ends' own thresholds, so it is above the highest of those.
const O4_UNROLL_THRESHOLD: u32 = 3000;

/// Drops borrowed initializers and unused runtime functions, which not every pipeline does.
const SWEEP: &str = "elim-avail-extern,globaldce";
const SHARED_ADDRESS_SPACE: u32 = 3;
/// What LLVM's runtime prints with on amdgcn. Only a GPU libc has it.
const LIBC_PRINT: &str = "rpc_fprintf";

/// All that the user can choose about a target's code. It is part of the cache key.
#[derive(Clone, Default, Hash)]
pub struct Optimization {
    pub code: Code,
    is_amdgcn: bool,
    is_nvptx: bool,
}

impl Optimization {
    pub fn new(code: Code, target: &TargetId) -> Optimization {
        let is = |vendor| target.vendor() == Some(vendor);
        Optimization { code, is_amdgcn: is(Vendor::Amd), is_nvptx: is(Vendor::Nvidia) }
    }

    /// The level of the code generator and of ptxas.
    pub fn code_level(&self) -> u8 {
        self.code.level.number()
    }

    /// The main pipeline, as for `--device-passes`.
    pub fn passes(&self) -> String {
        match (self.code.pipeline.as_ref().unwrap_or(&Pipeline::Lto), self.code_level()) {
            (Pipeline::Custom(passes), _) => passes.clone(),
            (Pipeline::PerModule, level) => format!("default<O{level}>"),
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

    /// The controls that others leave nothing to do, and why.
    pub fn idle_controls(&self) -> Vec<&'static str> {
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

    fn splits_cold_code(&self) -> bool {
        self.code.splits_cold_code && !matches!(self.code.level, Level::O0 | Level::Oz)
    }

    /// Whether the pipeline is LLVM's whole LTO pipeline, which leaves a module ready for the code generator.
    fn is_full_lto(&self) -> bool {
        matches!(self.code.pipeline, None | Some(Pipeline::Lto)) && self.code_level() > 1
    }
}

pub fn run(machine: &TargetMachine, module: &mut Module, optimization: &Optimization) -> Result<()> {
    let Code { level, math, inlining, remarks, .. } = &optimization.code;
    if remarks.are_wanted() {
        machine.prepare_remarks()?;
    }
    favour_size(module, *level);
    if *level == Level::Oz {
        inlining::force_openmp(module);
    }
    math::relax(module, *math);
    inlining::prepare(module, *inlining);
    tables::pin(machine, module);

    let misses_shared_memory = optimization.is_amdgcn && shared_memory::is_missed_by(machine);
    let original = (misses_shared_memory && optimization.is_full_lto()).then(|| module.duplicate());
    let passes = optimization.passes();
    machine.run_passes(module, &passes).with_context(|| format!("running the passes {passes}"))?;
    let mut is_ready = optimization.is_full_lto();
    if let Some(original) = original.filter(|_| shared_memory::is_incomplete(module)) {
        (*module, is_ready) = (original, false);
        machine.run_passes(module, &format!("default<O{}>", level.number()))?;
    }
    tables::unpin(module);

    if *inlining == Inlining::All {
        inlining::inline_the_rest(machine, module, *level)?;
    }
    if optimization.splits_cold_code() {
        cold_code::split(machine, module)?;
    }
    if !is_ready {
        make_ready(machine, module, misses_shared_memory)?;
    } else if misses_shared_memory {
        shared_memory::keep_alignments(module);
    }
    machine.run_passes(module, SWEEP)
}

/// The least that any module needs for its code to be generated and linked.
fn make_ready(machine: &TargetMachine, module: &mut Module, misses_shared_memory: bool) -> Result<()> {
    // Inlining the runtime's parallel entry drops its calls with other numbers of arguments, which back ends refuse.
    machine.run_passes(module, "always-inline,globaldce")?;
    if module.globals().into_iter().any(|global| global.is_declaration() && global.name_starts_with(LIBC_PRINT)) {
        // A constant turns off the runtime's assertions. Functions compiled at -O0 are left alone.
        machine.run_passes(module, "function(instsimplify,simplifycfg),globaldce")?;
    }
    if misses_shared_memory {
        shared_memory::lay_out(machine, module)?;
    }
    machine.run_passes(module, "lto<O0>")
}

/// Passes and back ends go by these attributes, whatever the pipeline.
fn favour_size(module: &Module, level: Level) {
    if matches!(level, Level::Os | Level::Oz) {
        for function in defined_functions(module).filter(|function| !function.has(Attribute::OptNone)) {
            function.set(Attribute::OptSize, true);
            function.set(Attribute::MinSize, level == Level::Oz || function.has(Attribute::MinSize));
        }
    }
}

fn defined_functions<'m>(module: &'m Module) -> impl Iterator<Item = Global<'m>> {
    module.globals().into_iter().filter(|global| global.kind() == GlobalKind::Function && !global.is_declaration())
}

fn kernels<'m>(module: &'m Module) -> impl Iterator<Item = Global<'m>> {
    defined_functions(module).filter(|function| function.is_gpu_kernel())
}
