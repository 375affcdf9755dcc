//! A target machine: runs passes over a module and generates its code.

use super::bindings::*;
use super::context::Context;
use super::library::{Llvm, api, loaded, take_buffer, take_message};
use super::module::Module;
use super::options::OptionReader;
use super::remark;
use anyhow::{Result, bail, ensure};
use std::ffi::{CStr, CString};
use std::ptr::null_mut;

/// The tools of a compiler that has no libLLVM. They optimize and generate code in place of the loaded library, which
/// must be of the same release.
pub trait OtherLlvm {
    /// The optimized bitcode. None if the loaded library should run these passes.
    fn optimize(&self, module: &Module, passes: &str) -> Result<Option<Vec<u8>>>;
    fn generate(&self, module: Module, file_type: FileType) -> Result<Vec<u8>>;
}

pub struct TargetMachine<'o> {
    /// Null if the loaded library lacks the back end. `other` is then set.
    raw: LLVMTargetMachineRef,
    /// The tools that do this machine's work, and the data layout of their modules.
    other: Option<(&'o dyn OtherLlvm, CString)>,
    triple: CString,
    level: u8,
    _reader: OptionReader,
}

#[derive(Clone, Copy)]
pub enum FileType {
    Assembly,
    Object,
}

/// The code models that a back end must be told of.
pub enum CodeModel {
    Medium,
    Large,
}

impl CodeModel {
    /// `value` is that of the module flag "Code Model".
    pub fn of_flag(value: u32) -> Option<CodeModel> {
        match value {
            3 => Some(CodeModel::Medium),
            4 => Some(CodeModel::Large),
            _ => None,
        }
    }
}

impl Llvm {
    pub fn has_back_end(&self, triple: &str) -> bool {
        TargetMachine::new(self, triple, "", "", 0, None).is_ok()
    }
}

impl<'o> TargetMachine<'o> {
    /// A machine for position-independent code, at an optimization level from 0 to 3. `code_model` is the value of the
    /// module flag `Code Model`.
    pub fn new(
        llvm: &Llvm,
        triple: &str,
        processor: &str,
        features: &str,
        level: u8,
        code_model: Option<u32>,
    ) -> Result<Self> {
        let (triple, processor, features) = (CString::new(triple)?, CString::new(processor)?, CString::new(features)?);
        let code_level = match level {
            0 => LLVMCodeGenLevelNone,
            1 => LLVMCodeGenLevelLess,
            2 => LLVMCodeGenLevelDefault,
            _ => LLVMCodeGenLevelAggressive,
        };
        let code_model = match code_model.and_then(CodeModel::of_flag) {
            Some(CodeModel::Medium) => LLVMCodeModelMedium,
            Some(CodeModel::Large) => LLVMCodeModelLarge,
            None => LLVMCodeModelDefault,
        };
        let _reader = OptionReader::new();
        let (mut target, mut message) = (null_mut(), null_mut());
        // SAFETY: the strings are copied. The message, or else the machine, is ours.
        let raw = unsafe {
            if llvm.api.LLVMGetTargetFromTriple(triple.as_ptr(), &mut target, &mut message) != 0 {
                bail!("this libLLVM cannot generate code for the target: {}", take_message(message));
            }
            let (triple, processor, features) = (triple.as_ptr(), processor.as_ptr(), features.as_ptr());
            llvm.api.LLVMCreateTargetMachine(target, triple, processor, features, code_level, LLVMRelocPIC, code_model)
        };
        if raw.is_null() {
            bail!("this libLLVM has no code generator for {triple:?}");
        }
        Ok(TargetMachine { raw, other: None, triple, level, _reader })
    }

    /// A machine for the target of `like`, whose work `other` does. `own` is the loaded library's machine for that
    /// target, if it has one.
    pub fn served_by(other: &'o dyn OtherLlvm, own: Option<Self>, like: &Module) -> Self {
        // SAFETY: the module is live, and both strings are copied.
        let [triple, layout] = unsafe {
            [api().LLVMGetTarget(like.raw), api().LLVMGetDataLayoutStr(like.raw)]
                .map(|text| CStr::from_ptr(text).into())
        };
        let without = || TargetMachine { raw: null_mut(), other: None, triple, level: 0, _reader: OptionReader::new() };
        let mut machine = own.unwrap_or_else(without);
        machine.other = Some((other, layout));
        machine
    }

