//! Changing who calls whom.

use super::{Call, Global, GlobalKind, Module, Value, ValueKind, api};
use std::ffi::CStr;
use std::ptr::null_mut;

impl<'m> Global<'m> {
    /// The calls in a function's body.
    pub fn calls(self) -> impl Iterator<Item = Call<'m>> {
        self.instructions().filter_map(|each| if let ValueKind::Call(call) = each.kind() { Some(call) } else { None })
    }
}

impl Call<'_> {
    /// Whether it names a function of another type than its own, as when the OpenMP runtime passes a number as a pointer.
    pub fn is_mistyped(self) -> bool {
        // SAFETY: a call has a function type, and a global has a value type.
        let differs = |callee: Global| unsafe {
            api().LLVMGetCalledFunctionType(self.0.raw) != api().LLVMGlobalGetValueType(callee.raw())
        };
        self.callee().as_global().is_some_and(differs)
    }

    /// Has a call of an alias name the function behind it.
    pub fn bypass_aliases(self) {
        let (api, mut callee) = (api(), self.callee().raw);
        // SAFETY: only an alias is asked for its target, which has its type. A call's last operand is its callee.
        unsafe {
            while !api.LLVMIsAGlobalAlias(callee).is_null() {
                callee = api.LLVMAliasGetAliasee(callee);
            }
            api.LLVMSetOperand(self.0.raw, api.LLVMGetNumOperands(self.0.raw) as u32 - 1, callee);
        }
    }
}

impl Module<'_> {
    pub fn duplicate(&self) -> Self {
        // SAFETY: the copy is ours, and of the same context.
        unsafe { Module::from_raw(self.context, api().LLVMCloneModule(self.raw)) }
    }

    /// Makes the call graph show each of `callers` calling all `callees`, through a new function `name`.
    /// The calls have no real arguments, so `remove_relay` must follow before code is generated.
    pub fn add_relay(&self, name: &CStr, callers: &[Global], callees: &[Global]) {
        let (api, context) = (api(), self.context.raw);
        // SAFETY: the globals are live.
        let is_own = |global: &Global| unsafe { api.LLVMGetGlobalParent(global.raw()) == self.raw };
        assert!(callers.iter().chain(callees).all(is_own), "a relay stays within its module");
        let is_defined = |global: &&Global| global.kind() == GlobalKind::Function && !global.is_declaration();
        // SAFETY: only defined functions are used, and those have a first instruction. Each call gets arguments of
        // its callee's types. The builder is ours, and is freed.
        unsafe {
            let builder = api.LLVMCreateBuilderInContext(context);
            let call = |callee: Global| {
                let poison = |parameter: Value| api.LLVMGetPoison(api.LLVMTypeOf(parameter.raw));
                let mut arguments: Vec<_> = callee.parameters().map(poison).collect();
                let (own_type, count) = (api.LLVMGlobalGetValueType(callee.raw()), arguments.len() as u32);
                api.LLVMBuildCall2(builder, own_type, callee.raw(), arguments.as_mut_ptr(), count, c"".as_ptr());
            };
            let relay_type = api.LLVMFunctionType(api.LLVMVoidTypeInContext(context), null_mut(), 0, 0);
            let relay = api.LLVMAddFunction(self.raw, name.as_ptr(), relay_type);
            api.LLVMPositionBuilderAtEnd(builder, api.LLVMAppendBasicBlockInContext(context, relay, c"".as_ptr()));
            callees.iter().filter(is_defined).for_each(|&callee| call(callee));
            api.LLVMBuildRetVoid(builder);
            for caller in callers.iter().filter(is_defined) {
                let first = api.LLVMGetFirstInstruction(api.LLVMGetFirstBasicBlock(caller.raw()));
                api.LLVMPositionBuilderBefore(builder, first);
                call(Global(Value::from_raw(relay)));
            }
            api.LLVMDisposeBuilder(builder);
        }
    }

    pub fn remove_relay(&mut self, name: &CStr) {
        // SAFETY: `&mut self` proves that no handle is left. The function is deleted only if nothing else uses it.
        unsafe {
            let relay = api().LLVMGetNamedFunction(self.raw, name.as_ptr());
            if relay.is_null() {
                return;
            }
            for user in Value::from_raw(relay).users().collect::<Vec<_>>() {
                if matches!(user.kind(), ValueKind::Call(_)) && user.users().next().is_none() {
                    api().LLVMInstructionEraseFromParent(user.raw);
                }
            }
            if api().LLVMGetFirstUse(relay).is_null() {
                api().LLVMDeleteFunction(relay);
            }
        }
    }
}
