//! A module: finding its globals, and linking, verifying and writing it.

use super::bindings::*;
use super::context::Context;
use super::global::{Global, GlobalKind};
use super::library::{api, borrow_bytes, list, take_buffer, take_message};
use anyhow::{Result, bail};
use std::ffi::{CStr, CString};
use std::mem::ManuallyDrop;
use std::ptr::null_mut;

pub struct Module<'c> {
    pub(super) raw: LLVMModuleRef,
    pub(super) context: &'c Context,
}

impl<'c> Module<'c> {
    /// # Safety
    /// `raw` is a module of `context` that nothing else owns.
    pub(super) unsafe fn from_raw(context: &'c Context, raw: LLVMModuleRef) -> Self {
        Module { raw, context }
    }

    pub fn duplicate(&self) -> Self {
        // SAFETY: the copy is ours, and of the same context.
        unsafe { Module::from_raw(self.context, api().LLVMCloneModule(self.raw)) }
    }

    /// All functions, variables and aliases, except those named `llvm.*`. The order is the same each time the bitcode
    /// is read.
    pub fn globals(&self) -> Vec<Global<'_>> {
        self.all_globals().filter(|global| !global.name_starts_with("llvm.")).collect()
    }

    /// The intrinsics that it declares, and its special variables such as `llvm.used`.
    pub fn reserved_globals(&self) -> impl Iterator<Item = Global<'_>> {
        self.all_globals().filter(|global| global.name_starts_with("llvm."))
    }

    /// The function or variable of that name.
    pub fn named(&self, name: &(impl AsRef<[u8]> + ?Sized)) -> Option<Global<'_>> {
        let name = CString::new(name.as_ref()).ok()?;
        // SAFETY: the name is only read, and what is found lives as long as the module is borrowed.
        unsafe {
            let found = [
                api().LLVMGetNamedFunction(self.raw, name.as_ptr()),
                api().LLVMGetNamedGlobal(self.raw, name.as_ptr()),
            ];
            found.into_iter().find(|raw| !raw.is_null()).map(|raw| Global::from_raw(raw))
        }
    }

    /// All variables, including those named `llvm.*`.
    pub fn variables(&self) -> impl Iterator<Item = Global<'_>> {
        self.all_globals().filter(|global| global.kind() == GlobalKind::Variable)
    }

    fn all_globals(&self) -> impl Iterator<Item = Global<'_>> {
        let (api, raw) = (api(), self.raw);
        // SAFETY: these lists hold globals of this module.
        unsafe {
            list(api.LLVMGetFirstFunction(raw), |each| api.LLVMGetNextFunction(each))
                .chain(list(api.LLVMGetFirstGlobal(raw), |each| api.LLVMGetNextGlobal(each)))
                .chain(list(api.LLVMGetFirstGlobalAlias(raw), |each| api.LLVMGetNextGlobalAlias(each)))
                .chain(list(api.LLVMGetFirstGlobalIFunc(raw), |each| api.LLVMGetNextGlobalIFunc(each)))
                .map(|each| Global::from_raw(each))
        }
    }

    pub fn defined_functions(&self) -> impl Iterator<Item = Global<'_>> {
        self.globals().into_iter().filter(|global| global.kind() == GlobalKind::Function && !global.is_declaration())
    }

    pub(super) fn variable(&self, name: &CStr) -> Option<Global<'_>> {
        // SAFETY: the result is null or a variable of this module.
        unsafe {
            let raw = api().LLVMGetNamedGlobal(self.raw, name.as_ptr());
            (!raw.is_null()).then(|| Global::from_raw(raw))
        }
    }

    /// The contents of the byte arrays in a section.
    pub fn section_contents(&self, section: &str) -> Vec<&[u8]> {
        let in_section = self.variables().filter(|variable| *variable.section() == *section.as_bytes());
        in_section.filter_map(|variable| variable.value().operands().next()?.as_bytes()).collect()
    }

    pub fn triple(&self) -> String {
        // SAFETY: the text is NUL-terminated, and is copied at once.
        unsafe { CStr::from_ptr(api().LLVMGetTarget(self.raw)).to_string_lossy().into_owned() }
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

    pub fn assembly(&self) -> Box<[u8]> {
        let mut length = 0;
        // SAFETY: the text is copied at once.
        unsafe { borrow_bytes(api().LLVMGetModuleInlineAsm(self.raw, &mut length), length).into() }
    }

    /// Moves in `source`'s external definitions and lists, and the local definitions that those refer to.
    pub fn link(&mut self, source: Module<'c>) -> Result<()> {
        assert_eq!(self.context.raw, source.context.raw, "only modules of one context can be linked");
        // SAFETY: linking frees the source, so its destructor must not run.
        let failed = unsafe { api().LLVMLinkModules2(self.raw, ManuallyDrop::new(source).raw) };
        self.context.check(failed != 0)
    }

    pub fn verify(&self) -> Result<()> {
        let mut message = null_mut();
        // SAFETY: the module is live, and the message is ours.
        let (failed, message) =
            unsafe { (api().LLVMVerifyModule(self.raw, LLVMReturnStatusAction, &mut message), take_message(message)) };
        if failed != 0 {
            bail!("invalid IR: {message}");
        }
        Ok(())
    }

    pub fn to_bitcode(&self) -> Vec<u8> {
        // SAFETY: the module is live, and the buffer is ours.
        unsafe { take_buffer(api().LLVMWriteBitcodeToMemoryBuffer(self.raw)) }
    }
}

impl Drop for Module<'_> {
    fn drop(&mut self) {
        // SAFETY: we own the module, and values borrow it, so none is left.
        unsafe { api().LLVMDisposeModule(self.raw) };
    }
}
