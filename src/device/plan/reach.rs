//! Reachability, at a cost that follows what is reached and not the size of the program.

use crate::device::program::{Node, Program, UseKind};
use index_vec::IndexVec;

pub struct Reach<'a> {
    program: &'a Program,
    /// The last search that met each node.
    met_in: IndexVec<Node, u32>,
    search: u32,
}

impl<'a> Reach<'a> {
    pub fn new(program: &'a Program) -> Self {
        Reach { program, met_in: program.per_node(0), search: 0 }
    }

    /// `roots` and all that they lead to.
    pub fn from(&mut self, roots: impl IntoIterator<Item = Node>) -> Vec<Node> {
        self.through(roots, |_| true)
    }

    /// The same, entering only the nodes that `enters` accepts.
    pub fn through(&mut self, roots: impl IntoIterator<Item = Node>, enters: impl Fn(Node) -> bool) -> Vec<Node> {
        self.until(roots, enters, |_| false)
    }

    /// The same, but not beyond a node that `is_border` accepts, unless it is one of the roots.
    pub fn until(
        &mut self,
        roots: impl IntoIterator<Item = Node>,
        enters: impl Fn(Node) -> bool,
        is_border: impl Fn(Node) -> bool,
    ) -> Vec<Node> {
        self.search(roots, enters, |is_root, from, _| is_root || !is_border(from))
    }

    /// `roots`, and all that chains of direct calls lead to.
    pub fn by_calls(&mut self, roots: impl IntoIterator<Item = Node>) -> Vec<Node> {
        self.search(roots, |_| true, |_, _, kind| kind != UseKind::Address)
    }

    /// The general search. `follows` is asked of each edge, given whether it starts at a root, its source and its kind.
    pub fn search(
        &mut self,
        roots: impl IntoIterator<Item = Node>,
        enters: impl Fn(Node) -> bool,
        follows: impl Fn(bool, Node, UseKind) -> bool,
    ) -> Vec<Node> {
        self.search += 1;
        let mut is_new =
            |node: Node| enters(node) && std::mem::replace(&mut self.met_in[node], self.search) != self.search;
        let mut reached: Vec<_> = roots.into_iter().filter(|&node| is_new(node)).collect();
        let (root_count, mut next) = (reached.len(), 0);
        while let Some(&node) = reached.get(next) {
            let edges = self.program.edges(node).iter().filter(|edge| follows(next < root_count, node, edge.kind));
            reached.extend(edges.map(|edge| edge.to).filter(|&to| is_new(to)));
            next += 1;
        }
        reached
    }

    /// Whether the latest search reached the node.
    pub fn reached(&self, node: Node) -> bool {
        self.met_in[node] == self.search
    }
}
