//! What the whole program says about each definition.

use super::reach::Reach;
use crate::device::abi::{ALIGNED_BARRIER, CONSTANT_MEMORY, SHARED_MEMORY};
use crate::device::program::{Node, Pin, Program, UnitId};
use crate::ffi::llvm::{GlobalKind, Linkage};
use crate::input::{ENTRY_NAMES_SECTION, OPENMP_ENTRIES_SECTION, SHARED_ENTRIES_SECTION};
use index_vec::IndexVec;

/// OpenMPOpt inserts calls to these, so their bodies must be there although nothing refers to them yet.
const KEPT_FOR_OPENMP_OPT: [&str; 7] = [
    "__kmpc_get_hardware_thread_id_in_block",
    "__kmpc_get_hardware_num_threads_in_block",
    "__kmpc_get_warp_size",
    ALIGNED_BARRIER,
    "__kmpc_barrier_simple_generic",
    "__kmpc_kernel_parallel",
    "__kmpc_kernel_end_parallel",
];

/// Larger constants are defined once even where copies would be right.
const LARGEST_COPIED_CONSTANT: u64 = 256;
/// CUDA's and HIP's list of the device symbols that only host code uses. Its job, to pull in archive members, is done
/// by now. Keeping the list would force all the kernels in it into one part.
const USED_BY_HOST: &[u8] = b"__clang_gpu_used_external";
/// Sections that hold no table of the program's, so that the order in them means nothing.
const UNORDERED_SECTIONS: [&str; 5] =
    [".text", "llvm.metadata", ENTRY_NAMES_SECTION, OPENMP_ENTRIES_SECTION, SHARED_ENTRIES_SECTION];

pub struct Facts<'a> {
    program: &'a Program,
    /// What the image must hold though nothing in it may refer to it, in ascending order.
    pub roots: Vec<Node>,
    pub structors: Vec<Node>,
    /// The program's functions from `KEPT_FOR_OPENMP_OPT`, which every part with a kernel gets. Empty if there is no
    /// OpenMP device runtime.
    pub kernel_support: Vec<Node>,
    pub of: IndexVec<Node, Fact>,
    /// Whether any function whose address is taken is compiled apart.
    pub has_pointer_targets_apart: bool,
    /// Whether all functions whose addresses are taken are compiled apart, so that pointers tie no kernels together.
    pub are_pointers_free: bool,
    is_runtime: IndexVec<UnitId, bool>,
}

/// Whether a definition is compiled apart, which means once for all parts, and what the other parts then have of it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Separation {
    #[default]
    None,
    /// Other parts get the body, to inline. Its address, and the calls that are left, lead to the one definition.
    Borrowed,
    /// Other parts get only a declaration.
    Declared,
}

#[derive(Clone, Copy, Default)]
pub struct Fact {
    is_root: bool,
    /// It keeps its name and linkage.
    pub is_exported: bool,
    /// Assembly or a ready-made object names it, and can do anything with it.
    pub is_used_unseen: bool,
    pub is_named_in_assembly: bool,
    /// A ready-made object has a weak definition that this one must beat.
    pub overrides_ready_made: bool,
    /// Some input may write the variable, or keep or compare its address.
    pub escapes: bool,
    pub is_read_by_compiler: bool,
    /// Set if some input uses the symbol in a way that works only within one part.
    pub pin: Option<Pin>,
    pub separation: Separation,
    /// Whether it is shared memory that is used by a function compiled apart, and so cannot be copied.
    pub is_used_apart: bool,
    /// For an alias of a function that is compiled apart, that function. Other parts use the function's name instead.
    pub alias_of: Option<Node>,
}

impl<'a> Facts<'a> {
    pub fn new(program: &'a Program) -> Self {
        let mut of = program.per_node(Fact::default());
        let mut structors = Vec::new();
        for (index, unit) in program.units.iter_enumerated() {
            let summary = &unit.summary;
            for (node, symbol) in program.nodes_of(index).zip(&summary.symbols) {
                // A definition that loses symbol resolution may still be reached through an alias or a label's address.
                of[node].pin = of[node].pin.or(symbol.pin);
                let fact = &mut of[program.resolved(node)];
                fact.pin = fact.pin.or(symbol.pin);
                fact.is_read_by_compiler |= symbol.is_read_by_compiler;
                fact.escapes |= symbol.escapes;
                fact.is_root |= symbol.is_public && program.resolved(node) == node;
                fact.is_used_unseen |= summary.is_ready_made;
                fact.overrides_ready_made |= summary.is_ready_made && symbol.is_defined;
            }
            let assembly = summary.symbols.iter().map(|symbol| &symbol.assembly).chain(&summary.assembly);
            for node in assembly.flat_map(|words| program.named_in_assembly(index, words)) {
                (of[node].is_used_unseen, of[node].is_named_in_assembly) = (true, true);
            }
            for &symbol in summary.used.iter().filter(|&&symbol| *summary.symbols[symbol].name != *USED_BY_HOST) {
                let node = program.resolved(program.node(index, symbol));
                of[node].is_root |= !(program.symbol(node).linkage.is_local() && program.is_in_lost_comdat(node));
            }
            structors
                .extend(summary.structors.iter().flatten().filter_map(|entry| program.live_structor(index, entry)));
        }
        for (node, fact) in of.iter_mut_enumerated() {
            let symbol = program.symbol(node);
            fact.is_root = symbol.is_emitted() && (fact.is_root || fact.is_used_unseen);
            fact.is_exported = fact.is_root && !symbol.linkage.is_local();
        }
        structors.iter().for_each(|&node| of[node].is_root = true);
        Facts {
            program,
            roots: program.nodes().filter(|&node| of[node].is_root).collect(),
            structors,
            kernel_support: KEPT_FOR_OPENMP_OPT.iter().filter_map(|name| program.named(name.as_bytes())).collect(),
            of,
            has_pointer_targets_apart: false,
            are_pointers_free: false,
            is_runtime: program.units.iter().map(|unit| unit.is_runtime()).collect(),
        }
    }

