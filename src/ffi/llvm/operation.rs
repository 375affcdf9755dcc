//! The instructions that a back end may lack, and replacing them with calls.
#![allow(non_upper_case_globals)]

use super::bindings::*;
use super::builder::{InstructionBuilder, function_type};
use super::global::Global;
use super::library::api;
use super::module::Module;
use super::value::{Call, Value};
use std::ffi::CString;

#[derive(Clone, Copy)]
pub enum Operation<'m> {
    Call(Call<'m>),
    FromInteger {
        is_signed: bool,
    },
    ToInteger {
        is_signed: bool,
    },
    /// Any other instruction that computes with floats, or compares or converts them.
    Arithmetic,
    AtomicLoad,
    AtomicStore,
    CompareExchange,
    /// With the operator's name in LLVM's language, if it is one for integers.
    ReadModifyWrite(Option<&'static str>),
}

const OPERATORS: [(LLVMAtomicRMWBinOp, &str); 11] = [
    (LLVMAtomicRMWBinOpXchg, "xchg"),
    (LLVMAtomicRMWBinOpAdd, "add"),
    (LLVMAtomicRMWBinOpSub, "sub"),
    (LLVMAtomicRMWBinOpAnd, "and"),
    (LLVMAtomicRMWBinOpNand, "nand"),
    (LLVMAtomicRMWBinOpOr, "or"),
    (LLVMAtomicRMWBinOpXor, "xor"),
    (LLVMAtomicRMWBinOpMax, "smax"),
    (LLVMAtomicRMWBinOpMin, "smin"),
    (LLVMAtomicRMWBinOpUMax, "umax"),
    (LLVMAtomicRMWBinOpUMin, "umin"),
];

impl<'m> Value<'m> {
    /// None if the value is not one of these operations.
    pub fn operation(self) -> Option<Operation<'m>> {
        let (api, raw) = (api(), self.raw);
        // SAFETY: the value is live, all but instructions have the opcode 0, and each query follows its opcode.
        unsafe {
            let is_atomic = || api.LLVMGetOrdering(raw) != LLVMAtomicOrderingNotAtomic;
            Some(match api.LLVMGetInstructionOpcode(raw) {
                LLVMCall => Operation::Call(Call(self)),
                opcode @ (LLVMSIToFP | LLVMUIToFP) => Operation::FromInteger { is_signed: opcode == LLVMSIToFP },
                opcode @ (LLVMFPToSI | LLVMFPToUI) => Operation::ToInteger { is_signed: opcode == LLVMFPToSI },
                LLVMFAdd | LLVMFSub | LLVMFMul | LLVMFDiv | LLVMFRem | LLVMFCmp | LLVMFPExt | LLVMFPTrunc => {
                    Operation::Arithmetic
                }
                LLVMLoad if is_atomic() => Operation::AtomicLoad,
                LLVMStore if is_atomic() => Operation::AtomicStore,
                LLVMAtomicCmpXchg => Operation::CompareExchange,
                LLVMAtomicRMW => {
                    let own = api.LLVMGetAtomicRMWBinOp(raw);
                    Operation::ReadModifyWrite(OPERATORS.iter().find(|pair| pair.0 == own).map(|pair| pair.1))
                }
                _ => return None,
            })
        }
    }

    /// A call's arguments, or any other instruction's operands.
    pub fn inputs(self) -> Vec<Value<'m>> {
        match self.operation() {
            Some(Operation::Call(call)) => call.arguments().collect(),
            _ => self.operands().collect(),
        }
    }
}

impl Module<'_> {
    /// Replaces each operation for which `choose` gives a name with a call of a function of that name, which is
    /// declared to take the operation's `inputs`.
    pub fn replace_with_calls(&mut self, mut choose: impl FnMut(Value, Operation) -> Option<CString>) {
        let instructions = self.defined_functions().flat_map(Global::instructions);
        let chosen: Vec<_> = instructions.filter_map(|each| Some((each, choose(each, each.operation()?)?))).collect();
        let api = api();
        // SAFETY: `&mut self` proves that the caller holds no handle, and ours to an instruction is not used once that is
        // erased. A call has the type of what it replaces, and of its arguments.
        unsafe {
            let builder = InstructionBuilder::new(self.context.raw);
            for (old, name) in chosen {
                let mut inputs: Vec<_> = old.inputs().iter().map(|input| input.raw).collect();
                let own_type = function_type(api.LLVMTypeOf(old.raw), &inputs);
                let known = api.LLVMGetNamedFunction(self.raw, name.as_ptr());
                let callee =
                    if known.is_null() { api.LLVMAddFunction(self.raw, name.as_ptr(), own_type) } else { known };
                api.LLVMPositionBuilderBefore(builder.raw, old.raw);
                let call = builder.call(own_type, callee, &mut inputs);
                api.LLVMReplaceAllUsesWith(old.raw, call);
                api.LLVMInstructionEraseFromParent(old.raw);
            }
        }
    }
}
