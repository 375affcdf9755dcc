//! Small edits to single instructions: inserting, replacing and erasing them.
#![allow(non_upper_case_globals)]

use super::bindings::*;
use super::builder::InstructionBuilder;
use super::global::{Global, GlobalKind};
use super::library::api;
use super::module::Module;
use super::value::{Value, ValueKind};

impl Value<'_> {
    /// Puts a call of `callee`, a function without parameters, before this fence.
    pub fn call_before_fence(self, callee: Global) {
        let api = api();
        assert!(callee.kind() == GlobalKind::Function && callee.parameters().next().is_none());
        // SAFETY: a call may stand before any fence, and it has its callee's type.
        unsafe {
            assert!(api.LLVMGetInstructionOpcode(self.raw) == LLVMFence);
            InstructionBuilder::before(self).call(callee.value_type(), callee.raw(), &mut []);
        }
    }

    /// Replaces all uses of an instruction that gives an integer with this constant. Does nothing to other values.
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

    /// If this loads a `float` or `double` from a stack variable of pointer type, replaces its uses with an integer
    /// load and a bit cast. Returns whether it did.
    pub fn load_as_integer(self) -> bool {
        let (api, raw) = (api(), self.raw);
        if !matches!(self.kind(), ValueKind::Load) {
            return false;
        }
        // SAFETY: the value is a load, and only an `alloca` is asked for its type. The new instructions come before the
        // load and give a value of its type.
        unsafe {
            let (place, own_type) = (api.LLVMGetOperand(raw, 0), api.LLVMTypeOf(raw));
            let kinds = [(LLVMFloatTypeKind, 32), (LLVMDoubleTypeKind, 64)];
            let Some(&(_, bits)) = kinds.iter().find(|(kind, _)| *kind == api.LLVMGetTypeKind(own_type)) else {
                return false;
            };
            if api.LLVMGetInstructionOpcode(place) != LLVMAlloca
                || api.LLVMGetTypeKind(api.LLVMGetAllocatedType(place)) != LLVMPointerTypeKind
            {
                return false;
            }
            let builder = InstructionBuilder::before(self);
            let integer =
                api.LLVMBuildLoad2(builder.raw, api.LLVMIntTypeInContext(builder.context, bits), place, c"".as_ptr());
            api.LLVMSetAlignment(integer, api.LLVMGetAlignment(raw));
            api.LLVMReplaceAllUsesWith(raw, api.LLVMBuildBitCast(builder.raw, integer, own_type, c"".as_ptr()));
        }
        true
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
