//! clang writes a few variables into every file, and the first file's win. A part takes an identical copy from its
//! own files instead, so that it does not depend on whichever file is first.

use super::{Member, Role};
use crate::device::graph::{Graph, Node};
use crate::ffi::llvm::Linkage;
use std::collections::BTreeSet;

/// Replaces members with their twins, and returns the pairs.
pub fn substitute(graph: &Graph, kernels: &[Node], members: &mut [Member]) -> Vec<(Node, Node)> {
    let has_twins = |member: &Member| {
        graph.symbol(member.node).text.is_some() && matches!(member.role, Role::Private | Role::Exported(Linkage::Weak))
    };
    let others = members.iter().filter(|member| !has_twins(member)).map(|member| graph.unit_of(member.node));
    let homes = kernels.first().map(|&kernel| graph.unit_of(kernel)).into_iter().chain(BTreeSet::from_iter(others));
    let in_homes = homes.flat_map(|unit| graph.nodes_of(unit));
    let candidates: Vec<_> = in_homes.filter(|&node| graph.symbol(node).text.is_some()).collect();

    let mut pairs = Vec::new();
    for member in members.iter_mut().filter(|member| has_twins(member)) {
        let own = graph.symbol(member.node);
        let is_twin = |&node: &Node| (&graph.symbol(node).text, graph.symbol(node).size) == (&own.text, own.size);
        if let Some(twin) = candidates.iter().copied().find(is_twin) {
            pairs.push((std::mem::replace(&mut member.node, twin), twin));
        }
    }
    members.sort_by_key(|member| member.node);
    pairs
}
