//! The planner gives addresses, from 0 up, to the shared memory (LDS) that is used by functions compiled apart. LLVM
//! lays out the other variables from 0 too, so they are moved up afterwards.

use crate::device::abi::{SHARED_MEMORY, SHARED_MEMORY_ALIGNMENT};
use crate::device::codegen::interface::Needs;
use crate::device::draft::call_graph::users;
use crate::ffi::llvm::{Global, Module};
use rustc_hash::FxHashMap;
use std::cmp::Reverse;

/// The attribute for the size of a kernel's static shared memory. Its value is `N,N` if no later pass may add to it.
const SIZE: &str = "amdgpu-lds-size";

fn laid_out<'m>(module: &'m Module) -> impl Iterator<Item = (Global<'m>, u64)> {
    let shared = module.variables().filter(|variable| variable.address_space() == SHARED_MEMORY);
    shared.filter_map(|variable| Some((variable, variable.fixed_address()?)))
}

/// The variables that the planner placed, each with the address of its end.
pub fn fixed<'m>(module: &'m Module) -> impl Iterator<Item = (Global<'m>, u64)> {
    laid_out(module)
        .filter(|(variable, _)| variable.is_externally_initialized())
        .map(|(variable, address)| (variable, address + variable.size()))
}

/// Moves LLVM's variables above those that the planner placed, and adds the difference to each kernel's size.
pub fn reserve<'m>(module: &'m Module, kernels: &[(Global<'m>, Needs)]) {
    let (ours, others): (Vec<_>, Vec<_>) =
        laid_out(module).partition(|(variable, _)| variable.is_externally_initialized());
    // The back end refuses an initial value.
    ours.iter().for_each(|(variable, _)| variable.remove_initializer());
    let alignment =
        others.iter().map(|(variable, _)| variable.alignment().into()).fold(SHARED_MEMORY_ALIGNMENT, u64::max);
    let mut reserved: FxHashMap<_, _> = kernels.iter().map(|&(kernel, needs)| (kernel, needs.shared_memory)).collect();
    // LLVM packs its variables into blocks, and each kernel refers to those that it has. Only one block is common to
    // several kernels. It is moved first, by the most that any of them reserves.
    let owners = |variable| Vec::from_iter(users(variable).into_iter().filter(|user| reserved.contains_key(user)));
    let mut blocks: Vec<_> =
        others.into_iter().map(|(variable, address)| (variable, address, owners(variable))).collect();
    blocks.sort_by_key(|(.., owners)| Reverse(owners.len()));
    for (variable, address, owners) in blocks {
        let shift = owners.iter().map(|owner| reserved[owner]).max().unwrap_or(0).next_multiple_of(alignment);
        reserved.extend(owners.into_iter().map(|owner| (owner, shift)));
        variable.set_fixed_address(address + shift);
    }
    for (kernel, reserved) in
        kernels.iter().map(|&(kernel, _)| (kernel, reserved[&kernel])).filter(|&(_, bytes)| bytes > 0)
    {
        let sizes = String::from_utf8_lossy(kernel.text_attribute(SIZE).unwrap_or(b"0"));
        let sizes: Vec<_> = sizes.split(',').map(|size| (size.parse().unwrap_or(0) + reserved).to_string()).collect();
        kernel.set_text_attribute(SIZE, sizes.join(",").as_bytes());
        // The pass that moves arrays from the stack to shared memory goes by the variables that a kernel names.
        let block = module.declare_shared_memory(c"offlink.reserved", reserved);
        block.set_fixed_address(0);
        kernel.mention(block);
    }
}
