//! Keeps the scalar arguments of flang's kernels out of memory.
//!
//! flang passes a kernel its `real` scalars in the place of addresses, and the kernel reads them back through its stack.
//! LLVM cannot turn an address into such a number, so the variable stays in memory: on AMD, 2 KiB of shared memory each.

use crate::ffi::llvm::{Global, Module, TargetMachine};
use anyhow::Result;

/// Must run after inlining, which brings the loads into the function that has the variable.
pub fn keep_in_registers(machine: &TargetMachine, module: &mut Module) -> Result<()> {
    // `load_as_integer` rewrites a load, so the instructions are listed first, and it is called for all of them.
    let instructions: Vec<_> = module.kernels().flat_map(Global::instructions).collect();
    if instructions.into_iter().filter(|each| each.load_as_integer()).count() == 0 {
        return Ok(());
    }
    machine.run_passes(module, "function(dce,sroa,early-cse)")
}
