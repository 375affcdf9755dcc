//! Cuts a target's bitcode into parts that can be compiled separately without changing what the program means.
//!
//! `facts` finds what must be emitted and how each symbol is used, `pins` what can be neither copied nor shared,
//! `apart` what is compiled once for all parts, `atoms` what must stay together, `pack` how large the parts should be,
//! `roles` what each part does with each definition that it reaches, and `calls` what it calls in other parts. `recipe`
//! turns a part into instructions for its draft. `docs/internals/parts.md` has the rules.
//!
//! A *root* is a definition that the image must hold though nothing in it may refer to it, such as a kernel. A part's
//! *members* are the definitions that its roots reach.

mod apart;
mod atoms;
mod calls;
mod facts;
mod pack;
mod part;
mod pins;
mod reach;
pub mod recipe;
mod roles;
mod rules;
#[cfg(test)]
mod tests;
mod twins;

pub use apart::{Apart, Hindered};
pub use part::{Part, PartId};
pub use roles::Role;
pub use rules::Rules;

use super::program::{Node, Pin, Program, UnitId};
use crate::cli::Partition;
use facts::Facts;
use index_vec::IndexVec;
use pins::Pins;
use roles::PartMember;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

/// Writing this much data takes about as long as compiling an instruction.
const BYTES_PER_INSTRUCTION: u64 = 1000;

pub struct Plan {
    pub parts: IndexVec<PartId, Part>,
    pub ties: Vec<Tie>,
    pub apart: Apart,
    /// For each function that is compiled apart, its part and its index in that part's `calls.entries`.
    pub homes: FxHashMap<Node, (PartId, usize)>,
}

/// Kernels that must share a part.
pub struct Tie {
    pub kernels: usize,
    /// The symbols that tie them.
    pub pins: Vec<(Pin, Node)>,
}

/// Depends on the inputs alone, never on the number of threads.
pub fn plan(program: &Program, rules: &Rules) -> Plan {
    let mut facts = Facts::new(program);
    let assembly_units: Vec<_> =
        program.units.indices().filter(|&unit| program.units[unit].summary.assembly.is_some()).collect();
    let is_whole =
        rules.partition == Partition::None || program.units.iter().any(|unit| unit.summary.obstacle.is_some());
    let (roots_of_parts, ties, apart) = if is_whole {
        (vec![facts.roots.clone()], Vec::new(), Apart::default())
    } else {
        let pins = Pins::find(program, &facts);
        let apart = apart::choose(program, &mut facts, &pins, rules);
        let atoms = atoms::atoms(program, &facts, pins);
        let ties = atoms.iter().filter_map(|atom| tie(&facts, atom)).collect();
        let atoms = atoms.into_iter().map(|atom| atom.roots).collect();
        (pack::pack(program, &facts, atoms, &apart, rules.partition), ties, apart)
    };
    let members = roles::assign(program, &facts, &roots_of_parts, rules);
    let part = |(roots, mut members): (&Vec<Node>, Vec<PartMember>)| {
        let kernels: Vec<_> = roots.iter().copied().filter(|&node| facts.is_kernel(node)).collect();
        let has_twins = rules.partition != Partition::None;
        let twins = if has_twins { twins::substitute(program, &kernels, &mut members) } else { Vec::new() };
        let calls = calls::find(program, &facts, roots, &members, rules);
        // `Facts::weight` counts nothing for a function that other parts only declare, but this part compiles it.
        let own_weight: u64 =
            calls.entries.iter().map(|&entry| program.symbol(entry).weight - facts.weight(entry)).sum();
        let cost = own_weight + pack::cost(&facts, kernels.len(), members.iter().map(|member| member.node));
        let units = members.iter().filter(|member| !member.is_elsewhere).map(|member| program.unit_of(member.node));
        let units = BTreeSet::from_iter(units.chain(assembly_units.iter().copied())).into_iter().collect();
        let keeps_order = is_whole || members.iter().any(|member| member.is_ordered);
        let filled = roots.first().copied().filter(|root| apart.filled.contains(root));
        let cost = cost + filled.map_or(0, |variable| program.symbol(variable).size / BYTES_PER_INSTRUCTION);
        Part { kernels, units, members, calls, filled, cost, twins, keeps_order }
    };
    let mut parts: IndexVec<_, _> =
        roots_of_parts.iter().zip(members).map(part).filter(|part| !part.units.is_empty()).collect();
    // libomptarget offers a device only if there is an image for it, so even a program without kernels needs one.
    if parts.is_empty() && program.units.iter().all(|unit| !unit.summary.is_ready_made) {
        parts.push(Part { units: vec![UnitId::new(0)], ..Part::default() });
    }
    let entries = parts
        .iter_enumerated()
        .flat_map(|(id, part)| (0..).zip(&part.calls.entries).map(move |(at, &entry)| (entry, (id, at))));
    Plan { homes: entries.collect(), parts, ties, apart }
}

fn tie(facts: &Facts, atom: &atoms::Atom) -> Option<Tie> {
    let kernels = atom.roots.iter().filter(|&&root| facts.is_kernel(root)).count();
    (kernels > 1).then(|| {
        let mut pins = atom.pins.clone();
        pins.sort_unstable();
        pins.dedup();
        // Every kernel is pinned, so `Pin::Kernel` explains a tie only if there is no other pin.
        let has_others = pins.iter().any(|&(pin, _)| pin != Pin::Kernel);
        pins.retain(|&(pin, _)| pin != Pin::Kernel || !has_others);
        Tie { kernels, pins }
    })
}
