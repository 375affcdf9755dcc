//! Makes up for a fault in clang 23 on amdgcn. A task finds its private variables through a function that takes generic
//! addresses, and clang passes it the shorter addresses of the stack.

use crate::ffi::llvm::{Module, TargetMachine};

const FIRST_RELEASE_SEEN_WRONG: u32 = 23;
const FINDER_PREFIX: &str = "_omp_task_privates_map";
/// A task's entry function. Unoptimized, it calls the `FINDER_PREFIX` function through a pointer.
const ENTRY_PREFIX: &str = "_omp_task_entry";

pub fn pass_generic_addresses(machine: &TargetMachine, module: &mut Module) {
    let has_tasks = || module.defined_functions().any(|function| function.name_starts_with(FINDER_PREFIX));
    if machine.llvm_major() < FIRST_RELEASE_SEEN_WRONG || !has_tasks() {
        return;
    }
    module.erase(|module| {
        let functions = module.defined_functions();
        let mut calls: Vec<_> = functions.flat_map(|caller| caller.calls().map(move |call| (caller, call))).collect();
        calls.retain(|(caller, call)| match call.callee().as_global() {
            Some(callee) => callee.name_starts_with(FINDER_PREFIX),
            None => caller.name_starts_with(ENTRY_PREFIX) && call.callee().as_inline_assembly().is_none(),
        });
        calls.into_iter().filter_map(|(_, call)| call.repeat_with_generic_addresses()).collect()
    });
}
