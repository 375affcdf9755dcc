//! Classifies instructions by what the other threads of a GPU can notice of them.
#![allow(non_upper_case_globals)]

use super::address_space::{CONSTANT_MEMORY, STACK_MEMORY};
use super::attribute::Attribute;
use super::bindings::*;
use super::library::api;
use super::value::{Call, Value};

/// Intrinsics that emit nothing, though they claim to touch memory.
const HINTS: [&str; 4] = ["llvm.lifetime.", "llvm.assume", "llvm.experimental.noalias.", "llvm.donothing"];

#[derive(Clone, Copy, PartialEq)]
pub enum Effect {
    /// No other thread of a GPU can notice it, or change its result.
    Unseen,
    /// A fence with release order only.
    Release,
    /// A fence with acquire order only.
    Acquire,
    /// A fence with both orders.
    FullFence,
    Other,
}

impl Value<'_> {
    pub fn effect(self) -> Effect {
        let (api, raw) = (api(), self.raw);
        // SAFETY: the value is live, and each query follows the test of its class.
        let is_unseen = unsafe {
            let is_unshared = |position| {
                let space = api.LLVMGetPointerAddressSpace(api.LLVMTypeOf(api.LLVMGetOperand(raw, position)));
                matches!(space, CONSTANT_MEMORY | STACK_MEMORY)
            };
            match api.LLVMGetInstructionOpcode(raw) {
                LLVMFence if api.LLVMGetOrdering(raw) == LLVMAtomicOrderingRelease => return Effect::Release,
                LLVMFence if api.LLVMGetOrdering(raw) == LLVMAtomicOrderingAcquire => return Effect::Acquire,
                LLVMFence => return Effect::FullFence,
                LLVMLoad => is_unshared(0),
                LLVMStore => is_unshared(1),
                LLVMCall => Call(self).is_unseen(),
                LLVMAtomicCmpXchg | LLVMAtomicRMW | LLVMVAArg | LLVMInvoke | LLVMCallBr => false,
                _ => true,
            }
        };
        if is_unseen { Effect::Unseen } else { Effect::Other }
    }
}

impl Call<'_> {
    fn is_unseen(self) -> bool {
        if let Some(text) = self.callee().as_inline_assembly() {
            return text.is_empty();
        }
        let Some(callee) = self.callee().as_global() else { return false };
        let Some(effects) = callee.memory_effects() else { return false };
        (effects == 0 && !self.has(Attribute::Convergent)) || HINTS.iter().any(|hint| callee.name_starts_with(hint))
    }
}
