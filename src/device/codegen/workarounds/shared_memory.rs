//! Makes up for faults in how LLVM before 22 lays out amdgcn's shared memory (LDS).
//!
//! It notices a call through a pointer only in a kernel and in the functions that the kernel calls itself, and then
//! allows only for the variables that the possible callees use themselves. Code beyond those traps, or silently uses
//! memory that its kernel does not have. The less is inlined, the likelier that is. A direct call counts as one through
//! a pointer if its type is not the callee's.

use crate::device::abi::{SHARED_MEMORY, SHARED_MEMORY_ALIGNMENT};
use crate::device::draft::call_graph::{self, Globals, reach, reach_by};
use crate::ffi::llvm::{Call, Global, Linkage, Module, TargetMachine, Value, ValueKind};
use anyhow::Result;
use std::ffi::CStr;

const FIRST_RELEASE_SEEN_RIGHT: u32 = 22;
/// Starts the names of the tables that give each kernel's address of a variable.
const TABLE_PREFIXES: [&str; 2] = ["llvm.amdgcn.lds.", "llvm.amdgcn.dynlds."];
/// A function that calls all targets of pointers directly, and that the kernels call while the memory is laid out.
const RELAY: &CStr = c"offlink.indirect_calls";

/// Whether this release of LLVM has the faults.
pub fn is_missed_by(machine: &TargetMachine) -> bool {
    machine.llvm_major() < FIRST_RELEASE_SEEN_RIGHT
}

/// Lays the memory out while the calls through pointers are shown as direct ones.
pub fn lay_out(machine: &TargetMachine, module: &mut Module) -> Result<()> {
    let is_affected = |kernel: &Global| reach([*kernel]).into_iter().any(calls_through_pointer);
    let kernels: Vec<_> = module.kernels().filter(is_affected).collect();
    module.add_relay(RELAY, &kernels, &address_taken(module));
    machine.run_passes(module, "amdgpu-lower-module-lds")?;
    module.remove_relay(RELAY);
    keep_alignments(module);
    Ok(())
}

/// Each later run of `amdgpu-lower-module-lds` realigns every block by its size, and the code generator then refuses a
/// block whose address does not suit. The pass skips declarations, so blocks at risk become declarations, which for
/// shared memory mean the same.
pub fn keep_alignments(module: &Module) {
    for kernel in module.kernels() {
        let named = |prefix| shared_memory_of(kernel).filter(move |global| global.name_starts_with(prefix));
        // The kernel's own block follows the module's.
        if named("llvm.amdgcn.module.lds").any(|block| !block.size().is_multiple_of(SHARED_MEMORY_ALIGNMENT)) {
            for block in named("llvm.amdgcn.kernel.") {
                block.remove_initializer();
                block.set_linkage(Linkage::External);
            }
        }
    }
}

/// Whether these faults may have affected a module that LLVM has laid out without our help.
pub fn is_incomplete(module: &Module) -> bool {
    let pointed_to = address_taken(module);
    let beyond_pointers = reach(pointed_to.iter().copied());
    module.kernels().any(|kernel| {
        let mut seen = reach_by([kernel], well_typed_callees);
        if !seen.iter().copied().any(calls_through_pointer) {
            return false;
        }
        if calls_through_pointer(kernel) || well_typed_callees(kernel).any(calls_through_pointer) {
            seen.extend(&pointed_to);
        }
        // A kernel names each block of variables that it has. A table may lack any one variable.
        let owned: Globals = shared_memory_of(kernel).filter(|global| !is_table(*global)).collect();
        beyond_pointers
            .difference(&seen)
            .flat_map(|&function| shared_memory_of(function))
            .any(|used| !owned.contains(&used))
    })
}

fn well_typed_callees(function: Global<'_>) -> impl Iterator<Item = Global<'_>> {
    function.calls().filter(|call| !call.is_mistyped()).filter_map(|call| call.callee().as_global())
}

fn calls_through_pointer(function: Global) -> bool {
    call_graph::calls_through_pointer(function) || function.calls().any(Call::is_mistyped)
}

fn address_taken<'m>(module: &'m Module) -> Vec<Global<'m>> {
    let is_taken = |function: &Global| {
        let only_calls = |user: Value| match user.kind() {
            ValueKind::Call(call) => {
                !call.is_mistyped() && call.arguments().all(|argument| argument != function.value())
            }
            _ => false,
        };
        !function.is_gpu_kernel() && !function.value().users().all(only_calls)
    };
    module.defined_functions().filter(is_taken).collect()
}

fn shared_memory_of(function: Global<'_>) -> impl Iterator<Item = Global<'_>> {
    let globals = function.instructions().flat_map(Value::operands).filter_map(Value::base_global);
    // Leaves out the variables that the planner has placed, which are marked as externally initialized.
    globals.filter(|&global| {
        global.address_space() == SHARED_MEMORY && !global.is_externally_initialized() || is_table(global)
    })
}

fn is_table(global: Global) -> bool {
    !global.is_code() && TABLE_PREFIXES.iter().any(|prefix| global.name_starts_with(prefix))
}