    /// Gives a module that we wrote ourselves this machine's triple and data layout.
    pub fn adopt(&self, module: &mut Module) {
        // SAFETY: the module is live, and so is the machine unless there is another. The module copies what it gets.
        unsafe {
            if let Some((_, layout)) = &self.other {
                api().LLVMSetDataLayout(module.raw, layout.as_ptr());
            } else {
                let layout = api().LLVMCreateTargetDataLayout(self.raw);
                api().LLVMSetModuleDataLayout(module.raw, layout);
                api().LLVMDisposeTargetData(layout);
            }
            api().LLVMSetTarget(module.raw, self.triple.as_ptr());
        }
    }

    pub fn llvm_major(&self) -> u32 {
        loaded().major
    }

    /// Must be called before contexts can collect remarks. It has LLVM make one known remark, to check that its layout
    /// is the one that we read. LLVM's options must have turned remarks on.
    pub fn prepare_remarks(&self) -> Result<()> {
        if self.other.is_some() || remark::is_layout_known() {
            return Ok(());
        }
        let context = Context::new(loaded());
        let mut sample = context.parse_text(remark::SAMPLE)?;
        let caller = sample.globals()[0].raw().cast();
        // SAFETY: the context is live and holds only the sample. The handler never follows the pointer that it gets.
        unsafe { api().LLVMContextSetDiagnosticHandler(context.raw, Some(remark::examine_sample), caller) };
        self.adopt(&mut sample);
        self.run_passes(&mut sample, "always-inline")?;
        ensure!(remark::is_layout_known(), "offlink cannot read this libLLVM's remarks: link without asking for them");
        Ok(())
    }

    /// Runs a pipeline written as for `opt -passes=`.
    pub fn run_passes(&self, module: &mut Module, passes: &str) -> Result<()> {
        match self.other.as_ref().map(|(other, _)| other.optimize(module, passes)).transpose()?.flatten() {
            Some(bitcode) => module.context.parse_bitcode(&bitcode).map(|optimized| *module = optimized),
            None => run_passes(self.raw, self.level > 1, module, passes),
        }
    }

    pub fn emit(&self, module: Module, file_type: FileType) -> Result<Vec<u8>> {
        if let Some((other, _)) = &self.other {
            return other.generate(module, file_type);
        }
        let file_type = match file_type {
            FileType::Assembly => LLVMAssemblyFile,
            FileType::Object => LLVMObjectFile,
        };
        let (mut buffer, mut message) = (null_mut(), null_mut());
        // SAFETY: both handles are live. The buffer and the message are ours.
        let (failed, code, message) = unsafe {
            let failed =
                api().LLVMTargetMachineEmitToMemoryBuffer(self.raw, module.raw, file_type, &mut message, &mut buffer);
            (failed, take_buffer(buffer), take_message(message))
        };
        if failed != 0 {
            bail!("{message}");
        }
        module.context.check(false)?;
        Ok(code)
    }
}

impl Module<'_> {
    /// Runs passes that need no target machine.
    pub fn run_plain_passes(&mut self, passes: &str) -> Result<()> {
        run_passes(null_mut(), false, self, passes)
    }
}

fn run_passes(machine: LLVMTargetMachineRef, vectorizes: bool, module: &mut Module, passes: &str) -> Result<()> {
    let (api, passes) = (api(), CString::new(passes)?);
    // SAFETY: no handle into the module is left, and the machine is live or null. The options and the error are ours,
    // and each is freed once.
    unsafe {
        let options = api.LLVMCreatePassBuilderOptions();
        api.LLVMPassBuilderOptionsSetLoopVectorization(options, vectorizes.into());
        api.LLVMPassBuilderOptionsSetSLPVectorization(options, vectorizes.into());
        let error = api.LLVMRunPasses(module.raw, passes.as_ptr(), machine, options);
        api.LLVMDisposePassBuilderOptions(options);
        if !error.is_null() {
            let message = api.LLVMGetErrorMessage(error);
            let text = CStr::from_ptr(message).to_string_lossy().into_owned();
            api.LLVMDisposeErrorMessage(message);
            bail!("{text}");
        }
    }
    module.context.check(false)
}

impl Drop for TargetMachine<'_> {
    fn drop(&mut self) {
        // SAFETY: we own the machine, and LLVM takes null too.
        unsafe { api().LLVMDisposeTargetMachine(self.raw) };
    }
}
