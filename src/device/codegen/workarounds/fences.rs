//! Makes up for a fault in OpenMPOpt. It drops a fence if the thread has touched no memory since its team's last barrier.
//! But a barrier orders accesses only within the team, and the fence may be there to show them to other teams.

use crate::ffi::llvm::{Effect, Global, Module, Value, ValueKind};

const AMD_BARRIER: &str = "llvm.amdgcn.s.barrier";

/// Puts a call of `access`, a function that seems to touch memory, before each fence that is not part of a barrier.
pub fn protect(module: &Module, access: Global) {
    let is_barrier = |each: Option<&Value>| match each.map(|each| each.kind()) {
        Some(ValueKind::Call(call)) => call.callee().as_global().is_some_and(|it| it.name_starts_with(AMD_BARRIER)),
        _ => false,
    };
    for function in module.defined_functions() {
        let instructions: Vec<_> = function.instructions().collect();
        for (at, instruction) in instructions.iter().enumerate() {
            let stands_alone = match instruction.effect() {
                Effect::Release => !is_barrier(instructions.get(at + 1)),
                Effect::Acquire => !is_barrier(instructions[..at].last()),
                effect => effect == Effect::FullFence,
            };
            if stands_alone {
                instruction.call_before_fence(access);
            }
        }
    }
}
