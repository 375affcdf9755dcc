//! The symbols of all of a target's inputs, resolved against each other, and the references between them.

use super::summary::{InitialValue, StructorEntry, Symbol, SymbolId, UseKind};
use super::unit::{Unit, UnitId};
use crate::device::abi::{Name, SHARED_MEMORY};
use crate::ffi::llvm::{GlobalKind, Linkage};
use crate::report::diagnostics::{demangle, some_of};
use anyhow::{Result, ensure};
use index_vec::IndexVec;
use rustc_hash::FxHashMap;

index_vec::define_index_type! {
    /// One symbol of one input. The symbols of an input have consecutive numbers.
    pub struct Node = u32;
}

#[derive(Clone, Copy)]
pub struct Edge {
    pub to: Node,
    pub kind: UseKind,
}

pub struct Program {
    pub units: IndexVec<UnitId, Unit>,
    first_nodes: IndexVec<UnitId, Node>,
    unit_of: IndexVec<Node, UnitId>,
    /// The definition that each node's name stands for, or else its first declaration.
    resolved: IndexVec<Node, Node>,
    by_name: FxHashMap<Name, Node>,
    /// The local symbols of the units that have assembly.
    locals: FxHashMap<UnitId, FxHashMap<Name, Node>>,
    edges: IndexVec<Node, Vec<Edge>>,
    /// The largest alignment of each resolved variable on which the inputs disagree. See `find_alignments`.
    alignments: FxHashMap<Node, u32>,
    /// The last definition of each resolved kernel that later inputs define too.
    last_definitions: FxHashMap<Node, Node>,
}

impl Program {
    pub fn new(units: Vec<Unit>) -> Result<Program> {
        let units = IndexVec::<UnitId, _>::from_vec(units);
        let (mut first_nodes, mut unit_of) = (IndexVec::new(), IndexVec::new());
        for (id, unit) in units.iter_enumerated() {
            first_nodes.push(unit_of.next_idx());
            unit_of.extend(unit.summary.symbols.iter().map(|_| id));
        }
        let (resolved, by_name, locals, edges, alignments, last_definitions) = Default::default();
        let mut program =
            Program { units, first_nodes, unit_of, resolved, by_name, locals, edges, alignments, last_definitions };
        program.by_name = program.choose_definitions()?;
        program.resolved = program.nodes().map(|node| program.by_name_of(node).unwrap_or(node)).collect();
        program.locals = program.find_locals();
        program.edges = program.nodes().map(|node| program.find_edges(node)).collect();
        program.alignments = program.find_alignments();
        let is_copy = |&node: &Node| {
            program.resolved[node] < node && program.symbol(node).is_kernel && program.symbol(node).is_defined
        };
        program.last_definitions = program.nodes().filter(is_copy).map(|node| (program.resolved[node], node)).collect();
        Ok(program)
    }

    pub fn nodes(&self) -> impl Iterator<Item = Node> + use<> {
        self.unit_of.indices()
    }

    /// A table with `value` for each node.
    pub fn per_node<T: Clone>(&self, value: T) -> IndexVec<Node, T> {
        index_vec::index_vec![value; self.unit_of.len()]
    }

    pub fn nodes_of(&self, unit: UnitId) -> impl Iterator<Item = Node> + use<> {
        let first = self.first_nodes[unit];
        (0..self.units[unit].summary.symbols.len()).map(move |offset| first + offset)
    }

    pub fn node(&self, unit: UnitId, symbol: SymbolId) -> Node {
        self.first_nodes[unit] + symbol.index()
    }

    pub fn unit_of(&self, node: Node) -> UnitId {
        self.unit_of[node]
    }

    pub fn symbol_id(&self, node: Node) -> SymbolId {
        SymbolId::new(node.index() - self.first_nodes[self.unit_of[node]].index())
    }

    pub fn ready_made_units(&self) -> impl Iterator<Item = &Unit> {
        self.units.iter().filter(|unit| unit.summary.is_ready_made)
    }

    /// The function of an entry in a constructor or destructor list. None if the entry's key symbol lost resolution.
    pub fn live_structor(&self, unit: UnitId, entry: &StructorEntry) -> Option<Node> {
        let has_key = entry.key.map(|key| self.node(unit, key)).is_none_or(|key| self.resolved[key] == key);
        entry.function.filter(|_| has_key).map(|function| self.resolved[self.node(unit, function)])
    }

    pub fn origin(&self, node: Node) -> &str {
        &self.units[self.unit_of[node]].input.origin
    }

    pub fn symbol(&self, node: Node) -> &Symbol {
        &self.units[self.unit_of[node]].summary.symbols[self.symbol_id(node)]
    }

    pub fn is_ready_made(&self, node: Node) -> bool {
        self.units[self.unit_of[node]].summary.is_ready_made
    }

    /// Whether it is a definition that we compile.
    pub fn is_bitcode(&self, node: Node) -> bool {
        self.symbol(node).is_defined && !self.is_ready_made(node)
    }

    pub fn resolved(&self, node: Node) -> Node {
        self.resolved[node]
    }

