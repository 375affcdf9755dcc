//! Variables that are written as an address and read as a floating-point number.

use super::bindings::*;
use super::{Value, ValueKind, api};

impl Value<'_> {
    /// If this loads a `float` or `double` from a pointer variable on the stack, has its users take the same bits from
    /// a load of an integer. Returns whether it was one.
    pub fn load_as_integer(self) -> bool {
        let (api, raw) = (api(), self.raw);
        if !matches!(self.kind(), ValueKind::Load) {
            return false;
        }
        // SAFETY: the value is a load, and only an `alloca` is asked for its type. The new instructions come before the
        // load and give a value of its type. The builder is ours, and is freed.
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
            let context = api.LLVMGetTypeContext(own_type);
            let builder = api.LLVMCreateBuilderInContext(context);
            api.LLVMPositionBuilderBefore(builder, raw);
            let integer = api.LLVMBuildLoad2(builder, api.LLVMIntTypeInContext(context, bits), place, c"".as_ptr());
            api.LLVMSetAlignment(integer, api.LLVMGetAlignment(raw));
            api.LLVMReplaceAllUsesWith(raw, api.LLVMBuildBitCast(builder, integer, own_type, c"".as_ptr()));
            api.LLVMDisposeBuilder(builder);
        }
        true
    }
}
