//! Read-only views of instructions and constants.
#![allow(non_upper_case_globals)]

use super::bindings::*;
use super::library::{api, borrow_bytes, list, take_message};
use std::marker::PhantomData;

/// Any value of a module that lives for `'m`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Value<'m> {
    pub(super) raw: LLVMValueRef,
    module: PhantomData<&'m ()>,
}

/// The kinds of value that matter when following an address from use to use.
pub enum ValueKind<'m> {
    Call(Call<'m>),
    /// A plain load: neither volatile nor atomic.
    Load,
    /// An offset, cast or choice of addresses, as an instruction or a constant expression.
    DerivedAddress,
    Return,
    /// Any other constant, globals included.
    Constant,
    Other,
}

#[derive(Clone, Copy)]
pub struct Call<'m>(pub(super) Value<'m>);

impl<'m> Value<'m> {
    /// # Safety
    /// `raw` is a value that lives for `'m`.
    pub(super) unsafe fn from_raw(raw: LLVMValueRef) -> Self {
        Value { raw, module: PhantomData }
    }

    pub(super) fn raw_context(self) -> LLVMContextRef {
        // SAFETY: the value is live, and so is its type.
        unsafe { api().LLVMGetTypeContext(api().LLVMTypeOf(self.raw)) }
    }