    /// Of all the definitions of a resolved kernel, the last on the link line.
    pub fn last_definition(&self, node: Node) -> Node {
        self.last_definitions.get(&node).copied().unwrap_or(node)
    }

    pub fn named(&self, name: &[u8]) -> Option<Node> {
        self.by_name.get(name).copied()
    }

    pub fn edges(&self, node: Node) -> &[Edge] {
        &self.edges[node]
    }

    /// The largest alignment that any input gives the variable, if its definition does not have that already.
    pub fn raised_alignment(&self, node: Node) -> Option<u32> {
        self.alignments.get(&self.resolved[node]).copied()
    }

    /// The contents of a large variable, if they were taken out of its input.
    pub fn initial_value(&self, node: Node) -> Option<&InitialValue> {
        let slim = self.units[self.unit_of[node]].summary.slim.as_ref()?;
        slim.contents.iter().find(|value| value.symbol == self.symbol_id(node))
    }

    /// Whether it is in a comdat that another input's has replaced.
    pub fn is_in_lost_comdat(&self, node: Node) -> bool {
        let leader = self.symbol(node).comdat_leader.map(|leader| self.node(self.unit_of[node], leader));
        leader.is_some_and(|leader| self.resolved[leader] != leader)
    }

    /// The symbols that the words of assembly in `unit` may mean.
    pub fn named_in_assembly<'a>(&'a self, unit: UnitId, words: &'a [Name]) -> impl Iterator<Item = Node> + 'a {
        let local = move |word: &Name| self.locals.get(&unit)?.get(word).copied();
        words.iter().filter_map(move |word| Some(self.resolved[local(word).or_else(|| self.named(word))?]))
    }

    fn find_locals(&self) -> FxHashMap<UnitId, FxHashMap<Name, Node>> {
        let has_assembly = |&unit: &UnitId| {
            let summary = &self.units[unit].summary;
            summary.assembly.is_some() || summary.symbols.iter().any(|symbol| !symbol.assembly.is_empty())
        };
        let locals = |unit| self.nodes_of(unit).filter(|&node| self.symbol(node).linkage.is_local());
        let by_name = |unit| (unit, locals(unit).map(|node| (self.symbol(node).name.clone(), node)).collect());
        self.units.indices().filter(has_assembly).map(by_name).collect()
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
            if is_ours
                && precedence(symbol) == Precedence::Strong
                && precedence(self.symbol(*earlier)) == Precedence::Strong
            {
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
        match precedence(new) {
            own if own != precedence(old) => own > precedence(old),
            // The device linker merges our common symbol with those of ready-made objects, so it must see ours.
            Precedence::Common if self.is_ready_made(later) != self.is_ready_made(earlier) => {
                self.is_ready_made(earlier)
            }
            Precedence::Common => new.size > old.size,
            // Where either will do, bitcode can be inlined and folded. Shared memory must stay in the planner's sight.
            Precedence::Weak => {
                let is_interchangeable = new.linkage.is_odr() || new.address_space == SHARED_MEMORY;
                is_interchangeable && self.is_ready_made(earlier) && !self.is_ready_made(later)
            }
            _ => false,
        }
    }

    /// Each input's code may rely on the alignment that it saw, so a variable gets the largest. Variables in named
    /// sections are left alone, since padding would spoil a table there.
    fn find_alignments(&self) -> FxHashMap<Node, u32> {
        let mut largest = FxHashMap::<Node, u32>::default();
        for node in self.nodes().filter(|&node| self.resolved[node] != node) {
            let (own, chosen) = (self.symbol(node).alignment, self.symbol(self.resolved[node]));
            // Of a variable that is only declared, such as dynamic shared memory, a part may see any declaration first.
            if chosen.section.is_empty() && (own > chosen.alignment || own < chosen.alignment && !chosen.is_defined) {
                let known = largest.entry(self.resolved[node]).or_insert(chosen.alignment);
                *known = own.max(*known);
            }
        }
        largest
    }

    fn find_edges(&self, node: Node) -> Vec<Edge> {
        let (unit, symbol) = (self.unit_of[node], self.symbol(node));
        let references = symbol.references.iter().map(|reference| {
            let own = self.node(unit, reference.symbol);
            let is_own = reference.kind == UseKind::Body || symbol.kind == GlobalKind::Alias;
            Edge { to: if is_own { own } else { self.resolved[own] }, kind: reference.kind }
        });
        references
            .chain(self.named_in_assembly(unit, &symbol.assembly).map(|to| Edge { to, kind: UseKind::Address }))
            .collect()
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Precedence {
    Declared,
    /// A body for inlining, whose definition is elsewhere.
    Available,
    Weak,
    Common,
    Strong,
}

fn precedence(symbol: &Symbol) -> Precedence {
    match symbol.linkage {
        _ if !symbol.is_defined => Precedence::Declared,
        Linkage::AvailableExternally => Precedence::Available,
        Linkage::Common => Precedence::Common,
        Linkage::External => Precedence::Strong,
        _ => Precedence::Weak,
    }
}
