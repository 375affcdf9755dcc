//! Small functions and variables that tell AMD's back end about code in other modules, or ask it about this one's.

use super::bindings::*;
use super::global::AMDGPU_KERNEL;
use super::{Global, GlobalKind, Module, Value, api};
use std::ffi::CStr;
use std::ptr::null_mut;

const ABSOLUTE: &str = "absolute_symbol";
const SHARED_MEMORY: u32 = 3;

/// Frees itself.
struct InstructionBuilder {
    raw: LLVMBuilderRef,
    context: LLVMContextRef,
}

impl InstructionBuilder {
    /// # Safety
    /// `function` is a function. The builder appends to a new block of it, or inserts before its first instruction.
    unsafe fn at_start(function: Global) -> InstructionBuilder {
        let api = api();
        // SAFETY: as the caller promises.
        unsafe {
            let context = api.LLVMGetModuleContext(api.LLVMGetGlobalParent(function.raw()));
            let raw = api.LLVMCreateBuilderInContext(context);
            match function.instructions().next() {
                Some(first) => api.LLVMPositionBuilderBefore(raw, first.raw),
                None => api.LLVMPositionBuilderAtEnd(
                    raw,
                    api.LLVMAppendBasicBlockInContext(context, function.raw(), c"".as_ptr()),
                ),
            }
            InstructionBuilder { raw, context }
        }
    }

    /// # Safety
    /// The arguments are values that the builder's place can use.
    unsafe fn call_type(&self, arguments: &[LLVMValueRef]) -> LLVMTypeRef {
        // SAFETY: as the caller promises.
        unsafe {
            let mut types: Vec<_> = arguments.iter().map(|&argument| api().LLVMTypeOf(argument)).collect();
            api().LLVMFunctionType(api().LLVMVoidTypeInContext(self.context), types.as_mut_ptr(), types.len() as u32, 0)
        }
    }

    /// Assembly with side effects. `rules` are its constraints, and `result` is none for a statement.
    ///
    /// # Safety
    /// As for `call_type`, and the rules fit the arguments and the result.
    unsafe fn assembly(
        &self,
        text: &str,
        rules: impl Iterator<Item = String>,
        arguments: &mut [LLVMValueRef],
        result: Option<LLVMTypeRef>,
    ) -> LLVMValueRef {
        let (api, rules) = (api(), Vec::from_iter(rules).join(","));
        // SAFETY: as the caller promises. The texts are copied.
        unsafe {
            let own_type = result.map_or(self.call_type(arguments), |it| api.LLVMFunctionType(it, null_mut(), 0, 0));
            let (code, rule_text, dialect) = (text.as_ptr().cast(), rules.as_ptr().cast(), LLVMInlineAsmDialectATT);
            let assembly = api.LLVMGetInlineAsm(own_type, code, text.len(), rule_text, rules.len(), 1, 0, dialect, 0);
            api.LLVMBuildCall2(
                self.raw,
                own_type,
                assembly,
                arguments.as_mut_ptr(),
                arguments.len() as u32,
                c"".as_ptr(),
            )
        }
    }

    /// Assembly without instructions, which takes `arguments` in vector registers and clobbers `registers`.
    ///
    /// # Safety
    /// As for `call_type`.
    unsafe fn clobber(&self, arguments: &mut [LLVMValueRef], registers: &[String]) {
        let inputs = std::iter::repeat_n("v".to_owned(), arguments.len());
        // SAFETY: as the caller promises, and there is one rule for each argument.
        unsafe {
            self.assembly("", inputs.chain(registers.iter().map(|name| format!("~{{{name}}}"))), arguments, None)
        };
    }

    /// A call without arguments, whatever the callee takes.
    ///
    /// # Safety
    /// The callee is of the builder's module.
    unsafe fn call(&self, callee: Global) {
        let api = api();
        // SAFETY: any pointer can be called with any type, and only a function is asked for its convention.
        unsafe {
            let call = api.LLVMBuildCall2(self.raw, self.call_type(&[]), callee.raw(), null_mut(), 0, c"".as_ptr());
            if callee.kind() == GlobalKind::Function {
                api.LLVMSetInstructionCallConv(call, api.LLVMGetFunctionCallConv(callee.raw()));
            }
        }
    }
}

