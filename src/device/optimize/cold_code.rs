//! `--split-cold-code`.

use super::{defined_functions, inlining};
use crate::ffi::llvm::{Attribute, Global, Module, TargetMachine};
use anyhow::Result;

pub fn split(machine: &TargetMachine, module: &mut Module) -> Result<()> {
    // Definitions keep their order, and new ones come last.
    let earlier = defined_functions(module).count();
    machine.run_passes(module, "hotcoldsplit")?;
    // The pass outlines barriers like any other call, into functions that are not convergent. Those go back.
    let is_convergent = |function: &Global| function.calls().any(|call| call.has(Attribute::Convergent));
    inlining::force(module, defined_functions(module).skip(earlier).filter(is_convergent));
    machine.run_passes(module, "always-inline")
}
