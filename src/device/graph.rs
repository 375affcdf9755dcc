//! The symbols of all of a target's inputs, resolved against each other, and the references between them.

use super::extract::Unit;
use super::summary::{Name, Symbol};
use crate::ffi::llvm::{GlobalKind, Linkage};
use crate::report::diagnostics::{demangle, some_of};
use anyhow::{Result, ensure};
use rustc_hash::FxHashMap;
use std::ops::Range;

/// One symbol of one input. The symbols of an input are numbered in a row.
pub type Node = usize;

#[derive(Clone, Copy)]
pub struct Edge {
    pub to: Node,
    pub takes_address: bool,
}

pub struct Graph {
    pub units: Vec<Unit>,
    /// The first node of each unit, and then the number of nodes.
    starts: Vec<Node>,
    unit_of: Vec<usize>,
    /// The definition that each node's name stands for, or else its first declaration.
    resolved: Vec<Node>,
    by_name: FxHashMap<Name, Node>,
    edges: Vec<Vec<Edge>>,
}

impl Graph {
    pub fn new(units: Vec<Unit>) -> Result<Graph> {
        let mut starts = vec![0];
        let mut unit_of = Vec::new();
        for (index, unit) in units.iter().enumerate() {
            unit_of.extend(unit.summary.symbols.iter().map(|_| index));
            starts.push(unit_of.len());
        }
        let mut graph =
            Graph { units, starts, unit_of, resolved: Vec::new(), by_name: FxHashMap::default(), edges: Vec::new() };
        graph.by_name = graph.choose_definitions()?;
        graph.resolved = graph.nodes().map(|node| graph.by_name_of(node).unwrap_or(node)).collect();
        graph.edges = graph.nodes().map(|node| graph.find_edges(node)).collect();
        Ok(graph)
    }

    pub fn nodes(&self) -> Range<Node> {
        0..self.unit_of.len()
    }

    pub fn nodes_of(&self, unit: usize) -> Range<Node> {
        self.starts[unit]..self.starts[unit + 1]
    }

    pub fn unit_of(&self, node: Node) -> usize {
        self.unit_of[node]
    }

    pub fn origin(&self, node: Node) -> &str {
        &self.units[self.unit_of[node]].input.origin
    }

    pub fn symbol(&self, node: Node) -> &Symbol {
        let unit = self.unit_of[node];
        &self.units[unit].summary.symbols[node - self.starts[unit]]
    }

    pub fn is_ready_made(&self, node: Node) -> bool {
        self.units[self.unit_of[node]].summary.is_ready_made
    }

    pub fn resolved(&self, node: Node) -> Node {
        self.resolved[node]
    }

    pub fn named(&self, name: &[u8]) -> Option<Node> {
        self.by_name.get(name).copied()
    }

    pub fn edges(&self, node: Node) -> &[Edge] {
        &self.edges[node]
    }

    /// The symbols that the words of assembly in `unit` may mean.
    pub fn named_in_assembly<'a>(&'a self, unit: usize, words: &'a [Name]) -> impl Iterator<Item = Node> + 'a {
        // A local symbol keeps its name, and so can be meant, only if it is marked as used.
        let used = self.units[unit].summary.used.iter().map(move |symbol| self.starts[unit] + symbol);
        let local = move |word: &Name| used.clone().find(|&node| self.symbol(node).name == *word);
        words.iter().filter_map(move |word| Some(self.resolved[local(word).or_else(|| self.named(word))?]))
    }

    fn by_name_of(&self, node: Node) -> Option<Node> {
        let symbol = self.symbol(node);
        if symbol.linkage.is_local() { None } else { self.named(&symbol.name) }
    }

    fn choose_definitions(&self) -> Result<FxHashMap<Name, Node>> {
        let mut chosen = FxHashMap::<Name, Node>::default();
        let mut duplicates = Vec::new();
        for node in self.nodes().filter(|&node| !self.symbol(node).linkage.is_local()) {
            let symbol = self.symbol(node);
            let Some(earlier) = chosen.get_mut(&symbol.name) else {
                chosen.insert(symbol.name.clone(), node);
                continue;
            };
            // The device linker judges ready-made objects, whose section groups we do not read.
            let is_ours = !self.is_ready_made(node) || !self.is_ready_made(*earlier);
            if is_ours && strength(symbol) == Strength::Strong && strength(self.symbol(*earlier)) == Strength::Strong {
                let (name, first, second) = (demangle(&symbol.name), self.origin(*earlier), self.origin(node));
                duplicates.push(format!("\n  {name}, in {first} and in {second}"));
            } else if self.displaces(node, *earlier) {
                *earlier = node;
            }
        }
        ensure!(
            duplicates.is_empty(),
            "duplicate device symbols; keep one definition, or make them static or inline:{}",
            some_of(duplicates)
        );
        Ok(chosen)
    }

    fn displaces(&self, later: Node, earlier: Node) -> bool {
        let (new, old) = (self.symbol(later), self.symbol(earlier));
        match strength(new) {
            own if own != strength(old) => own > strength(old),
            Strength::Common => new.size > old.size,
            // Where either will do, bitcode can be inlined and folded. Shared memory must stay in the planner's sight.
            Strength::Weak => {
                let is_interchangeable = new.linkage.is_odr() || new.address_space == super::plan::SHARED_MEMORY;
                is_interchangeable && self.is_ready_made(earlier) && !self.is_ready_made(later)
            }
            _ => false,
        }
    }

    fn find_edges(&self, node: Node) -> Vec<Edge> {
        let (unit, symbol) = (self.unit_of[node], self.symbol(node));
        let references = symbol.references.iter().map(|reference| {
            let own = self.starts[unit] + reference.symbol;
            // An alias names the body beside it, even if another input's definition wins that body's name.
            let to = if symbol.kind == GlobalKind::Alias { own } else { self.resolved[own] };
            Edge { to, takes_address: reference.takes_address }
        });
        references
            .chain(self.named_in_assembly(unit, &symbol.assembly).map(|to| Edge { to, takes_address: true }))
            .collect()
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Strength {
    Declared,
    /// A body for inlining, whose definition is elsewhere.
    Available,
    Weak,
    Common,
    Strong,
}

fn strength(symbol: &Symbol) -> Strength {
    match symbol.linkage {
        _ if !symbol.is_defined => Strength::Declared,
        Linkage::AvailableExternally => Strength::Available,
        Linkage::Common => Strength::Common,
        Linkage::External => Strength::Strong,
        _ => Strength::Weak,
    }
}
