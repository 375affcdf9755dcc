//! Gives addresses to the shared memory (LDS) that AMD functions use if they are compiled apart. Their code is the same
//! for every kernel, so each such variable has one address in all kernels that reach it.

use crate::device::abi::{SHARED_MEMORY_ALIGNMENT, name_fields};
use crate::device::plan::facts::Facts;
use crate::device::plan::pins::Pins;
use crate::device::plan::reach::Reach;
use crate::device::program::{Node, Program};
use rustc_hash::FxHashMap;
use std::cmp::Reverse;

/// The padding that a kernel may have: a percentage of its variables' sizes, plus some bytes for alignment.
const WASTE_PERCENT: u64 = 5;
const WASTE_BYTES: u64 = 32;

type Numbers = FxHashMap<Node, u64>;

pub fn all_variables(facts: &Facts, pins: &Pins) -> Vec<Node> {
    pins.live.iter().copied().filter(|&node| facts.is_shared_memory(node)).collect()
}

/// Each variable's address, and for each kernel the end of its last variable. None if the layout wastes memory, or if a
/// constructor or destructor uses a variable: LLVM makes their kernels too late for us to reserve memory in them.
pub fn lay_out(program: &Program, facts: &Facts, pins: &Pins, variables: &[Node]) -> Option<(Numbers, Numbers)> {
    let pointer_targets = &pins.pointers.targets;
    let mut reach = Reach::new(program);
    let mut users: FxHashMap<_, Vec<Node>> = variables.iter().map(|&variable| (variable, Vec::new())).collect();
    let kernels = facts.roots.iter().copied().filter(|&root| facts.is_kernel(root) && !variables.is_empty());
    for kernel in kernels {
        for variable in used_by(program, &mut reach, &[kernel], pointer_targets) {
            users.get_mut(&variable).into_iter().for_each(|users| users.push(kernel));
        }
    }
    if used_by(program, &mut reach, &facts.structors, pointer_targets).iter().any(|node| users.contains_key(node)) {
        return None;
    }

    // Variables that many kernels use come first, so that a kernel which uses few others needs little memory. Next come
    // those that several functions use, since code for address 0 is shorter.
    let mut order = variables.to_vec();
    order.sort_by_cached_key(|&node| {
        let symbol = program.symbol(node);
        (
            Reverse(users[&node].len()),
            Reverse(pins.referrers[node].len().min(2)),
            Reverse(symbol.alignment),
            name_fields::stable(&symbol.name),
        )
    });
    let (mut addresses, mut ends, mut sizes) = (Numbers::default(), Numbers::default(), Numbers::default());
    for variable in order {
        let symbol = program.symbol(variable);
        let alignment = u64::from(program.raised_alignment(variable).unwrap_or(symbol.alignment));
        let alignment = alignment.max(symbol.size.next_power_of_two().min(SHARED_MEMORY_ALIGNMENT));
        let free = users[&variable].iter().filter_map(|kernel| ends.get(kernel)).max();
        let address = free.map_or(0, |free| free.next_multiple_of(alignment));
        addresses.insert(variable, address);
        for &kernel in &users[&variable] {
            ends.insert(kernel, address + symbol.size);
            *sizes.entry(kernel).or_default() += symbol.size.next_multiple_of(alignment.min(SHARED_MEMORY_ALIGNMENT));
        }
    }
    let is_tight = ends.iter().all(|(kernel, &end)| end <= sizes[kernel] * (100 + WASTE_PERCENT) / 100 + WASTE_BYTES);
    is_tight.then_some((addresses, ends))
}

/// The symbols that are referred to by any code that `roots` may run, directly or through pointers.
fn used_by(program: &Program, reach: &mut Reach, roots: &[Node], pointer_targets: &[Node]) -> Vec<Node> {
    let mut run = reach.by_calls(roots.iter().copied());
    let is_indirect = |&node: &Node| program.symbol(node).calls_indirectly;
    if run.iter().any(is_indirect) {
        run = reach.by_calls(run.into_iter().chain(pointer_targets.iter().copied()));
    }
    let mut used: Vec<_> = run.into_iter().flat_map(|node| program.edges(node)).map(|edge| edge.to).collect();
    used.sort_unstable();
    used.dedup();
    used
}
