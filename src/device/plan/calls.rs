//! The calls that cross from one part into another.

use super::facts::{Facts, Separation};
use super::roles::PartMember;
use super::rules::Rules;
use crate::device::abi::name_fields;
use crate::device::program::{Node, Program, UseKind};

#[derive(Default)]
pub struct Calls {
    /// The functions that this part compiles apart, for other parts to call.
    pub entries: Vec<Node>,
    /// The entries of other parts whose `Interface` this part is given, so it is compiled after those parts. It treats
    /// any other external function as unknown code.
    pub callees: Vec<Node>,
    /// Whether the part's AMD kernels need the registers and shared memory of every pointer target that is compiled
    /// apart. The part is then compiled after all those targets.
    pub covers_pointer_targets: bool,
}

pub fn find(program: &Program, facts: &Facts, roots: &[Node], members: &[PartMember], rules: &Rules) -> Calls {
    let is_apart = |&node: &Node| facts.of[node].separation != Separation::None && program.symbol(node).is_code;
    let entries: Vec<_> = roots.iter().copied().filter(is_apart).collect();
    // LLVM makes a kernel that runs the constructors.
    let has_kernels = roots.iter().any(|root| facts.is_kernel(*root) || facts.structors.contains(root));
    let nodes = || members.iter().map(|member| member.node);
    let mut callees: Vec<_> = if has_kernels || !entries.is_empty() {
        // Even functions whose address is only taken, since the optimizer may turn an indirect call into a direct one.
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
