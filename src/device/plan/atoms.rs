//! Finds the roots that must share a part, because a second copy of something that they reach would be wrong.

use super::facts::{Facts, Separation};
use super::pins::Pins;
use crate::device::program::{Node, Pin, Program};
use index_vec::IndexVec;
use rustc_hash::FxHashMap;

/// Roots that cannot be split between parts.
#[derive(Default)]
pub struct Atom {
    /// In ascending order.
    pub roots: Vec<Node>,
    /// The pinned symbols that hold the roots together.
    pub pins: Vec<(Pin, Node)>,
}

/// The atoms, in the order of their first roots. A root that is compiled apart is in no atom.
pub fn atoms(program: &Program, facts: &Facts, Pins { mut referrers, mut pinned, pointers, .. }: Pins) -> Vec<Atom> {
    let mut classes = Classes(program.nodes().collect());
    if !facts.are_pointers_free {
        classes.join_all(pointers.users.iter().chain(&pointers.exported_targets).copied());
        pinned.extend(pointers.users.into_iter().map(|node| (Pin::FunctionPointer, node)));
    }
    // One part emits all constructors, destructors and contents of named sections, to keep the order of the inputs. The
    // two kinds go together because a section may be `.init_array`.
    let ordered = pinned.iter().filter(|(pin, _)| *pin == Pin::Section).map(|&(_, node)| node);
    classes.join_all(facts.structors.iter().copied().chain(ordered));

    // Whatever reaches a node that exists only once joins that node's class.
    let mut pending: Vec<_> = pinned.iter().map(|&(_, node)| node).collect();
    while let Some(node) = pending.pop() {
        for referrer in std::mem::take(&mut referrers[node]) {
            classes.join_all([node, referrer]);
            pending.push(referrer);
        }
    }

    let mut atoms = Vec::<Atom>::new();
    let mut atom_of_class = FxHashMap::default();
    let is_apart = |root: Node| facts.of[facts.body(root)].separation != Separation::None;
    for &root in facts.roots.iter().filter(|&&root| !is_apart(root)) {
        let atom = *atom_of_class.entry(classes.find(root)).or_insert(atoms.len());
        atoms.resize_with(atoms.len().max(atom + 1), Atom::default);
        atoms[atom].roots.push(root);
    }
    for (pin, node) in pinned.into_iter().chain(facts.structors.iter().map(|&node| (Pin::Structor, node))) {
        atom_of_class.get(&classes.find(node)).into_iter().for_each(|&atom| atoms[atom].pins.push((pin, node)));
    }
    atoms
}

/// Union-find: each node's parent.
struct Classes(IndexVec<Node, Node>);

impl Classes {
    fn find(&mut self, mut node: Node) -> Node {
        while self.0[node] != node {
            self.0[node] = self.0[self.0[node]];
            node = self.0[node];
        }
        node
    }

    fn join_all(&mut self, nodes: impl IntoIterator<Item = Node>) {
        let mut first = None;
        for node in nodes {
            let class = self.find(node);
            self.0[class] = *first.get_or_insert(class);
        }
    }
}
