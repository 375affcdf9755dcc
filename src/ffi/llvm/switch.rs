//! Removing the cases of switch instructions.

use super::bindings::LLVMBasicBlockRef;
use super::{Module, Value, api, list};

#[derive(Clone, Copy)]
pub struct Switch<'m>(Value<'m>);

impl<'m> Switch<'m> {
    pub fn new(instruction: Value<'m>) -> Option<Self> {
        // SAFETY: the value is live.
        unsafe { (!api().LLVMIsASwitchInst(instruction.raw).is_null()).then_some(Switch(instruction)) }
    }

    pub fn condition(self) -> Value<'m> {
        // SAFETY: a switch's first operand is its condition.
        unsafe { Value::from_raw(api().LLVMGetOperand(self.0.raw, 0)) }
    }

    /// Sends the cases that `keep` refuses to the default. It spares those whose edge a phi depends on, and all
    /// in releases where the values of cases are not operands.
    pub fn retain_cases(self, keep: impl Fn(u64) -> bool) {
        let (api, raw) = (api(), self.0.raw);
        let values: Vec<_> = self.0.operands().skip(2).filter_map(Value::as_integer).collect();
        // SAFETY: each index is below the number of successors, no block is empty, and nothing is deleted.
        unsafe {
            let default = api.LLVMGetSuccessor(raw, 0);
            if has_phi(default) || values.len() + 1 != api.LLVMGetNumSuccessors(raw) as usize {
                return;
            }
            for (successor, value) in (1..).zip(values) {
                if !keep(value) && !has_phi(api.LLVMGetSuccessor(raw, successor)) {
                    api.LLVMSetSuccessor(raw, successor, default);
                }
            }
        }
    }
}

impl Module<'_> {
    /// Deletes the blocks that nothing jumps to or depends on, in the functions whose names start with `prefix`.
    pub fn remove_orphan_blocks(&mut self, prefix: &str) {
        let api = api();
        for function in self.globals().into_iter().filter(|function| function.name_starts_with(prefix)) {
            let first = function.instructions().next();
            // SAFETY: `&mut self` proves that no handle to an instruction is left, and nothing outside a deleted
            // block refers to it or into it.
            unsafe {
                let Some(entry) = first.map(|first| api.LLVMGetInstructionParent(first.raw)) else { continue };
                let blocks = list(entry, |block| api.LLVMGetNextBasicBlock(block)).skip(1);
                let orphans: Vec<_> = blocks.filter(|&block| is_orphan(block)).collect();
                orphans.into_iter().for_each(|block| api.LLVMDeleteBasicBlock(block));
            }
        }
    }
}

/// # Safety
/// The block is live and complete.
unsafe fn has_phi(block: LLVMBasicBlockRef) -> bool {
    // SAFETY: a complete block has an instruction.
    unsafe { !api().LLVMIsAPHINode(api().LLVMGetFirstInstruction(block)).is_null() }
}

/// # Safety
/// The block is live and complete.
unsafe fn is_orphan(block: LLVMBasicBlockRef) -> bool {
    let api = api();
    // SAFETY: a complete block has a terminator, and only instructions use instructions.
    unsafe {
        let last = api.LLVMGetBasicBlockTerminator(block);
        let instructions = list(api.LLVMGetFirstInstruction(block), |each| api.LLVMGetNextInstruction(each));
        let mut users = instructions.flat_map(|each| Value::from_raw(each).users());
        api.LLVMGetFirstUse(api.LLVMBasicBlockAsValue(block)).is_null()
            && (0..api.LLVMGetNumSuccessors(last)).all(|index| !has_phi(api.LLVMGetSuccessor(last, index)))
            && users.all(|user| api.LLVMGetInstructionParent(user.raw) == block)
    }
}
