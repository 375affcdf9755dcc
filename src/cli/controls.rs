//! The controls: flags that may differ from one target of a link to the next.

use anyhow::{Context, Result, bail};
use regex::Regex;
use serde::{Deserialize, Serialize};
use std::ffi::OsString;
use std::path::PathBuf;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Level {
    O0,
    O1,
    #[default]
    O2,
    O3,
    O4,
    Os,
    Oz,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Pipeline {
    Lto,
    PerModule,
    /// ROCm's `default-post-link`, which only its fork of LLVM has.
    PostLink,
    Custom(String),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Inlining {
    #[default]
    ByCost,
    All,
    None,
}

/// What `--device-math` allows the optimizer to do with floating-point arithmetic.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Math {
    pub is_unsafe: bool,
    pub is_finite: bool,
    pub contracts: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Remarks {
    /// The patterns of `-Rpass`, `-Rpass-missed` and `-Rpass-analysis`, which choose the passes whose remarks are
    /// printed.
    pub printed: [Option<String>; 3],
    /// The pattern of the passes whose remarks go to the optimization record.
    pub recorded: Option<String>,
}

/// The controls that decide a part's code or its remarks. They go into the cache key.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Code {
    pub level: Level,
    /// The code generator's level, where it differs from the optimizer's.
    pub generator_level: Option<u8>,
    pub pipeline: Option<Pipeline>,
    pub skips_openmp_opt: bool,
    pub inline_threshold: Option<u32>,
    pub inlining: Inlining,
    pub math: Math,
    pub splits_cold_code: bool,
    pub remarks: Remarks,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    Table,
    Json,
}

/// The controls that report on a target's code or set limits for it. None of them changes the code.
#[derive(Clone, Debug, Default)]
pub struct Reports {
    pub prints_pipeline: bool,
    pub resources: Option<Style>,
    pub most_scratch: Option<u32>,
    pub most_registers: Option<u32>,
    pub record_file: Option<PathBuf>,
}

#[derive(Debug, Default)]
pub struct Controls {
    pub code: Code,
    pub reports: Reports,
    pub debug: bool,
    /// Whether the image exports no function but its kernels.
    pub hides_functions: bool,
    pub ptxas_arguments: Vec<OsString>,
    pub llvm_options: Vec<String>,
}

impl Level {
    pub fn parse(text: &str) -> Result<Level> {
        Ok(match text.strip_prefix('O').unwrap_or(text) {
            "0" => Level::O0,
            "1" => Level::O1,
            "2" => Level::O2,
            "3" => Level::O3,
            "4" => Level::O4,
            "s" => Level::Os,
            "z" => Level::Oz,
            _ => bail!("expected O0, O1, O2, O3, O4, Os or Oz"),
        })
    }

    /// The nearest of LLVM's and ptxas's levels, which go from 0 to 3.
    pub fn number(self) -> u8 {
        match self {
            Level::O0 => 0,
            Level::O1 => 1,
            Level::O2 | Level::Os | Level::Oz => 2,
            Level::O3 | Level::O4 => 3,
        }
    }
}

impl Math {
    /// Adds the permissions in a list such as `finite,contract`.
    pub fn allow(&mut self, list: &str) -> Result<()> {
        for word in list.split(',') {
            match word {
                "none" => *self = Math::default(),
                "contract" => self.contracts = true,
                "finite" => self.is_finite = true,
                "unsafe" => (self.is_unsafe, self.contracts) = (true, true),
                "fast" => *self = Math { is_unsafe: true, is_finite: true, contracts: true },
                _ => bail!("expected contract, finite, unsafe, fast or none"),
            }
        }
        Ok(())
    }
}

impl Remarks {
    /// What follows `-Rpass` and `-pass-remarks` for each kind in `printed`.
    pub const SUFFIXES: [&str; 3] = ["", "-missed", "-analysis"];

    pub fn are_wanted(&self) -> bool {
        *self != Remarks::default()
    }

    /// As in clang, no pattern means every pass.
    pub fn pattern(text: &str) -> Result<Option<String>> {
        let text = if text.is_empty() { ".*" } else { text };
        Regex::new(text).context("expected a regular expression")?;
        Ok(Some(text.into()))
    }
}

impl Controls {
    /// Adds an `-mllvm` option, or the control that it stands for. clang 19 and 20 pass `-Rpass` on in this way.
    pub fn add_llvm_option(&mut self, option: String) -> Result<()> {
        let remark = option.trim_start_matches('-').strip_prefix("pass-remarks").and_then(|rest| {
            let (suffix, pattern) = rest.split_once('=')?;
            Some((Remarks::SUFFIXES.iter().position(|own| *own == suffix)?, pattern))
        });
        match remark {
            Some((kind, pattern)) => self.code.remarks.printed[kind] = Remarks::pattern(pattern)?,
            // offlink does this step itself. Within one part, LLVM would also remove functions that other parts call.
            None => match switch(&option, "amdgpu-internalize-symbols") {
                Some(is_on) => self.hides_functions = is_on,
                None => self.llvm_options.push(option),
            },
        }
        Ok(())
    }
}

/// The value that `option` gives to LLVM's Boolean option `name`. None if it sets another option.
pub fn switch(option: &str, name: &str) -> Option<bool> {
    match option.trim_start_matches('-').strip_prefix(name)? {
        "" | "=1" | "=true" | "=True" | "=TRUE" => Some(true),
        "=0" | "=false" | "=False" | "=FALSE" => Some(false),
        _ => None,
    }
}