    pub fn kind(self) -> ValueKind<'m> {
        let (api, raw) = (api(), self.raw);
        // SAFETY: the value is live, and each query follows the test of its class.
        unsafe {
            if !api.LLVMIsAInstruction(raw).is_null() {
                match api.LLVMGetInstructionOpcode(raw) {
                    LLVMCall | LLVMInvoke | LLVMCallBr => ValueKind::Call(Call(self)),
                    LLVMLoad
                        if api.LLVMGetVolatile(raw) == 0 && api.LLVMGetOrdering(raw) == LLVMAtomicOrderingNotAtomic =>
                    {
                        ValueKind::Load
                    }
                    LLVMGetElementPtr | LLVMAddrSpaceCast | LLVMPHI | LLVMSelect => ValueKind::DerivedAddress,
                    LLVMRet => ValueKind::Return,
                    _ => ValueKind::Other,
                }
            } else if !api.LLVMIsAConstantExpr(raw).is_null()
                && matches!(api.LLVMGetConstOpcode(raw), LLVMGetElementPtr | LLVMAddrSpaceCast)
            {
                ValueKind::DerivedAddress
            } else if self.is_constant() {
                ValueKind::Constant
            } else {
                ValueKind::Other
            }
        }
    }

    /// The value in LLVM's assembly language. Slow, since it walks the whole module.
    pub fn to_text(self) -> String {
        // SAFETY: the value is live, and the text is ours.
        unsafe { take_message(api().LLVMPrintValueToString(self.raw)) }
    }

    /// Its type in LLVM's language.
    pub fn type_text(self) -> String {
        // SAFETY: the value is live, and the text is ours.
        unsafe { take_message(api().LLVMPrintTypeToString(api().LLVMTypeOf(self.raw))) }
    }

    /// The width of its type. None unless that is an integer.
    pub fn integer_bits(self) -> Option<u32> {
        // SAFETY: the value is live, and only an integer type is asked for its width.
        unsafe {
            let own = api().LLVMTypeOf(self.raw);
            (api().LLVMGetTypeKind(own) == LLVMIntegerTypeKind).then(|| api().LLVMGetIntTypeWidth(own))
        }
    }

    /// Whether it is a floating-point number of more than 64 bits.
    pub fn is_wider_than_double(self) -> bool {
        // SAFETY: the value is live.
        let kind = unsafe { api().LLVMGetTypeKind(api().LLVMTypeOf(self.raw)) };
        matches!(kind, LLVMX86_FP80TypeKind | LLVMFP128TypeKind | LLVMPPC_FP128TypeKind)
    }

    pub fn is_constant(self) -> bool {
        // SAFETY: the value is live.
        unsafe { api().LLVMIsConstant(self.raw) != 0 }
    }

    /// A variable's operand is its initializer, and an alias's is its target. A call's last operand is its callee.
    pub fn operands(self) -> impl Iterator<Item = Value<'m>> {
        // SAFETY: only a user is asked for operands, which live as long as it does.
        unsafe {
            let count = if api().LLVMIsAUser(self.raw).is_null() { 0 } else { api().LLVMGetNumOperands(self.raw) };
            let operands = (0..count as u32).map(move |index| api().LLVMGetOperand(self.raw, index));
            operands.filter(|raw| !raw.is_null()).map(|raw| Value::from_raw(raw))
        }
    }

    pub fn users(self) -> impl Iterator<Item = Value<'m>> {
        // SAFETY: uses and users belong to the same live context.
        unsafe {
            list(api().LLVMGetFirstUse(self.raw), |each| api().LLVMGetNextUse(each))
                .map(|each| Value::from_raw(api().LLVMGetUser(each)))
        }
    }

    pub fn as_integer(self) -> Option<u64> {
        // SAFETY: the value is live, and is read only if it is an integer.
        unsafe { (!api().LLVMIsAConstantInt(self.raw).is_null()).then(|| api().LLVMConstIntGetZExtValue(self.raw)) }
    }

    /// The contents of a constant array of bytes.
    pub fn as_bytes(self) -> Option<&'m [u8]> {
        let mut length = 0;
        // SAFETY: only a byte array is read, and constants never change.
        unsafe {
            (!api().LLVMIsAConstantDataArray(self.raw).is_null() && api().LLVMIsConstantString(self.raw) != 0)
                .then(|| borrow_bytes(api().LLVMGetAsString(self.raw, &mut length), length))
        }
    }

    pub fn as_inline_assembly(self) -> Option<&'m [u8]> {
        let mut length = 0;
        // SAFETY: only inline assembly is read, and its text never changes.
        unsafe {
            (!api().LLVMIsAInlineAsm(self.raw).is_null())
                .then(|| borrow_bytes(api().LLVMGetInlineAsmAsmString(self.raw, &mut length), length))
        }
    }

    /// Whether the value is a struct of a type with this name, or a numbered copy of that type.
    pub fn is_struct_named(self, name: &str) -> bool {
        // SAFETY: only a struct type is asked for its name, which is null or NUL-terminated.
        unsafe {
            let value_type = api().LLVMTypeOf(self.raw);
            if api().LLVMGetTypeKind(value_type) != LLVMStructTypeKind {
                return false;
            }
            let own = api().LLVMGetStructName(value_type);
            let suffix =
                (!own.is_null()).then(|| std::ffi::CStr::from_ptr(own).to_bytes().strip_prefix(name.as_bytes()));
            matches!(suffix, Some(Some([] | [b'.', ..])))
        }
    }
}

impl<'m> Call<'m> {
    pub fn callee(self) -> Value<'m> {
        // SAFETY: the value is a call.
        unsafe { Value::from_raw(api().LLVMGetCalledValue(self.0.raw)) }
    }

    pub fn arguments(self) -> impl Iterator<Item = Value<'m>> {
        // SAFETY: the value is a call.
        self.0.operands().take(unsafe { api().LLVMGetNumArgOperands(self.0.raw) } as usize)
    }

    /// The operands that are neither arguments nor the callee: those of bundles, and labels to go on at.
    pub fn other_operands(self) -> impl Iterator<Item = Value<'m>> {
        // SAFETY: the value is a call, whose arguments come first and whose callee comes last.
        unsafe {
            let indices = api().LLVMGetNumArgOperands(self.0.raw)..api().LLVMGetNumOperands(self.0.raw) as u32 - 1;
            indices.map(move |index| Value::from_raw(api().LLVMGetOperand(self.0.raw, index)))
        }
    }

    /// How many of the arguments come before any `...`.
    pub fn fixed_argument_count(self) -> usize {
        // SAFETY: the value is a call, so it has a function type.
        unsafe { api().LLVMCountParamTypes(api().LLVMGetCalledFunctionType(self.0.raw)) as usize }
    }
}
