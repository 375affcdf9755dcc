//! Builds the functions that tell AMD's back end what code in other parts needs, and the kernels that measure what a
//! function of this part needs. `device/codegen/crossing/` explains their use.

use super::bindings::*;
use super::builder::{InstructionBuilder, function_type};
use super::declare::add_plain_function;
use super::global::{Global, GlobalKind};
use super::kernel::AMDGPU_KERNEL;
use super::library::api;
use std::ptr::null_mut;

impl InstructionBuilder {
    fn void(&self) -> LLVMTypeRef {
        // SAFETY: the context outlives the builder.
        unsafe { api().LLVMVoidTypeInContext(self.context) }
    }

    /// Inserts inline assembly with side effects. `result` is None if it gives no value.
    ///
    /// # Safety
    /// The arguments can be used at the builder's position, and the constraints fit them and the result.
    unsafe fn assembly(
        &self,
        text: &str,
        constraints: impl Iterator<Item = String>,
        arguments: &mut [LLVMValueRef],
        result: Option<LLVMTypeRef>,
    ) -> LLVMValueRef {
        let (api, constraints) = (api(), Vec::from_iter(constraints).join(","));
        // SAFETY: as the caller promises. The texts are copied.
        unsafe {
            let own_type = function_type(result.unwrap_or(self.void()), arguments);
            let (code, constraint_text, dialect) =
                (text.as_ptr().cast(), constraints.as_ptr().cast(), LLVMInlineAsmDialectATT);
            let assembly =
                api.LLVMGetInlineAsm(own_type, code, text.len(), constraint_text, constraints.len(), 1, 0, dialect, 0);
            self.call(own_type, assembly, arguments)
        }
    }

    /// Inserts empty assembly, which takes `arguments` in vector registers and clobbers `registers`.
    ///
    /// # Safety
    /// The arguments can be used at the builder's position.
    unsafe fn clobber(&self, arguments: &mut [LLVMValueRef], registers: &[String]) {
        let inputs = std::iter::repeat_n("v".to_owned(), arguments.len());
        // SAFETY: as the caller promises, and there is one rule for each argument.
        unsafe {
            self.assembly("", inputs.chain(registers.iter().map(|name| format!("~{{{name}}}"))), arguments, None)
        };
    }

    /// Passes nothing, whatever parameters the callee has.
    ///
    /// # Safety
    /// The callee is of the builder's module.
    unsafe fn call_without_arguments(&self, callee: Global) {
        let api = api();
        // SAFETY: any pointer can be called with any type, and only a function is asked for its convention.
        unsafe {
            let call = self.call(function_type(self.void(), &[]), callee.raw(), &mut []);
            if callee.kind() == GlobalKind::Function {
                api.LLVMSetInstructionCallConv(call, api.LLVMGetFunctionCallConv(callee.raw()));
            }
        }
    }
}

impl<'m> Global<'m> {
    /// Gives a declared function a body that does nothing but take these registers, such as `v40`, and this much stack.
    pub fn define_as_user_of(self, registers: &[String], stack_bytes: u64) {
        if self.kind() != GlobalKind::Function || !self.is_declaration() {
            return;
        }
        let api = api();
        // SAFETY: it is a function without a body, and the variable is made in the block that uses it.
        unsafe {
            api.LLVMGlobalClearMetadata(self.raw());
            let builder = InstructionBuilder::at_start(self);
            let bytes = api.LLVMArrayType2(api.LLVMInt8TypeInContext(builder.context), stack_bytes);
            let variable = (stack_bytes > 0).then(|| api.LLVMBuildAlloca(builder.raw, bytes, c"".as_ptr()));
            // In a statement of its own, so that its address takes no register beyond these.
            variable.into_iter().for_each(|variable| builder.clobber(&mut [variable], &[]));
            builder.clobber(&mut [], registers);
            api.LLVMBuildUnreachable(builder.raw);
        }
    }

    /// Gives a declared function a body that does nothing but call another of its module.
    pub fn define_as_caller_of(self, callee: Global<'m>) {
        let api = api();
        // SAFETY: it is a function without a body, of the callee's module.
        unsafe {
            let is_beside = self.raw_module() == callee.raw_module();
            if self.kind() == GlobalKind::Function && self.is_declaration() && is_beside {
                api.LLVMGlobalClearMetadata(self.raw());
                let builder = InstructionBuilder::at_start(self);
                builder.call_without_arguments(callee);
                api.LLVMBuildUnreachable(builder.raw);
            }
        }
    }

    /// Adds a kernel that calls this function without arguments, and takes these registers. It must never be launched.
    ///
    /// It keeps `held` values in scalar registers during the call. They are the operands of the assembly `afterwards`.
    pub fn add_calling_kernel(self, name: &[u8], registers: &[String], held: usize, afterwards: &str) -> Global<'m> {
        let api = api();
        // SAFETY: the new function is in this one's module, and each value has a constraint.
        unsafe {
            let kernel = add_plain_function(self.raw_module(), name);
            api.LLVMSetFunctionCallConv(kernel.raw(), AMDGPU_KERNEL);
            let builder = InstructionBuilder::at_start(kernel);
            builder.clobber(&mut [], registers);
            let word = Some(api.LLVMInt32TypeInContext(builder.context));
            let make = |_| builder.assembly("", std::iter::once("=s".to_owned()), &mut [], word);
            let mut values: Vec<_> = (0..held).map(make).collect();
            builder.call_without_arguments(self);
            builder.assembly(afterwards, std::iter::repeat_n("s".to_owned(), held), &mut values, None);
            api.LLVMBuildRetVoid(builder.raw);
            kernel
        }
    }

    /// Makes a defined function count as a user of a variable of its module, without adding a machine instruction.
    pub fn mention(self, variable: Global<'m>) {
        const NOTHING: &str = "llvm.donothing";
        const TAG: &str = "ExplicitUse";
        let api = api();
        // SAFETY: it is a function with a body, of the variable's module. The bundle is ours, and is freed.
        unsafe {
            let module = self.raw_module();
            if self.instructions().next().is_none() || variable.raw_module() != module {
                return;
            }
            let builder = InstructionBuilder::at_start(self);
            let id = api.LLVMLookupIntrinsicID(NOTHING.as_ptr().cast(), NOTHING.len());
            let callee = api.LLVMGetIntrinsicDeclaration(module, id, null_mut(), 0);
            let mut bundle = api.LLVMCreateOperandBundle(TAG.as_ptr().cast(), TAG.len(), &mut variable.raw(), 1);
            api.LLVMBuildCallWithOperandBundles(
                builder.raw,
                function_type(builder.void(), &[]),
                callee,
                null_mut(),
                0,
                &mut bundle,
                1,
                c"".as_ptr(),
            );
            api.LLVMDisposeOperandBundle(bundle);
        }
    }
}
