//! clang writes a few weak variables, such as `__omp_rtl_debug_kind`, into every file, and the first file's definitions
//! win. A part takes a twin instead, an identical definition from one of its own files, so that the part does not
//! depend on whichever file is first.

use super::roles::{PartMember, Role};
use crate::device::program::{Node, Program};
use crate::ffi::llvm::Linkage;
use std::collections::BTreeSet;

/// Replaces members with their twins, and returns each replaced node with its twin.
pub fn substitute(program: &Program, kernels: &[Node], members: &mut [PartMember]) -> Vec<(Node, Node)> {
    let has_twins = |member: &PartMember| {
        program.symbol(member.node).text.is_some()
            && matches!(member.role, Role::Private | Role::Exported(Linkage::Weak))
    };
    let others = members.iter().filter(|member| !has_twins(member)).map(|member| program.unit_of(member.node));
    let homes = kernels.first().map(|&kernel| program.unit_of(kernel)).into_iter().chain(BTreeSet::from_iter(others));
    let in_homes = homes.flat_map(|unit| program.nodes_of(unit));
    let candidates: Vec<_> = in_homes.filter(|&node| program.symbol(node).text.is_some()).collect();

    let mut pairs = Vec::new();
    for member in members.iter_mut().filter(|member| has_twins(member)) {
        let own = program.symbol(member.node);
        let is_twin = |&node: &Node| (&program.symbol(node).text, program.symbol(node).size) == (&own.text, own.size);
        if let Some(twin) = candidates.iter().copied().find(is_twin) {
            pairs.push((std::mem::replace(&mut member.node, twin), twin));
        }
    }
    members.sort_by_key(|member| member.node);
    pairs
}
