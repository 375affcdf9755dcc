//! The variables on a function's stack.

use super::bindings::LLVMAlloca;
use super::library::api;
use super::value::Value;

impl Value<'_> {
    /// The size of the variable that an instruction makes on the stack, if it makes one of a fixed size.
    pub fn stack_bytes(self) -> Option<u64> {
        let (api, layout) = (api(), self.function()?.layout());
        // SAFETY: the value is a live instruction, and only an `alloca` is asked for its type, which has a size.
        let each = unsafe {
            let is_variable = api.LLVMGetInstructionOpcode(self.raw) == LLVMAlloca;
            is_variable.then(|| api.LLVMABISizeOfType(layout, api.LLVMGetAllocatedType(self.raw)))?
        };
        each.checked_mul(self.operands().next()?.as_integer()?)
    }
}
