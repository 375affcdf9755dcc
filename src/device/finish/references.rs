//! Who refers to whom in a program, with the functions of ready-made objects told apart as far as they can be.

use crate::device::program::{Node, Program, UnitId};
use crate::image::{self, KERNEL_PREFIX};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::VecDeque;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Vertex {
    Node(Node),
    /// A local symbol of a ready-made object, which has no node.
    Local(UnitId, &'static [u8]),
}

pub struct References<'a> {
    pub program: &'a Program,
    referrers: FxHashMap<Vertex, Vec<Vertex>>,
}

impl<'a> References<'a> {
    pub fn new(program: &'a Program) -> Self {
        let mut referrers = FxHashMap::<_, Vec<_>>::default();
        for node in program.nodes().filter(|&node| program.resolved(node) == node && !program.is_ready_made(node)) {
            program
                .edges(node)
                .iter()
                .for_each(|edge| referrers.entry(Vertex::Node(edge.to)).or_default().push(Vertex::Node(node)));
        }
        for (id, unit) in program.units.iter_enumerated().filter(|(_, unit)| unit.summary.is_ready_made) {
            let globals: FxHashMap<_, _> =
                program.nodes_of(id).map(|node| (&*program.symbol(node).name, node)).collect();
            let vertex =
                |name| globals.get(name).map_or(Vertex::Local(id, name), |&node| Vertex::Node(program.resolved(node)));
            for (from, to) in image::references(unit.input.code) {
                referrers.entry(vertex(to)).or_default().push(vertex(from));
            }
        }
        References { program, referrers }
    }

    pub fn name(&self, vertex: Vertex) -> &'a [u8] {
        match vertex {
            Vertex::Node(node) => &self.program.symbol(node).name,
            Vertex::Local(_, name) => name,
        }
    }

    pub fn unit(&self, vertex: Vertex) -> UnitId {
        match vertex {
            Vertex::Node(node) => self.program.unit_of(node),
            Vertex::Local(unit, _) => unit,
        }
    }

    pub fn is_kernel(&self, vertex: Vertex) -> bool {
        let Vertex::Node(node) = vertex else { return false };
        let symbol = self.program.symbol(node);
        let is_function = self.program.is_ready_made(node) && !symbol.references.is_empty();
        symbol.is_kernel || is_function && symbol.name.starts_with(KERNEL_PREFIX.as_bytes())
    }

    /// The vertices that `is_wanted` accepts and that lead to `start` without passing another such vertex, nearest
    /// first. Each comes with the next vertex on its way to `start`.
    pub fn nearest(&self, start: Vertex, is_wanted: impl Fn(Vertex) -> bool) -> Vec<(Vertex, Vertex)> {
        let (mut seen, mut pending, mut found) = (FxHashSet::from_iter([start]), VecDeque::from([start]), Vec::new());
        while let Some(next) = pending.pop_front() {
            for &vertex in self.referrers.get(&next).into_iter().flatten().filter(|&&vertex| seen.insert(vertex)) {
                if is_wanted(vertex) { found.push((vertex, next)) } else { pending.push_back(vertex) }
            }
        }
        found
    }

    pub fn kernels_reaching(&self, vertex: Vertex) -> Vec<Vertex> {
        if self.is_kernel(vertex) {
            return vec![vertex];
        }
        self.nearest(vertex, |vertex| self.is_kernel(vertex)).into_iter().map(|found| found.0).collect()
    }
}
