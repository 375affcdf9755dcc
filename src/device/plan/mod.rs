//! Cuts a target's bitcode into parts that can be compiled apart without changing what the program means.
//!
//! `facts` finds what must be emitted and how each symbol is used, `atoms` what must stay together, `pack` how
//! large the parts should be, and `roles` what each part does with each definition that it reaches.

mod atoms;
mod facts;
mod pack;
mod reach;
mod roles;
#[cfg(test)]
mod tests;
mod twins;

pub use roles::{Member, Role};

use super::graph::{Graph, Node};
use crate::cli::Partition;
use facts::Facts;
use std::collections::BTreeSet;

/// The address space, on both vendors' GPUs, of the memory that the threads of one team share.
pub const SHARED_MEMORY: u32 = 3;

pub struct Part {
    pub kernels: Vec<Node>,
    /// The definitions that it reaches, in ascending order.
    pub members: Vec<Member>,
    /// The inputs that it draws on, in ascending order.
    pub units: Vec<usize>,
    /// An estimate of the time to compile it.
    pub cost: u64,
    /// Definitions, each with the identical one that the part takes in its place.
    twins: Vec<(Node, Node)>,
}

impl Part {
    /// What the part takes for a resolved symbol.
    pub fn definition(&self, node: Node) -> Node {
        self.twins.iter().find(|pair| pair.0 == node).map_or(node, |pair| pair.1)
    }

    pub fn member(&self, node: Node) -> Option<&Member> {
        self.members.binary_search_by_key(&node, |member| member.node).ok().map(|index| &self.members[index])
    }
}

/// Depends on the inputs alone, never on the number of threads.
pub fn plan(graph: &Graph, partition: Partition) -> Vec<Part> {
    let facts = Facts::new(graph);
    let assembly_units: Vec<_> =
        (0..graph.units.len()).filter(|&unit| graph.units[unit].summary.assembly.is_some()).collect();
    // Assembly may define and use symbols that we cannot see.
    let is_indivisible = !assembly_units.is_empty() || graph.units.iter().any(|unit| unit.summary.has_format_table);
    let roots_of_parts = if partition == Partition::None || is_indivisible {
        vec![facts.roots.clone()]
    } else {
        pack::pack(graph, &facts, atoms::atoms(graph, &facts), partition)
    };
    let members = roles::assign(graph, &facts, &roots_of_parts);
    let part = |(roots, mut members): (&Vec<Node>, Vec<Member>)| {
        let kernels: Vec<_> = roots.iter().copied().filter(|&node| facts.is_kernel(node)).collect();
        let twins =
            if partition != Partition::None { twins::substitute(graph, &kernels, &mut members) } else { Vec::new() };
        let cost = pack::cost(&facts, kernels.len(), members.iter().map(|member| member.node));
        let units = members.iter().map(|member| graph.unit_of(member.node)).chain(assembly_units.iter().copied());
        Part { kernels, units: BTreeSet::from_iter(units).into_iter().collect(), members, cost, twins }
    };
    let mut parts: Vec<_> =
        roots_of_parts.iter().zip(members).map(part).filter(|part| !part.units.is_empty()).collect();
    // libomptarget offers a device only if there is an image for it, so even a program without kernels needs one.
    if parts.is_empty() && graph.units.iter().all(|unit| !unit.summary.is_ready_made) {
        parts.push(Part { kernels: Vec::new(), members: Vec::new(), units: vec![0], cost: 0, twins: Vec::new() });
    }
    parts
}

/// Whether the entry of a constructor or destructor list counts, and if so its function.
pub fn live_structor(graph: &Graph, unit: usize, entry: &super::summary::Structor) -> Option<Node> {
    let start = graph.nodes_of(unit).start;
    let has_key = entry.key.is_none_or(|key| graph.resolved(start + key) == start + key);
    entry.function.filter(|_| has_key).map(|function| graph.resolved(start + function))
}
