//! Finds the symbols that can exist in one part only, so that whatever reaches them must be in that part.

use super::facts::Facts;
use super::reach::Reach;
use crate::device::abi::{KERNEL_ENVIRONMENT_SUFFIX, RUNTIME_PREFIX};
use crate::device::program::{Node, Pin, Program, UseKind};
use crate::ffi::llvm::GlobalKind;
use index_vec::IndexVec;
use std::collections::BTreeSet;

pub struct Pins {
    /// Every symbol that is reachable from the roots or from `Facts::kernel_support`.
    pub live: Vec<Node>,
    /// For each node, the live nodes that refer to it directly.
    pub referrers: IndexVec<Node, Vec<Node>>,
    /// Leaves out the users of function pointers, which are pinned only if some target is not compiled apart.
    pub pinned: Vec<(Pin, Node)>,
    pub pointers: FunctionPointers,
}

impl Pins {
    pub fn find(program: &Program, facts: &Facts) -> Pins {
        let mut reach = Reach::new(program);
        let live = reach.from(facts.roots.iter().chain(&facts.kernel_support).copied());
        let (mut pinned, mut referrers) = (Vec::new(), program.per_node(Vec::new()));
        for &node in &live {
            pinned.extend(facts.is_ordered(node).then_some((Pin::Section, node)));
            pinned.extend(pin_of(program, facts, node).map(|pin| (pin, node)));
            // An alias can only be defined beside its target.
            if program.symbol(node).kind == GlobalKind::Alias && !program.symbol(node).is_code {
                pinned.extend(program.edges(node).iter().map(|edge| (Pin::Aliased, edge.to)));
            }
            program.edges(node).iter().for_each(|edge| referrers[edge.to].push(node));
            if facts.is_kernel(node) {
                facts.kernel_support.iter().for_each(|&function| referrers[function].push(node));
            }
        }
        Pins { pointers: FunctionPointers::find(program, facts, &live, &mut reach), live, referrers, pinned }
    }
}

fn pin_of(program: &Program, facts: &Facts, node: Node) -> Option<Pin> {
    let fact = facts.of[node];
    let pins = [
        // OpenMPOpt rewrites a kernel's environment along with the kernel.
        (facts.is_kernel(node) || program.symbol(node).name.ends_with(KERNEL_ENVIRONMENT_SUFFIX), Pin::Kernel),
        // PTX declares only what the IR refers to.
        (fact.is_named_in_assembly, Pin::NamedInAssembly),
        // A ready-made object would find only one of the copies.
        (fact.is_used_unseen && facts.is_shared_memory(node), Pin::SharedWithReadyMade),
        (fact.is_read_by_compiler && !facts.is_copyable(node), Pin::ReadByCompiler),
    ];
    let pin = fact.pin.or(pins.into_iter().find_map(|(applies, pin)| applies.then_some(pin)));
    pin.filter(|_| program.is_bitcode(node))
}

/// A function has one address, and a kernel needs the shared memory and the registers of whatever it calls through a
/// pointer. So all code that makes or uses such pointers shares a part, unless every target is compiled apart.
#[derive(Default)]
pub struct FunctionPointers {
    /// The functions and variables that take a function's address, and the functions that call through a pointer.
    pub users: Vec<Node>,
    /// The functions whose addresses are taken, by whichever name, in ascending order.
    pub targets: Vec<Node>,
    /// The roots that are such functions or their aliases. Each must be emitted where the pointers to it are made, or
    /// it would have two addresses.
    pub exported_targets: Vec<Node>,
}

impl FunctionPointers {
    fn find(program: &Program, facts: &Facts, live: &[Node], reach: &mut Reach) -> FunctionPointers {
        let mut found = FunctionPointers::default();
        let mut targets = Vec::new();
        for &node in live {
            // A kernel is never copied, so its address is safe.
            let is_copyable_code =
                |to: Node| program.symbol(to).is_code && program.is_bitcode(to) && !facts.is_kernel(to);
            let before = targets.len();
            targets.extend(
                program
                    .edges(node)
                    .iter()
                    .filter(|edge| edge.kind == UseKind::Address && is_copyable_code(edge.to))
                    .map(|edge| edge.to),
            );
            if targets.len() > before {
                found.users.push(node);
            }
        }
        if targets.is_empty() {
            return found;
        }
        // The runtime calls through pointers too, but only to what the same kernel has just passed it.
        let is_outside_runtime = |node: Node| !program.symbol(node).name.starts_with(RUNTIME_PREFIX.as_bytes());
        let outside_runtime = reach.through(facts.roots.iter().copied(), is_outside_runtime);
        found.users.extend(outside_runtime.into_iter().filter(|&node| program.symbol(node).calls_indirectly));

        // All names of a function have one address.
        let bodies = BTreeSet::from_iter(targets.into_iter().map(|target| facts.body(target)));
        found.exported_targets = facts.roots.iter().copied().filter(|&it| bodies.contains(&facts.body(it))).collect();
        found.targets = bodies.into_iter().collect();
        found
    }
}
