//! Finds the roots that must share a part, because a second copy of something that they reach would be wrong.

use super::facts::{Facts, Separation};
use super::pins::Pins;
use crate::device::program::{Node, Pin, Program};
use petgraph::unionfind::UnionFind;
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
    let mut classes = UnionFind::new(program.nodes().count());
    if !facts.are_pointers_free {
        join_all(&mut classes, pointers.users.iter().chain(&pointers.exported_targets).copied());
        pinned.extend(pointers.users.into_iter().map(|node| (Pin::FunctionPointer, node)));
    }
    // One part emits all constructors, destructors and contents of named sections, to keep the order of the inputs. The
    // two kinds go together because a section may be `.init_array`.
    let ordered = pinned.iter().filter(|(pin, _)| *pin == Pin::Section).map(|&(_, node)| node);
    join_all(&mut classes, facts.structors.iter().copied().chain(ordered));

    // Whatever reaches a node that exists only once joins that node's class.
    let mut pending: Vec<_> = pinned.iter().map(|&(_, node)| node).collect();
    while let Some(node) = pending.pop() {
        for referrer in std::mem::take(&mut referrers[node]) {
            join_all(&mut classes, [node, referrer]);
            pending.push(referrer);
        }
    }

    let mut atoms = Vec::<Atom>::new();
    let mut atom_of_class = FxHashMap::default();
    let is_apart = |root: Node| facts.of[facts.body(root)].separation != Separation::None;
    for &root in facts.roots.iter().filter(|&&root| !is_apart(root)) {
        let atom = *atom_of_class.entry(classes.find(root.index())).or_insert(atoms.len());
        atoms.resize_with(atoms.len().max(atom + 1), Atom::default);
        atoms[atom].roots.push(root);
    }
    for (pin, node) in pinned.into_iter().chain(facts.structors.iter().map(|&node| (Pin::Structor, node))) {
        atom_of_class.get(&classes.find(node.index())).into_iter().for_each(|&atom| atoms[atom].pins.push((pin, node)));
    }
    atoms
}

fn join_all(classes: &mut UnionFind<usize>, nodes: impl IntoIterator<Item = Node>) {
    let mut first = None;
    for node in nodes {
        classes.union(*first.get_or_insert(node.index()), node.index());
    }
}
