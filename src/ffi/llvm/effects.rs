//! What other threads can notice of an instruction, and taking instructions out.
#![allow(non_upper_case_globals)]

use super::attribute::FUNCTION_INDEX;
use super::bindings::*;
use super::{Attribute, Call, Global, GlobalKind, Module, Value, api};

/// The address spaces, on both vendors' GPUs, of constants and of a thread's own stack.
const UNSHARED_SPACES: [u32; 2] = [4, 5];
/// Intrinsics that emit nothing, though they claim to touch memory.
const HINTS: [&str; 4] = ["llvm.lifetime.", "llvm.assume", "llvm.experimental.noalias.", "llvm.donothing"];

#[derive(Clone, Copy, PartialEq)]
pub enum Effect {
    /// No other thread of a GPU can notice it, or change its result.
    Unseen,
    /// Fences of just that order.
    Release,
    Acquire,
    /// A fence of both orders.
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
                UNSHARED_SPACES.contains(&space)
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

    /// Puts a call of `callee`, a function without parameters, before this fence.
    pub fn call_before_fence(self, callee: Global) {
        let api = api();
        assert!(callee.kind() == GlobalKind::Function && callee.parameters().next().is_none());
        // SAFETY: a call may stand before any fence, and it has its callee's type. The builder is ours, and is freed.
        unsafe {
            assert!(api.LLVMGetInstructionOpcode(self.raw) == LLVMFence);
            let own_type = api.LLVMGlobalGetValueType(callee.raw());
            let builder = api.LLVMCreateBuilderInContext(api.LLVMGetTypeContext(own_type));
            api.LLVMPositionBuilderBefore(builder, self.raw);
            api.LLVMBuildCall2(builder, own_type, callee.raw(), std::ptr::null_mut(), 0, c"".as_ptr());
            api.LLVMDisposeBuilder(builder);
        }
    }

    /// Has the users of an integer take a constant in its place. Does nothing to other values.
    pub fn replace_with_integer(self, number: u64) {
        let api = api();
        // SAFETY: only an instruction is replaced, by a constant of its own type.
        unsafe {
            let own_type = api.LLVMTypeOf(self.raw);
            if !api.LLVMIsAInstruction(self.raw).is_null() && api.LLVMGetTypeKind(own_type) == LLVMIntegerTypeKind {
                api.LLVMReplaceAllUsesWith(self.raw, api.LLVMConstInt(own_type, number, 0));
            }
        }
    }
}

impl Call<'_> {
    fn is_unseen(self) -> bool {
        if let Some(text) = self.callee().as_inline_assembly() {
            return text.is_empty();
        }
        let Some(callee) = self.callee().as_global().filter(|callee| callee.has(Attribute::Memory)) else {
            return false;
        };
        // SAFETY: the callee is a function with that attribute, which is a number.
        let effects = unsafe {
            let attribute = api().LLVMGetEnumAttributeAtIndex(callee.raw(), FUNCTION_INDEX, Attribute::Memory.kind());
            api().LLVMGetEnumAttributeValue(attribute)
        };
        (effects == 0 && !self.has(Attribute::Convergent)) || HINTS.iter().any(|hint| callee.name_starts_with(hint))
    }
}

impl Module<'_> {
    /// Erases the calls and fences that `choose` returns, unless their results are used.
    pub fn erase(&mut self, choose: impl for<'m> FnOnce(&'m Module) -> Vec<Value<'m>>) {
        let api = api();
        let mut chosen: Vec<_> = choose(self).into_iter().map(|each| each.raw).collect();
        chosen.sort_unstable();
        chosen.dedup();
        for raw in chosen {
            // SAFETY: `&mut self` proves that no handle is left. Each value is still live, ends no block and has no user.
            unsafe {
                if matches!(api.LLVMGetInstructionOpcode(raw), LLVMCall | LLVMFence)
                    && api.LLVMGetFirstUse(raw).is_null()
                {
                    api.LLVMInstructionEraseFromParent(raw);
                }
            }
        }
    }
}