    /// The function behind any number of aliases. For all else, the node itself.
    pub fn body(&self, mut node: Node) -> Node {
        let is_alias = |node| self.program.symbol(node).kind == GlobalKind::Alias && self.program.symbol(node).is_code;
        while let (true, [edge]) = (is_alias(node), self.program.edges(node)) {
            node = edge.to;
        }
        node
    }

    /// What a part with these roots compiles. The search does not enter ready-made objects, since all that they refer
    /// to is exported anyway. A `Separation::Declared` symbol is included, but is followed only if it is in `roots`.
    pub fn closure(&self, reach: &mut Reach, roots: impl IntoIterator<Item = Node>) -> Vec<Node> {
        reach.until(
            roots,
            |node| self.program.is_bitcode(node),
            |node| self.of[node].separation == Separation::Declared,
        )
    }

    /// Like `closure`, plus `kernel_support` if a root is a kernel.
    pub fn members(&self, reach: &mut Reach, roots: &[Node]) -> Vec<Node> {
        let has_kernel = roots.iter().any(|&root| self.is_kernel(root));
        self.closure(reach, roots.iter().chain(self.kernel_support.iter().filter(|_| has_kernel)).copied())
    }

    /// Whether each part that reaches it may have a copy.
    pub fn is_copyable(&self, node: Node) -> bool {
        let symbol = self.program.symbol(node);
        let is_small =
            symbol.size <= LARGEST_COPIED_CONSTANT && (symbol.address_space != CONSTANT_MEMORY || symbol.size <= 8);
        let Fact { separation, is_used_apart, escapes, .. } = self.of[node];
        let is_plain =
            symbol.is_code || self.is_shared_memory(node) || self.never_changes(node) && !escapes && is_small;
        is_plain && separation == Separation::None && !is_used_apart
    }

    /// Whether the program may depend on its place among the other contents of its section.
    pub fn is_ordered(&self, node: Node) -> bool {
        let section = &self.program.symbol(node).section;
        let is_unordered = |name: &&str| matches!(section.strip_prefix(name.as_bytes()), Some([] | [b'.', ..]));
        let is_walked = || self.program.named(&[b"__start_", &section[..]].concat()).is_some();
        !section.is_empty()
            && self.program.is_bitcode(node)
            && (!UNORDERED_SECTIONS.iter().any(is_unordered) || is_walked())
    }

    pub fn is_kernel(&self, node: Node) -> bool {
        self.program.symbol(node).is_kernel && self.program.is_bitcode(node)
    }

    pub fn is_shared_memory(&self, node: Node) -> bool {
        let symbol = self.program.symbol(node);
        symbol.kind == GlobalKind::Variable && symbol.address_space == SHARED_MEMORY
    }

    /// Whether the variable holds its initializer for as long as the program runs.
    pub fn never_changes(&self, node: Node) -> bool {
        let (symbol, fact) = (self.program.symbol(node), self.of[node]);
        let may_be_replaced =
            fact.is_exported && matches!(symbol.linkage, Linkage::Weak | Linkage::LinkOnce | Linkage::Common);
        let is_only_read = !fact.escapes && !fact.is_exported;
        !symbol.is_externally_initialized
            && !self.is_shared_memory(node)
            && (symbol.is_constant && !may_be_replaced || is_only_read)
    }

    pub fn is_runtime(&self, node: Node) -> bool {
        self.is_runtime[self.program.unit_of(node)]
    }

    /// The instructions that a part pays for if it reaches the node. The runtime is free, since most of it folds away.
    pub fn weight(&self, node: Node) -> u64 {
        let is_free = self.is_runtime(node) || self.of[node].separation == Separation::Declared;
        if is_free { 0 } else { self.program.symbol(node).weight }
    }
}
