//! `--split-cold-code`: moves seldom-run blocks into functions of their own.

use super::inlining;
use crate::ffi::llvm::{Attribute, Global, Module, TargetMachine};
use anyhow::Result;
use rustc_hash::FxHashSet;

pub fn split(machine: &TargetMachine, module: &mut Module) -> Result<()> {
    // The pass skips `alwaysinline` functions, and clang marks kernels so though nothing calls them.
    module.kernels().for_each(|kernel| kernel.set(Attribute::AlwaysInline, false));
    let earlier: FxHashSet<_> = module.defined_functions().map(Global::name).collect();
    machine.run_passes(module, "hotcoldsplit")?;
    // The pass outlines barriers like any other call, into functions that are not convergent. Those are inlined again.
    let is_convergent = |function: &Global| function.calls().any(|call| call.has(Attribute::Convergent));
    let outlined = module.defined_functions().filter(|function| !earlier.contains(&function.name()));
    inlining::force(module, outlined.filter(is_convergent));
    machine.run_passes(module, "always-inline")
}
