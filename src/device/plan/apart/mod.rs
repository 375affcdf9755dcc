//! Chooses what is compiled apart: once, in parts without kernels, where otherwise each part that reaches it has a copy.
//!
//! That suits heavy functions that stay out of line, the targets of function pointers, and large variables.

mod bounds;
mod functions;
mod hindrances;
mod pointers;
mod shared_memory;
mod variables;

pub use hindrances::Hindered;

use super::facts::{Facts, Separation};
use super::pins::Pins;
use super::reach::Reach;
use super::rules::Rules;
use crate::device::program::{Bounds, Node, Program, UnitId};
use functions::Functions;
use hindrances::Hindrances;
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Default)]
pub struct Apart {
    /// One list for each part of functions compiled apart: the functions, then their aliases that must be emitted. A
    /// part calls only into earlier ones.
    pub groups: Vec<Vec<Node>>,
    /// The variables that other parts only declare. They go into the part of the shared variables.
    pub variables: Vec<Node>,
    /// The inputs that parts read without the contents of their large variables.
    pub slim_units: FxHashSet<UnitId>,
    /// The variables whose contents `slim_units` lack. Each is a part by itself, and is not among `variables`.
    pub filled: Vec<Node>,
    /// The functions whose addresses are taken and that are compiled apart.
    pub pointer_targets: Vec<Node>,
    /// For a function compiled apart, the launch bounds that it inherits from the kernels that reach it.
    pub bounds: FxHashMap<Node, Bounds>,
    /// On AMD GPUs, functions that cannot call themselves, even indirectly. It has all such that are compiled apart.
    pub nonrecursive: FxHashSet<Node>,
    /// On AMD GPUs, the address of each variable in shared memory that is used by functions compiled apart.
    pub addresses: FxHashMap<Node, u64>,
    /// For each kernel, how many bytes of shared memory, from address 0, it reserves for the variables in `addresses`.
    pub reserved: FxHashMap<Node, u64>,
    pub hindered: Vec<Hindered>,
}

/// Records the choice in `facts` too.
pub fn choose(program: &Program, facts: &mut Facts, pins: &Pins, rules: &Rules) -> Apart {
    let mut apart = Apart::default();
    if rules.compiles_functions_apart && program.ready_made_units().next().is_none() {
        let (mut functions, mut shared) = choose_functions(program, facts, pins, rules, &[]);
        if rules.is_amdgcn {
            match shared_memory::lay_out(program, facts, pins, &shared) {
                Some(layout) => (apart.addresses, apart.reserved) = layout,
                None => {
                    (functions, shared) =
                        choose_functions(program, facts, pins, rules, &shared_memory::all_variables(facts, pins))
                }
            }
        }
        functions.separations.iter().for_each(|&(node, separation)| facts.of[node].separation = separation);
        shared.iter().for_each(|&node| facts.of[node].is_used_apart = true);
        facts.has_pointer_targets_apart = !functions.pointer_targets.is_empty();
        facts.are_pointers_free = functions.are_pointers_free;
        place_aliases(facts, pins, &mut functions.groups);
        if !functions.groups.is_empty() {
            apart.bounds = bounds::inherit(program, facts, &pins.pointers.targets, rules);
        }
        let Functions { groups, pointer_targets, nonrecursive, hindered, .. } = functions;
        apart = Apart { groups, pointer_targets, nonrecursive, hindered, ..apart };
    }
    apart.variables = variables::choose(program, facts, pins);
    apart.variables.iter().for_each(|&node| facts.of[node].separation = Separation::Declared);
    apart.slim_units = variables::slim_units(program, facts, pins);
    let is_filled =
        |&node: &Node| program.initial_value(node).is_some() && apart.slim_units.contains(&program.unit_of(node));
    (apart.filled, apart.variables) = apart.variables.iter().copied().partition(is_filled);
    apart
}

/// An alias can only be defined beside its function.
fn place_aliases(facts: &mut Facts, pins: &Pins, groups: &mut [Vec<Node>]) {
    let group_of: FxHashMap<_, _> =
        groups.iter().enumerate().flat_map(|(at, group)| group.iter().map(move |&function| (function, at))).collect();
    for &node in &pins.live {
        let function = facts.body(node);
        if let Some(&at) = group_of.get(&function).filter(|_| function != node) {
            facts.of[node].alias_of = Some(function);
            groups[at].extend(facts.roots.binary_search(&node).is_ok().then_some(node));
        }
    }
}

/// Also returns the shared memory that the chosen functions use. No function that reaches `forbidden` is chosen.
fn choose_functions(
    program: &Program,
    facts: &Facts,
    pins: &Pins,
    rules: &Rules,
    forbidden: &[Node],
) -> (Functions, Vec<Node>) {
    let functions =
        functions::choose(program, facts, pins, rules, Hindrances::find(program, facts, pins, rules, forbidden));
    let mut reached = Reach::new(program).from(functions.separations.iter().map(|&(node, _)| node));
    reached.retain(|&node| facts.is_shared_memory(node) && program.is_bitcode(node));
    (functions, reached)
}