impl Drop for InstructionBuilder {
    fn drop(&mut self) {
        // SAFETY: we own the builder.
        unsafe { api().LLVMDisposeBuilder(self.raw) };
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
            let is_beside = api.LLVMGetGlobalParent(self.raw()) == api.LLVMGetGlobalParent(callee.raw());
            if self.kind() == GlobalKind::Function && self.is_declaration() && is_beside {
                api.LLVMGlobalClearMetadata(self.raw());
                let builder = InstructionBuilder::at_start(self);
                builder.call(callee);
                api.LLVMBuildUnreachable(builder.raw);
            }
        }
    }

    /// Adds a kernel that calls this function without arguments, and takes these registers. It must never be launched.
    ///
    /// It keeps `held` values in scalar registers during the call. They are the operands of the assembly `afterwards`.
    pub fn add_calling_kernel(self, name: &[u8], registers: &[String], held: usize, afterwards: &str) -> Global<'m> {
        let api = api();
        // SAFETY: the new function is in this one's module, and each value has a rule.
        unsafe {
            let kernel = add_plain_function(api.LLVMGetGlobalParent(self.raw()), name);
            api.LLVMSetFunctionCallConv(kernel.raw(), AMDGPU_KERNEL);
            let builder = InstructionBuilder::at_start(kernel);
            builder.clobber(&mut [], registers);
            let word = Some(api.LLVMInt32TypeInContext(builder.context));
            let make = |_| builder.assembly("", std::iter::once("=s".to_owned()), &mut [], word);
            let mut values: Vec<_> = (0..held).map(make).collect();
            builder.call(self);
            builder.assembly(afterwards, std::iter::repeat_n("s".to_owned(), held), &mut values, None);
            api.LLVMBuildRetVoid(builder.raw);
            kernel
        }
    }

    /// Has a defined function mention a variable of its module, at no cost in instructions.
    pub fn mention(self, variable: Global<'m>) {
        const NOTHING: &str = "llvm.donothing";
        const TAG: &str = "ExplicitUse";
        let api = api();
        // SAFETY: it is a function with a body, of the variable's module. The bundle is ours, and is freed.
        unsafe {
            let module = api.LLVMGetGlobalParent(self.raw());
            if self.instructions().next().is_none() || api.LLVMGetGlobalParent(variable.raw()) != module {
                return;
            }
            let builder = InstructionBuilder::at_start(self);
            let id = api.LLVMLookupIntrinsicID(NOTHING.as_ptr().cast(), NOTHING.len());
            let callee = api.LLVMGetIntrinsicDeclaration(module, id, null_mut(), 0);
            let mut bundle = api.LLVMCreateOperandBundle(TAG.as_ptr().cast(), TAG.len(), &mut variable.raw(), 1);
            api.LLVMBuildCallWithOperandBundles(
                builder.raw,
                builder.call_type(&[]),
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

    /// Makes a variable one that passes can assume nothing about, and that the layout of shared memory passes over.
    pub fn make_opaque(self) {
        if self.kind() == GlobalKind::Variable {
            // SAFETY: it is a variable, and gets a value of its own type.
            unsafe {
                api().LLVMSetInitializer(self.raw(), api().LLVMConstNull(api().LLVMGlobalGetValueType(self.raw())));
                api().LLVMSetExternallyInitialized(self.raw(), 1);
            }
        }
    }

    /// The address of a variable in shared memory, once it has one.
    pub fn fixed_address(self) -> Option<u64> {
        self.attachment(ABSOLUTE)?.operand(0)?.as_integer()
    }

    /// Does nothing to all but variables.
    pub fn set_fixed_address(self, address: u64) {
        let api = api();
        if self.kind() == GlobalKind::Variable {
            // SAFETY: it is a variable, and the node is of its context.
            unsafe {
                let context = api.LLVMGetModuleContext(api.LLVMGetGlobalParent(self.raw()));
                let number =
                    |value| api.LLVMValueAsMetadata(api.LLVMConstInt(api.LLVMInt32TypeInContext(context), value, 0));
                let range = api.LLVMMDNodeInContext2(context, [number(address), number(address + 1)].as_mut_ptr(), 2);
                let kind = api.LLVMGetMDKindIDInContext(context, ABSOLUTE.as_ptr().cast(), ABSOLUTE.len() as u32);
                api.LLVMGlobalSetMetadata(self.raw(), kind, range);
            }
        }
    }
}

impl Module<'_> {
    /// Declares a function without parameters or result. LLVM numbers a name that is taken.
    pub fn declare_function(&self, name: &[u8]) -> Global<'_> {
        // SAFETY: the module is live.
        unsafe { add_plain_function(self.raw, name) }
    }

    pub fn declare_shared_memory(&self, name: &CStr, bytes: u64) -> Global<'_> {
        let api = api();
        // SAFETY: the type is of the module's context.
        unsafe {
            let array = api.LLVMArrayType2(api.LLVMInt8TypeInContext(self.context.raw), bytes);
            Global(Value::from_raw(api.LLVMAddGlobalInAddressSpace(self.raw, array, name.as_ptr(), SHARED_MEMORY)))
        }
    }
}

/// # Safety
/// The module lives for `'m`.
unsafe fn add_plain_function<'m>(module: LLVMModuleRef, name: &[u8]) -> Global<'m> {
    let api = api();
    // SAFETY: as the caller promises.
    let function = unsafe {
        let own_type =
            api.LLVMFunctionType(api.LLVMVoidTypeInContext(api.LLVMGetModuleContext(module)), null_mut(), 0, 0);
        Global(Value::from_raw(api.LLVMAddFunction(module, c"".as_ptr(), own_type)))
    };
    function.set_name(name);
    function
}
