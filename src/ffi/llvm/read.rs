//! Makes modules: empty ones, and those that are read from bitcode or from IR text.

use super::bindings::*;
use super::context::Context;
use super::library::{api, take_message};
use super::module::Module;
use anyhow::{Result, bail};
use std::ffi::CString;
use std::ptr::null_mut;

impl Context {
    pub fn empty_module(&self, name: &str) -> Result<Module<'_>> {
        let name = CString::new(name)?;
        // SAFETY: the name is copied, and the new module is ours.
        Ok(unsafe { Module::from_raw(self, api().LLVMModuleCreateWithNameInContext(name.as_ptr(), self.raw)) })
    }

    /// Reads a whole module.
    pub fn parse_bitcode(&self, bitcode: &[u8]) -> Result<Module<'_>> {
        let mut module = null_mut();
        // SAFETY: the buffer only borrows `bitcode`, and a parsed module does not refer to it.
        let failed = unsafe {
            let buffer = borrowing_buffer(bitcode);
            let failed = api().LLVMParseBitcodeInContext2(self.raw, buffer, &mut module);
            api().LLVMDisposeMemoryBuffer(buffer);
            failed
        };
        self.check(failed != 0)?;
        // SAFETY: on success the module is ours.
        Ok(unsafe { Module::from_raw(self, module) })
    }

    /// Reads a module's symbols and variables. A function's body is read only if it gets linked.
    pub fn open_bitcode<'c>(&'c self, bitcode: &'c [u8]) -> Result<Module<'c>> {
        let mut module = null_mut();
        // SAFETY: the module takes the buffer, whose bytes outlive it.
        let failed = unsafe { api().LLVMGetBitcodeModuleInContext2(self.raw, borrowing_buffer(bitcode), &mut module) };
        self.check(failed != 0)?;
        // SAFETY: on success the module is ours.
        Ok(unsafe { Module::from_raw(self, module) })
    }

    /// Like `parse_text`, for IR with named values. A context that discards names cannot parse those, so a new context
    /// turns the text into bitcode first.
    pub fn parse_text_with_names(&self, text: &str) -> Result<Module<'_>> {
        self.parse_bitcode(&Context::new(self.llvm()).parse_text(text)?.to_bitcode())
    }

    pub fn parse_text(&self, text: &str) -> Result<Module<'_>> {
        let (mut module, mut message) = (null_mut(), null_mut());
        // SAFETY: the buffer holds a terminated copy of the text, and the parser frees it. The module or the
        // message is then ours.
        unsafe {
            let buffer =
                api().LLVMCreateMemoryBufferWithMemoryRangeCopy(text.as_ptr().cast(), text.len(), c"".as_ptr());
            if api().LLVMParseIRInContext(self.raw, buffer, &mut module, &mut message) != 0 {
                bail!("{}", take_message(message));
            }
            Ok(Module::from_raw(self, module))
        }
    }
}

/// # Safety
/// The buffer must not be read once `bytes` is gone.
unsafe fn borrowing_buffer(bytes: &[u8]) -> LLVMMemoryBufferRef {
    // SAFETY: the range is valid, and no terminator is asked for.
    unsafe { api().LLVMCreateMemoryBufferWithMemoryRange(bytes.as_ptr().cast(), bytes.len(), c"".as_ptr(), 0) }
}
