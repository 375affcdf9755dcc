//! What a function of an optimized part needs for the code that it reaches in other parts.

use super::shared_memory;
use crate::device::abi::CALLEE_MARK;
use crate::device::codegen::interface::{Interface, Needs};
use crate::device::codegen::request::Neighbours;
use crate::device::draft::call_graph::{calls_through_pointer, reach_by, users};
use crate::ffi::llvm::{Attribute, Global, GlobalKind, Module};
use rustc_hash::{FxHashMap, FxHashSet};

fn mark(function: Global, key: &str) -> Option<usize> {
    str::from_utf8(function.text_attribute(key)?).ok()?.parse().ok()
}

/// The functions with the attribute `key`, in the order of the indices that it holds. Local functions are left out: a
/// pass may have cloned a function together with its attribute.
pub fn marked<'m>(module: &'m Module, key: &str) -> Vec<Global<'m>> {
    let mut marked = module.globals();
    marked.retain(|&function| !function.linkage().is_local() && mark(function, key).is_some());
    marked.sort_by_key(|&function| mark(function, key));
    marked
}

pub fn callee_of<'a>(function: Global, neighbours: &'a Neighbours) -> Option<&'a Interface> {
    neighbours.callees.get(mark(function, CALLEE_MARK).filter(|_| !function.linkage().is_local())?)
}

/// The calls within a part, with what each function needs for other parts' code.
pub struct Survey<'m> {
    /// For each function, what it needs by itself, and those that it calls.
    functions: FxHashMap<Global<'m>, (Needs, Vec<Global<'m>>)>,
    /// What unknown code may need: it may be any function of the part, or any target of a pointer.
    unknown: Needs,
    pointer_targets: Needs,
}

impl<'m> Survey<'m> {
    pub fn new(module: &'m Module, neighbours: &Neighbours) -> Self {
        let mut functions = FxHashMap::default();
        for function in module.globals().into_iter().filter(|global| global.kind() == GlobalKind::Function) {
            let is_unknown = function.is_declaration() && !function.has(Attribute::NoCallback);
            let own = Needs { calls_unknown: is_unknown || calls_through_pointer(function), ..Needs::default() };
            let needs = callee_of(function, neighbours).map_or(own, |callee| callee.needs);
            functions.insert(function, (needs, Vec::from_iter(FxHashSet::from_iter(function.callees()))));
        }
        for (variable, end) in shared_memory::fixed(module) {
            for user in users(variable) {
                functions.entry(user).and_modify(|(needs, _)| needs.shared_memory = needs.shared_memory.max(end));
            }
        }
        let callable = functions.iter().filter(|(function, _)| !function.is_gpu_kernel()).map(|(_, (needs, _))| *needs);
        let unknown = callable.fold(neighbours.pointer_targets, Needs::or).through_pointer();
        Survey { functions, unknown, pointer_targets: neighbours.pointer_targets }
    }

    /// What `root` needs for the code that it reaches in other parts. The stack is the largest of any such callee,
    /// without this part's frames. This part's own registers are not counted either.
    pub fn needs_of(&self, root: Global<'m>) -> Needs {
        let callees = |function| self.functions.get(&function).into_iter().flat_map(|(_, callees)| callees).copied();
        let reached = reach_by([root], callees).into_iter().filter_map(|function| self.functions.get(&function));
        let all = reached.map(|(needs, _)| *needs).fold(Needs::default(), Needs::or);
        if all.calls_unknown { all.or(self.unknown) } else { all }
    }

    /// Like `needs_of`, for a function of another part.
    pub fn needs_of_callee(&self, callee: &Interface) -> Needs {
        if callee.needs.calls_unknown { callee.needs.or(self.unknown) } else { callee.needs }
    }

    /// What the pointer targets in other parts need. None if there are none, or if no code of this part can call one.
    pub fn pointer_targets(&self) -> Option<Needs> {
        let is_called = self.functions.values().any(|(needs, _)| needs.calls_unknown);
        (is_called && self.pointer_targets != Needs::default()).then_some(self.pointer_targets.through_pointer())
    }
}
