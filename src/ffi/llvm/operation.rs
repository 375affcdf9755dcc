//! The instructions that a back end may lack, and replacing them with calls.
#![allow(non_upper_case_globals)]

use super::bindings::*;
use super::{Call, Global, Linkage, Location, Module, Value, api, borrow_bytes, take_message};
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
    /// Any other that computes with floats, or compares or converts them.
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
    /// None for all other values.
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

    /// Its type in LLVM's language.
    pub fn type_text(self) -> String {
        // SAFETY: the value is live, and the text is ours.
        unsafe { take_message(api().LLVMPrintTypeToString(api().LLVMTypeOf(self.raw))) }
    }

    /// None unless it is an integer.
    pub fn integer_bits(self) -> Option<u32> {
        // SAFETY: the value is live, and only an integer type is asked for its width.
        unsafe {
            let own = api().LLVMTypeOf(self.raw);
            (api().LLVMGetTypeKind(own) == LLVMIntegerTypeKind).then(|| api().LLVMGetIntTypeWidth(own))
        }
    }

    pub fn is_wider_than_double(self) -> bool {
        // SAFETY: the value is live.
        let kind = unsafe { api().LLVMGetTypeKind(api().LLVMTypeOf(self.raw)) };
        matches!(kind, LLVMX86_FP80TypeKind | LLVMFP128TypeKind | LLVMPPC_FP128TypeKind)
    }

    /// Where an instruction is in the source, if its debug info says.
    pub fn location(self) -> Option<Location> {
        self.function()?;
        let (api, raw, mut length) = (api(), self.raw, 0);
        // SAFETY: the value is an instruction, and the name is copied at once.
        let (file, line, column) = unsafe {
            let file = borrow_bytes(api.LLVMGetDebugLocFilename(raw, &mut length), length as usize);
            (String::from_utf8_lossy(file).into_owned(), api.LLVMGetDebugLocLine(raw), api.LLVMGetDebugLocColumn(raw))
        };
        (line > 0).then_some(Location { file, line, column })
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
        // erased. A call has the type of what it replaces, and of its arguments. The builder is ours, and is freed.
        unsafe {
            let builder = api.LLVMCreateBuilderInContext(self.context.raw);
            for (old, name) in chosen {
                let mut inputs: Vec<_> = old.inputs().iter().map(|input| input.raw).collect();
                let mut types: Vec<_> = inputs.iter().map(|&input| api.LLVMTypeOf(input)).collect();
                let own_type = api.LLVMFunctionType(api.LLVMTypeOf(old.raw), types.as_mut_ptr(), types.len() as u32, 0);
                let known = api.LLVMGetNamedFunction(self.raw, name.as_ptr());
                let callee =
                    if known.is_null() { api.LLVMAddFunction(self.raw, name.as_ptr(), own_type) } else { known };
                api.LLVMPositionBuilderBefore(builder, old.raw);
                let (count, inputs) = (inputs.len() as u32, inputs.as_mut_ptr());
                let call = api.LLVMBuildCall2(builder, own_type, callee, inputs, count, c"".as_ptr());
                api.LLVMReplaceAllUsesWith(old.raw, call);
                api.LLVMInstructionEraseFromParent(old.raw);
            }
            api.LLVMDisposeBuilder(builder);
        }
    }

    /// Gives the weak declarations that `is_absent` accepts by name the address null, and removes them.
    pub fn remove_weak_declarations(&mut self, is_absent: impl Fn(&[u8]) -> bool) {
        let api = api();
        for global in self.globals().into_iter().filter(|global| global.linkage() == Linkage::ExternalWeak) {
            if is_absent(&global.name()) {
                // SAFETY: `&mut self` proves that the caller holds no handle, and ours are to globals. Only functions
                // and variables can be declared, and this one has no use left when it is deleted.
                unsafe {
                    api.LLVMReplaceAllUsesWith(global.raw(), api.LLVMConstNull(api.LLVMTypeOf(global.raw())));
                    if global.is_code() {
                        api.LLVMDeleteFunction(global.raw())
                    } else {
                        api.LLVMDeleteGlobal(global.raw())
                    }
                }
            }
        }
    }

    /// Gives a module that we wrote ourselves the triple and data layout of this one.
    pub fn share_target(&self, other: &mut Module) {
        // SAFETY: both are live, and the texts are copied.
        unsafe {
            api().LLVMSetDataLayout(other.raw, api().LLVMGetDataLayoutStr(self.raw));
            api().LLVMSetTarget(other.raw, api().LLVMGetTarget(self.raw));
        }
    }

    /// The file that it was compiled from, as the compiler names it.
    pub fn source_name(&self) -> String {
        let mut length = 0;
        // SAFETY: the text is copied at once.
        String::from_utf8_lossy(unsafe { borrow_bytes(api().LLVMGetSourceFileName(self.raw, &mut length), length) })
            .into()
    }
}
