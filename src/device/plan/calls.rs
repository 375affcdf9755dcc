//! The calls that cross from one part into another.

use super::facts::{Facts, Separation};
use super::roles::PartMember;
use super::rules::Rules;
use crate::device::abi::name_fields;
use crate::device::program::{Node, Program, UseKind};

#[derive(Default)]
pub struct Calls {
    /// The functions that the part compiles for the others.
    pub entries: Vec<Node>,
    /// Other parts' entries that it is told about, so it is compiled after those parts. Any other is unknown code to it.
    pub callees: Vec<Node>,
    /// Whether its kernels must have room for every target of a pointer, so that it is compiled after all of those.
    pub covers_pointer_targets: bool,
}

pub fn find(program: &Program, facts: &Facts, roots: &[Node], members: &[PartMember], rules: &Rules) -> Calls {
    let is_apart = |&node: &Node| facts.of[node].separation != Separation::None && program.symbol(node).is_code;
    let entries: Vec<_> = roots.iter().copied().filter(is_apart).collect();
    // LLVM makes a kernel that runs the constructors.
    let has_kernels = roots.iter().any(|root| facts.is_kernel(*root) || facts.structors.contains(root));
    let nodes = || members.iter().map(|member| member.node);
    let mut callees: Vec<_> = if has_kernels || !entries.is_empty() {
        // Even what it only has the address of, since the optimizer may find out where a pointer leads.
        nodes().collect()
    } else {
        let edges = members.iter().filter(|member| !member.is_elsewhere).flat_map(|member| program.edges(member.node));
        edges.filter(|edge| edge.kind != UseKind::Address).map(|edge| facts.body(edge.to)).collect()
    };
    callees.retain(|node| is_apart(node) && !entries.contains(node));
    callees.sort_by_cached_key(|&node| (name_fields::stable(&program.symbol(node).name), node));
    callees.dedup();
    let may_use_pointers = !callees.is_empty() || nodes().any(|node| program.symbol(node).calls_indirectly);
    let covers_pointer_targets = rules.is_amdgcn && facts.has_pointer_targets_apart && has_kernels && may_use_pointers;
    Calls { entries, callees, covers_pointer_targets }
}
