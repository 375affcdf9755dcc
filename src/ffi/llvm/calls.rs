//! Finds calls, and changes which functions they call and how.

use super::attribute;
use super::bindings::{LLVMCall, LLVMPointerTypeKind, LLVMVoidTypeKind};
use super::builder::{InstructionBuilder, function_type};
use super::global::{Global, GlobalKind};
use super::library::api;
use super::module::Module;
use super::value::{Call, Value, ValueKind};
use std::ffi::CStr;

/// The address space of a GPU thread's stack.
const STACK_SPACE: u32 = 5;

impl<'m> Global<'m> {
    /// The calls in a function's body.
    pub fn calls(self) -> impl Iterator<Item = Call<'m>> {
        self.instructions().filter_map(|each| if let ValueKind::Call(call) = each.kind() { Some(call) } else { None })
    }
}

impl Call<'_> {
    /// Whether the call's type differs from that of the function it names, as when the OpenMP runtime passes a number
    /// as a pointer.
    pub fn is_mistyped(self) -> bool {
        // SAFETY: a call has a function type.
        let differs = |callee: Global| unsafe { api().LLVMGetCalledFunctionType(self.0.raw) } != callee.value_type();
        self.callee().as_global().is_some_and(differs)
    }

    /// If the callee is an alias, calls the function behind it instead.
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

impl<'m> Call<'m> {
    /// Inserts a copy of this call with its stack addresses cast to generic ones, and returns the old call for the
    /// caller to erase. Does nothing unless the call returns nothing, passes only generic and stack addresses, and has
    /// at least one of the latter.
    pub fn repeat_with_generic_addresses(self) -> Option<Value<'m>> {
        let (api, raw, name) = (api(), self.0.raw, c"".as_ptr());
        // SAFETY: the value is a call, and only pointers are asked for their address space. The new call has the type
        // of its arguments.
        unsafe {
            let (result, callee) = (api.LLVMTypeOf(raw), self.callee().raw);
            let generic = api.LLVMPointerTypeInContext(api.LLVMGetTypeContext(result), 0);
            let type_of = |argument: Value| api.LLVMTypeOf(argument.raw);
            let is_plain = |(index, argument)| {
                api.LLVMGetTypeKind(type_of(argument)) == LLVMPointerTypeKind
                    && (type_of(argument) == generic
                        || api.LLVMGetPointerAddressSpace(type_of(argument)) == STACK_SPACE
                            && !self.passes_struct(index))
            };
            if api.LLVMGetInstructionOpcode(raw) != LLVMCall
                || api.LLVMGetTypeKind(result) != LLVMVoidTypeKind
                || !(1..).zip(self.arguments()).all(is_plain)
                || self.arguments().all(|argument| type_of(argument) == generic)
            {
                return None;
            }
            let builder = InstructionBuilder::before(self.0);
            let cast = |argument: Value| api.LLVMBuildAddrSpaceCast(builder.raw, argument.raw, generic, name);
            let mut arguments: Vec<_> = self.arguments().map(cast).collect();
            let call = builder.call(function_type(result, &arguments), callee, &mut arguments);
            api.LLVMSetInstructionCallConv(call, api.LLVMGetInstructionCallConv(raw));
        }
        Some(self.0)
    }

    /// Whether an argument, counted from 1, is the address of a struct that is passed or returned through memory.
    fn passes_struct(self, index: u32) -> bool {
        ["sret", "byref", "byval"].into_iter().filter_map(attribute::kind_named).any(|kind| self.has_at(index, kind))
    }
}

impl Module<'_> {
    /// Adds a function `name` that calls all `callees`, and calls it from each of `callers`. This changes what passes
    /// see in the call graph. The arguments are poison, so `remove_relay` must follow before code is generated.
    pub fn add_relay(&self, name: &CStr, callers: &[Global], callees: &[Global]) {
        let (api, context) = (api(), self.context.raw);
        let is_own = |global: &Global| global.raw_module() == self.raw;
        assert!(callers.iter().chain(callees).all(is_own), "a relay stays within its module");
        let is_defined = |global: &&Global| global.kind() == GlobalKind::Function && !global.is_declaration();
        // SAFETY: only defined functions are used, and those have a first instruction. Each call gets arguments of
        // its callee's types.
        unsafe {
            let builder = InstructionBuilder::new(context);
            let call = |callee: Global| {
                let poison = |parameter: Value| api.LLVMGetPoison(api.LLVMTypeOf(parameter.raw));
                let mut arguments: Vec<_> = callee.parameters().map(poison).collect();
                builder.call(callee.value_type(), callee.raw(), &mut arguments);
            };
            let relay_type = function_type(api.LLVMVoidTypeInContext(context), &[]);
            let relay = api.LLVMAddFunction(self.raw, name.as_ptr(), relay_type);
            api.LLVMPositionBuilderAtEnd(builder.raw, api.LLVMAppendBasicBlockInContext(context, relay, c"".as_ptr()));
            callees.iter().filter(is_defined).for_each(|&callee| call(callee));
            api.LLVMBuildRetVoid(builder.raw);
            for caller in callers.iter().filter(is_defined) {
                let first = api.LLVMGetFirstInstruction(api.LLVMGetFirstBasicBlock(caller.raw()));
                api.LLVMPositionBuilderBefore(builder.raw, first);
                call(Global::from_raw(relay));
            }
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
