//! One part of a plan.

use super::calls::Calls;
use super::roles::PartMember;
use crate::device::program::{Node, UnitId};

index_vec::define_index_type! {
    /// A part's place in its target's plan.
    pub struct PartId = u32;
    DISPLAY_FORMAT = "{}";
}

#[derive(Default)]
pub struct Part {
    pub kernels: Vec<Node>,
    /// The definitions that it reaches, in ascending order.
    pub members: Vec<PartMember>,
    /// The inputs that it draws on, in ascending order.
    pub units: Vec<UnitId>,
    pub calls: Calls,
    /// Set if the part holds just one large variable, whose contents are filled in only when code is generated.
    pub filled: Option<Node>,
    /// An estimate of the time to compile it.
    pub cost: u64,
    /// Whether the inputs must be merged in the link line's order: the target is not split, or the part has contents of
    /// a named section. The recipe checks for constructors itself.
    pub(super) keeps_order: bool,
    /// Definitions, each with the identical one that the part takes in its place.
    pub(super) twins: Vec<(Node, Node)>,
}

impl Part {
    /// The definition that the part uses for a resolved symbol: its twin if it has one, or else the symbol itself.
    pub fn definition(&self, node: Node) -> Node {
        self.twins.iter().find(|pair| pair.0 == node).map_or(node, |pair| pair.1)
    }

    pub fn member(&self, node: Node) -> Option<&PartMember> {
        self.members.binary_search_by_key(&node, |member| member.node).ok().map(|index| &self.members[index])
    }
}
