//! What keeps a function from being compiled apart from its callers.

use crate::device::abi::{is_runtime_name, starts_with_any};
use crate::device::plan::facts::Facts;
use crate::device::plan::pins::Pins;
use crate::device::plan::reach::Reach;
use crate::device::plan::rules::Rules;
use crate::device::program::{Node, Pin, Program, UseKind};
use crate::ffi::llvm::GlobalKind;
use index_vec::IndexVec;

/// Start the names of LLVM's extensions to the OpenMP runtime's interface.
const EXTENSION_PREFIXES: [&str; 2] = ["llvm_omp_", "__llvm_omp_"];
/// Functions of offlink's runtime that have an OpenMP prefix but mean the same in any part, and so hinder nothing.
const EMPTY_FUNCTIONS: [&str; 2] = ["__kmpc_link_side_effect", "__kmpc_link_clobber"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Hindrance {
    Pinned(Pin),
    Runtime,
    DynamicSharedMemory,
    SharedMemory,
    Region,
    Sequential,
    Aliased,
    Structor,
    Variadic,
    ConstantArgument,
}

impl Hindrance {
    /// Follows the name of the symbol that is to blame.
    pub fn in_words(self) -> &'static str {
        match self {
            Hindrance::Pinned(pin) => pin.in_words(),
            Hindrance::Runtime => "belongs to the OpenMP runtime, whose callers OpenMPOpt must see",
            Hindrance::DynamicSharedMemory => "is dynamic shared memory, whose address differs between kernels",
            Hindrance::SharedMemory => "is shared memory, and one address for all kernels would waste some",
            Hindrance::Region => "is run by the OpenMP runtime",
            Hindrance::Sequential => "may write memory outside a parallel region, which decides its kernel's mode",
            Hindrance::Aliased => "has an alias that cannot be replaced by its own name",
            Hindrance::Structor => "is a constructor or destructor",
            Hindrance::Variadic => "is variadic, and LLVM rewrites it together with its calls",
            Hindrance::ConstantArgument => "is always given the same constant, which LLVM folds into it",
        }
    }
}

/// A function that would gain from being compiled apart, and why it is not.
#[derive(Clone, Copy)]
pub struct Hindered {
    pub function: Node,
    pub hindrance: Hindrance,
    /// The symbol that is to blame: the function itself, or one that it reaches.
    pub culprit: Node,
}

/// For each node, a hindrance and the symbol that is to blame for it.
pub struct Hindrances {
    /// Hindrances that pass from a symbol to everything that reaches it.
    spreading: IndexVec<Node, Option<(Hindrance, Node)>>,
    own: IndexVec<Node, Option<Hindrance>>,
}

impl Hindrances {
    pub fn none(program: &Program) -> Hindrances {
        Hindrances { spreading: program.per_node(None), own: program.per_node(None) }
    }

    /// Hinders only what reaches a pinned symbol.
    pub fn of_pins(program: &Program, pins: &Pins) -> Hindrances {
        let mut found = Hindrances::none(program);
        found.spread(pins, pins.pinned.iter().map(|&(pin, node)| (Hindrance::Pinned(pin), node)));
        found
    }

    /// Finds all hindrances except function pointers, which `pointers::choose` adds. `forbidden` is shared memory that
    /// a function compiled apart must not use.
    pub fn find(program: &Program, facts: &Facts, pins: &Pins, rules: &Rules, forbidden: &[Node]) -> Hindrances {
        let mut found = Hindrances::of_pins(program, pins);
        let live = || pins.live.iter().copied();
        // OpenMPOpt recognizes the runtime's entry points, and folds its state in shared memory. The rest of the
        // runtime, such as `free`, is ordinary code.
        let is_openmp = |&node: &Node| {
            let name = &program.symbol(node).name;
            let is_interface = || is_runtime_name(name) || starts_with_any(name, &EXTENSION_PREFIXES);
            let is_entry = || is_interface() && !starts_with_any(name, &EMPTY_FUNCTIONS);
            facts.is_runtime(node) && (facts.is_shared_memory(node) || is_entry())
        };
        found.spread(pins, live().filter(is_openmp).map(|node| (Hindrance::Runtime, node)));
        let is_dynamic =
            |&node: &Node| rules.is_amdgcn && facts.is_shared_memory(node) && program.symbol(node).size == 0;
        found.spread(pins, live().filter(is_dynamic).map(|node| (Hindrance::DynamicSharedMemory, node)));
        found.spread(pins, forbidden.iter().map(|&node| (Hindrance::SharedMemory, node)));

        // To turn a kernel SPMD, OpenMPOpt must see what it calls outside parallel regions. Only speed is at stake.
        let minds_modes = !facts.kernel_support.is_empty() && !rules.is_finest();
        let kernels = live().filter(|&node| minds_modes && facts.is_kernel(node));
        for node in
            Reach::new(program).search(kernels, |_| true, |_, _, kind| matches!(kind, UseKind::Call | UseKind::Body))
        {
            found.own[node] = (!program.symbol(node).as_callee.only_reads).then_some(Hindrance::Sequential);
        }
        for node in live() {
            for edge in program.edges(node).iter().filter(|edge| edge.kind == UseKind::Region) {
                found.own[facts.body(edge.to)] = Some(Hindrance::Region);
            }
            if program.symbol(node).as_callee.is_variadic {
                found.own[node] = Some(Hindrance::Variadic);
            }
            // Other parts use the function's own name in place of an alias, so that name must still be the function's.
            let function = facts.body(node);
            let is_alias = program.symbol(node).kind == GlobalKind::Alias;
            if is_alias
                && (function == node || program.resolved(function) != function || found.spreading[node].is_some())
            {
                found.own[function] = Some(Hindrance::Aliased);
            }
            // nvlink fails on an exported alias that nothing uses.
            if is_alias && !rules.is_amdgcn && facts.of[node].is_exported {
                found.own[function] = Some(Hindrance::Aliased);
            }
        }
        facts.structors.iter().for_each(|&node| found.own[facts.body(node)] = Some(Hindrance::Structor));
        found
    }

    pub fn of(&self, node: Node) -> Option<Hindered> {
        let (hindrance, culprit) = self.spreading[node].or(self.own[node].map(|hindrance| (hindrance, node)))?;
        Some(Hindered { function: node, hindrance, culprit })
    }

    /// Hinders all that reaches a user of function pointers. Needed unless every target is compiled apart.
    pub fn add_pointer_users(&mut self, pins: &Pins) {
        self.spread(pins, pins.pointers.users.iter().map(|&node| (Hindrance::Pinned(Pin::FunctionPointer), node)));
    }

    /// Hinders the targets themselves. Needed if none is compiled apart, since a target's address is then that of its
    /// copy in the part of the pointers' users.
    pub fn add_pointer_targets(&mut self, pins: &Pins) {
        for &node in &pins.pointers.targets {
            self.own[node].get_or_insert(Hindrance::Pinned(Pin::FunctionPointer));
        }
    }

    fn spread(&mut self, pins: &Pins, culprits: impl Iterator<Item = (Hindrance, Node)>) {
        let mut pending: Vec<_> = culprits.map(|culprit| (culprit.1, culprit)).collect();
        while let Some((node, culprit)) = pending.pop() {
            if self.spreading[node].is_none() {
                self.spreading[node] = Some(culprit);
                pending.extend(pins.referrers[node].iter().map(|&referrer| (referrer, culprit)));
            }
        }
    }
}
