//! LLVM's instruction builder, as a handle that frees itself.

use super::bindings::*;
use super::global::Global;
use super::library::api;
use super::value::Value;

pub(super) struct InstructionBuilder {
    pub raw: LLVMBuilderRef,
    pub context: LLVMContextRef,
}

impl InstructionBuilder {
    /// A builder that has no position yet.
    ///
    /// # Safety
    /// The context outlives the builder.
    pub unsafe fn new(context: LLVMContextRef) -> InstructionBuilder {
        // SAFETY: as the caller promises.
        InstructionBuilder { raw: unsafe { api().LLVMCreateBuilderInContext(context) }, context }
    }

    /// # Safety
    /// `instruction` is an instruction, and its context outlives the builder.
    pub unsafe fn before(instruction: Value) -> InstructionBuilder {
        // SAFETY: as the caller promises.
        unsafe {
            let builder = InstructionBuilder::new(instruction.raw_context());
            api().LLVMPositionBuilderBefore(builder.raw, instruction.raw);
            builder
        }
    }

    /// Inserts before the function's first instruction, or into a new block if it has no body.
    ///
    /// # Safety
    /// `function` is a function, and its context outlives the builder.
    pub unsafe fn at_start(function: Global) -> InstructionBuilder {
        // SAFETY: as the caller promises.
        unsafe {
            if let Some(first) = function.instructions().next() {
                return InstructionBuilder::before(first);
            }
            let builder = InstructionBuilder::new(function.raw_context());
            let entry = api().LLVMAppendBasicBlockInContext(builder.context, function.raw(), c"".as_ptr());
            api().LLVMPositionBuilderAtEnd(builder.raw, entry);
            builder
        }
    }

    /// # Safety
    /// The builder has a position at which `callee` and the arguments can be used, and they fit `callee_type`.
    pub unsafe fn call(
        &self,
        callee_type: LLVMTypeRef,
        callee: LLVMValueRef,
        arguments: &mut [LLVMValueRef],
    ) -> LLVMValueRef {
        let count = arguments.len() as u32;
        // SAFETY: as the caller promises.
        unsafe { api().LLVMBuildCall2(self.raw, callee_type, callee, arguments.as_mut_ptr(), count, c"".as_ptr()) }
    }
}

impl Drop for InstructionBuilder {
    fn drop(&mut self) {
        // SAFETY: we own the builder.
        unsafe { api().LLVMDisposeBuilder(self.raw) };
    }
}

/// The type of a function that takes these arguments.
///
/// # Safety
/// The type and the arguments are live, and of one context.
pub(super) unsafe fn function_type(result: LLVMTypeRef, arguments: &[LLVMValueRef]) -> LLVMTypeRef {
    // SAFETY: as the caller promises.
    unsafe {
        let mut types: Vec<_> = arguments.iter().map(|&argument| api().LLVMTypeOf(argument)).collect();
        api().LLVMFunctionType(result, types.as_mut_ptr(), types.len() as u32, 0)
    }
}
