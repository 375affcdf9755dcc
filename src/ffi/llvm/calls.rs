//! Finds calls, and changes which functions they call and how.

use super::address_space::{GENERIC_MEMORY, STACK_MEMORY};
use super::attribute;
use super::bindings::{LLVMCall, LLVMPointerTypeKind, LLVMVoidTypeKind};
use super::builder::{InstructionBuilder, function_type};
use super::global::{Global, GlobalKind};
use super::library::api;
use super::module::Module;
use super::value::{Call, Value, ValueKind};
use std::ffi::CStr;

impl<'m> Global<'m> {
    /// The calls in a function's body.
    pub fn calls(self) -> impl Iterator<Item = Call<'m>> {
        self.instructions().filter_map(|each| if let ValueKind::Call(call) = each.kind() { Some(call) } else { None })
    }

    /// What each direct call in a function's body names.
    pub fn callees(self) -> impl Iterator<Item = Global<'m>> {
        self.calls().filter_map(|call| call.callee().as_global())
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
            let generic = api.LLVMPointerTypeInContext(api.LLVMGetTypeContext(result), GENERIC_MEMORY);
            let type_of = |argument: Value| api.LLVMTypeOf(argument.raw);
            let is_plain = |(index, argument)| {
                api.LLVMGetTypeKind(type_of(argument)) == LLVMPointerTypeKind
                    && (type_of(argument) == generic
                        || api.LLVMGetPointerAddressSpace(type_of(argument)) == STACK_MEMORY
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
        let api = api();
        let is_own = |global: &Global| global.raw_module() == self.raw;
        assert!(callers.iter().chain(callees).all(is_own), "a relay stays within its module");
        let is_defined = |global: &&Global| global.kind() == GlobalKind::Function && !global.is_declaration();
        let relay = self.declare_function(name.to_bytes());
        // SAFETY: only functions of this module are used. Each call gets arguments of its callee's types.
        unsafe {
            let call = |builder: &InstructionBuilder, callee: Global| {
                let poison = |parameter: Value| api.LLVMGetPoison(api.LLVMTypeOf(parameter.raw));
                let mut arguments: Vec<_> = callee.parameters().map(poison).collect();
                builder.call(callee.value_type(), callee.raw(), &mut arguments);
            };
            let body = InstructionBuilder::at_start(relay);
            callees.iter().filter(is_defined).for_each(|&callee| call(&body, callee));
            api.LLVMBuildRetVoid(body.raw);
            callers.iter().filter(is_defined).for_each(|&caller| call(&InstructionBuilder::at_start(caller), relay));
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
