//! Removes the runtime's barriers that order no memory accesses.
//!
//! OpenMPOpt does too, but only while the runtime's state is still there, and on AMD not once the barrier is inlined.

use crate::device::codegen::openmp::ALIGNED_MARK;
use crate::ffi::llvm::{Block, Effect, Global, Module, Value, ValueKind};
use rustc_hash::{FxHashMap, FxHashSet};

pub fn remove_idle(module: &mut Module) {
    // One direction at a time: of two barriers in a row, each makes the other idle, but one must stay.
    for is_forward in [true, false] {
        module.erase(|module| module.defined_functions().flat_map(|each| idle_in(each, is_forward)).collect());
    }
}

enum Event<'m> {
    /// A barrier and its fences. AMD's barrier orders nothing without both (`is_whole`), and the optimizer drops fences
    /// that it finds idle.
    Barrier { instructions: Vec<Value<'m>>, is_whole: bool },
    /// An instruction whose effect another thread may see, or whose result another thread may decide.
    Access,
}

impl Event<'_> {
    /// Whether an access is left unordered after the event. `None` if the event does not change that.
    fn leaves_access(&self) -> Option<bool> {
        match self {
            Event::Barrier { is_whole, .. } => is_whole.then_some(false),
            Event::Access => Some(true),
        }
    }
}

fn is_barrier(instruction: Value) -> bool {
    matches!(instruction.kind(), ValueKind::Call(call) if call.is_marked(ALIGNED_MARK))
}

/// NVIDIA's barrier needs no fences, so a fence beside it is the program's own.
fn is_nvidia_barrier(barrier: Value) -> bool {
    barrier.operands().last().and_then(Value::as_global).is_some_and(|callee| callee.name_starts_with("llvm.nvvm."))
}

fn events(block: Block<'_>) -> Vec<Event<'_>> {
    let instructions: Vec<_> = block.instructions().filter(|each| each.effect() != Effect::Unseen).collect();
    let (mut events, mut rest) = (Vec::new(), &instructions[..]);
    while !rest.is_empty() {
        let has = |at: usize, effect| rest.get(at).is_some_and(|each| each.effect() == effect);
        let at = usize::from(has(0, Effect::Release) && rest.get(1).is_some_and(|&next| !is_nvidia_barrier(next)));
        let Some(barrier) = rest.get(at).filter(|&&each| is_barrier(each)) else {
            events.push(Event::Access);
            rest = &rest[1..];
            continue;
        };
        let length = at + 1 + usize::from(has(at + 1, Effect::Acquire) && !is_nvidia_barrier(*barrier));
        let is_whole = length == 3 || is_nvidia_barrier(*barrier);
        events.push(Event::Barrier { instructions: rest[..length].to_vec(), is_whole });
        rest = &rest[length..];
    }
    events
}

/// The barriers that no access precedes since the last barrier or a kernel's start; or, backward, that none follows
/// before the next or a kernel's end.
fn idle_in(function: Global<'_>, is_forward: bool) -> Vec<Value<'_>> {
    if !function.instructions().any(is_barrier) {
        return Vec::new();
    }
    let in_order = |block| {
        let mut events = events(block);
        if !is_forward {
            events.reverse();
        }
        (block, events)
    };
    let events: FxHashMap<_, _> = function.blocks().map(in_order).collect();
    let next = |block| -> Vec<_> {
        if is_forward { Block::successors(block).collect() } else { Block::predecessors(block).collect() }
    };
    let is_boundary =
        |block: &Block| if is_forward { block.predecessors().next() } else { block.successors().next() }.is_none();

    // The blocks that can be entered with an access since the last barrier. A caller may have made one.
    let mut pending: Vec<_> =
        function.blocks().filter(|block| !function.is_gpu_kernel() && is_boundary(block)).collect();
    let leaves_access = |block: &Block| events[block].iter().rev().find_map(Event::leaves_access);
    pending.extend(function.blocks().filter(|block| leaves_access(block) == Some(true)).flat_map(next));
    let mut after_access = FxHashSet::default();
    while let Some(block) = pending.pop() {
        if after_access.insert(block) && leaves_access(&block).is_none() {
            pending.extend(next(block));
        }
    }

    let mut idle = Vec::new();
    for block in function.blocks() {
        let mut follows_access = after_access.contains(&block);
        for event in &events[&block] {
            if let (Event::Barrier { instructions, .. }, false) = (event, follows_access) {
                idle.extend(instructions);
            }
            follows_access = event.leaves_access().unwrap_or(follows_access);
        }
    }
    idle
}
