//! A context: the owner of modules on one thread, and the collector of their diagnostics.

use super::bindings::*;
use super::library::{Llvm, api, loaded, take_message};
use super::options::OptionReader;
use super::remark::{self, Remark};
use anyhow::{Result, bail};
use std::cell::RefCell;
use std::ffi::c_void;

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

    /// Fails if `failed` is set or LLVM has reported an error. Passes report errors without returning a failure.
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
