//! A context: the owner of modules on one thread, and the collector of their diagnostics.

use super::bindings::*;
use super::options::OptionReader;
use super::{Llvm, Module, Remark, api, loaded, remark, take_message};
use anyhow::{Result, bail};
use std::cell::RefCell;
use std::ffi::{CString, c_void};
use std::ptr::null_mut;

enum Diagnostic {
    Error(String),
    Warning(String),
    Remark(Remark),
}

pub struct Context {
    pub(super) raw: LLVMContextRef,
    /// Boxed, because LLVM keeps its address.
    diagnostics: Box<RefCell<Vec<Diagnostic>>>,
    _reader: OptionReader,
}

impl Context {
    pub fn new(llvm: &Llvm) -> Context {
        let _reader = OptionReader::new();
        let diagnostics = Box::<RefCell<Vec<Diagnostic>>>::default();
        // SAFETY: the box is dropped after the context that points to it.
        let raw = unsafe {
            let raw = llvm.api.LLVMContextCreate();
            llvm.api.LLVMContextSetDiagnosticHandler(raw, Some(collect), (&raw const *diagnostics).cast_mut().cast());
            raw
        };
        Context { raw, diagnostics, _reader }
    }

    pub fn llvm(&self) -> &'static Llvm {
        loaded()
    }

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

    /// For IR with named values, which a context that discards names cannot read. Another context reads it first.
    pub fn parse_text_with_names(&self, llvm: &Llvm, text: &str) -> Result<Module<'_>> {
        self.parse_bitcode(&Context::new(llvm).parse_text(text)?.to_bitcode())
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

    /// Saves time and memory where nobody will read the IR.
    pub fn discard_value_names(&self) {
        // SAFETY: the context is live.
        unsafe { api().LLVMContextSetDiscardValueNames(self.raw, 1) };
    }

    pub fn take_warnings_and_remarks(&self) -> (Vec<String>, Vec<Remark>) {
        let (mut warnings, mut remarks) = (Vec::new(), Vec::new());
        for diagnostic in self.diagnostics.take() {
            match diagnostic {
                Diagnostic::Warning(text) => warnings.push(text),
                Diagnostic::Remark(remark) => remarks.push(remark),
                Diagnostic::Error(_) => {}
            }
        }
        (warnings, remarks)
    }

    /// Fails with the errors that LLVM has reported. Passes report errors without returning a failure.
    pub(super) fn check(&self, failed: bool) -> Result<()> {
        let diagnostics = self.diagnostics.borrow();
        let error =
            |diagnostic: &Diagnostic| if let Diagnostic::Error(text) = diagnostic { Some(text.clone()) } else { None };
        let errors: Vec<_> = diagnostics.iter().filter_map(error).collect();
        if failed || !errors.is_empty() {
            bail!("{}", errors.join("\n"));
        }
        Ok(())
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: modules borrow the context, so none is left.
        unsafe { api().LLVMContextDispose(self.raw) };
    }
}

/// # Safety
/// The buffer must not be read once `bytes` is gone.
unsafe fn borrowing_buffer(bytes: &[u8]) -> LLVMMemoryBufferRef {
    // SAFETY: the range is valid, and no terminator is asked for.
    unsafe { api().LLVMCreateMemoryBufferWithMemoryRange(bytes.as_ptr().cast(), bytes.len(), c"".as_ptr(), 0) }
}

unsafe extern "C" fn collect(info: LLVMDiagnosticInfoRef, diagnostics: *mut c_void) {
    // SAFETY: `info` is live during the call, and `diagnostics` is the box given in `Context::new`.
    unsafe {
        let text = || take_message(api().LLVMGetDiagInfoDescription(info));
        let diagnostic = match api().LLVMGetDiagInfoSeverity(info) {
            severity if severity == LLVMDSError => Some(Diagnostic::Error(text())),
            severity if severity == LLVMDSWarning => Some(Diagnostic::Warning(text())),
            _ => remark::read(info).map(Diagnostic::Remark),
        };
        (*diagnostics.cast::<RefCell<Vec<Diagnostic>>>()).borrow_mut().extend(diagnostic);
    }
}
