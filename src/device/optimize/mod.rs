//! How a part is optimized.

use crate::ffi::llvm::{Module, TargetMachine};
use anyhow::Result;

/// All that the user can choose about a target's code. It is part of the cache key.
#[derive(Clone, Default, Hash)]
pub struct Optimization {
    pub level: u8,
}

impl Optimization {
    /// The level of the code generator and of ptxas.
    pub fn code_level(&self) -> u8 {
        self.level
    }
}

pub fn run(machine: &TargetMachine, module: &mut Module, optimization: &Optimization) -> Result<()> {
    machine.run_passes(module, &pipeline(optimization.level))
}

fn pipeline(level: u8) -> String {
    // `lto<O1>` neither inlines nor simplifies, so it leaves OpenMPOpt's dead calls with the wrong number of
    // arguments, which ptxas refuses and the amdgcn back end crashes on.
    let simplify = if level == 1 { ",default<O1>" } else { "" };
    // The last two drop borrowed initializers and unused runtime functions, which `lto<O0>` would emit.
    format!("lto<O{level}>{simplify},elim-avail-extern,globaldce")
}
