//! The compiler's own `opt` and `clang`, as child processes. A vendor links LLVM into them and changes it, so another
//! libLLVM would swap the code generator that the user chose. That library then only reads, cuts and edits the bitcode.

use super::request::{BackEnd, CompileOptions, Machine};
use crate::cli::CodeGenerator;
use crate::cli::controls::Remarks;
use crate::device::environment::Environment;
use crate::ffi::llvm::{CodeModel, Context, FileType, Module, OtherLlvm, TargetMachine};
use crate::session::{Session, cleanup, output_of};
use anyhow::{Context as _, Result, anyhow, ensure};
use std::cell::RefCell;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// A pipeline whose text has none of these only tidies up, alike in any LLVM, and is not worth a child process.
const TARGET_PASS_SIGNS: [&str; 4] = ["<O", "openmp-opt", "amdgpu-", "nvptx-"];

pub struct OwnTools {
    /// Without it, libLLVM optimizes.
    opt: Option<PathBuf>,
    clang: PathBuf,
}

impl OwnTools {
    /// None if libLLVM is to do all the work.
    pub fn choose(environment: &Environment, machine: &Machine) -> Result<Option<OwnTools>> {
        let (toolchain, choice) = (environment.toolchain, environment.session.options.code_generator);
        let has_back_end = || toolchain.llvm.has_back_end(&machine.triple);
        if choice == CodeGenerator::Library || choice == CodeGenerator::Auto && !toolchain.is_borrowed && has_back_end()
        {
            return Ok(None);
        }
        let own = |name| toolchain.installation.own_program(name);
        let advice = "set OFFLINK_LLVM_PREFIX to the folder of a whole LLVM";
        let clang = own("clang").with_context(|| format!("cannot find the compiler's bin/clang: {advice}"))?;
        let opt = own("opt");
        ensure!(
            opt.is_some() || has_back_end(),
            "this libLLVM cannot optimize for {}, and there is no opt beside {}: {advice}",
            machine.triple,
            clang.display()
        );
        Ok(Some(OwnTools { opt, clang }))
    }

    /// The reverse of `programs`.
    pub fn of_programs(programs: &[OsString]) -> Option<OwnTools> {
        let (clang, others) = programs.split_last()?;
        Some(OwnTools { opt: others.first().map(Into::into), clang: clang.into() })
    }

    pub fn programs(&self) -> impl Iterator<Item = &Path> {
        self.opt.iter().chain([&self.clang]).map(PathBuf::as_path)
    }
}

/// Whether the LLVM that optimizes has ROCm's pipeline.
pub fn has_post_link_pipeline(environment: &Environment, tools: Option<&OwnTools>, machine: &Machine) -> bool {
    const PASSES: &str = "default-post-link<O0>";
    let try_it = || match tools.and_then(|tools| tools.opt.as_ref()) {
        Some(opt) => output_of(Command::new(opt).args(["-passes", PASSES, "-disable-output", "/dev/null"])).map(drop),
        None => {
            let llvm = environment.toolchain.llvm;
            let (machine, context) = (TargetMachine::new(llvm, &machine.triple, "", "", 0, None)?, Context::new(llvm));
            let mut module = context.empty_module("probe")?;
            machine.adopt(&mut module);
            machine.run_passes(&mut module, PASSES)
        }
    };
    try_it().is_ok()
}

/// The tools at work on one part.
pub struct Children<'a> {
    session: &'a Session<'a>,
    tools: &'a OwnTools,
    machine: &'a Machine,
    options: &'a CompileOptions,
    messages: RefCell<Vec<String>>,
}

impl<'a> Children<'a> {
    pub fn new(session: &'a Session, tools: &'a OwnTools, machine: &'a Machine, options: &'a CompileOptions) -> Self {
        Children { session, tools, machine, options, messages: RefCell::default() }
    }

    /// Puts what the tools printed before `later`.
    pub fn add_messages_to(&self, later: &mut String) {
        let mut all = self.messages.take();
        all.push(std::mem::take(later));
        all.retain(|text| !text.is_empty());
        *later = all.join("\n");
    }

    fn run(&self, mut command: Command, bitcode: &[u8]) -> Result<Vec<u8>> {
        let folder = tempfile::tempdir_in(cleanup::folder()?)?;
        let [input, output] = ["part.bc", "result"].map(|name| folder.path().join(name));
        fs::write(&input, bitcode).with_context(|| format!("cannot write {}", input.display()))?;
        command.arg(&input).arg("-o").arg(&output);
        // The file's name differs from link to link.
        let steady = |text: String| text.replace(&*input.to_string_lossy(), "the part's bitcode");
        let said = self.session.run_tool(command).map_err(|error| anyhow!(steady(format!("{error:#}"))))?;
        self.messages.borrow_mut().push(steady(said));
        self.session.read(&output)
    }
}

impl OtherLlvm for Children<'_> {
    fn optimize(&self, module: &Module, passes: &str) -> Result<Option<Vec<u8>>> {
        let optimization = &self.options.optimization;
        let matters = passes == optimization.passes() || TARGET_PASS_SIGNS.iter().any(|sign| passes.contains(sign));
        let Some(opt) = self.tools.opt.as_ref().filter(|_| matters) else { return Ok(None) };
        let Machine { triple, processor, features, .. } = self.machine;
        let mut command = Command::new(opt);
        command.args([format!("-mtriple={triple}"), format!("-passes={passes}")]);
        command.args([format!("-codegen-opt-level={}", optimization.code_level()), "-relocation-model=pic".into()]);
        command.args(["-disable-verify", "-discard-value-names"]).args(&self.options.llvm);
        // `opt` writes these into the functions too. On a CPU, each function has its own.
        if self.machine.back_end != BackEnd::Cpu {
            command
                .arg(format!("-mcpu={processor}"))
                .args((!features.is_empty()).then(|| format!("-mattr={features}")));
        }
        self.run(command, &module.to_bitcode()).map(Some)
    }

    fn generate(&self, module: Module, file_type: FileType) -> Result<Vec<u8>> {
        let Machine { triple, processor, features, code_model, .. } = self.machine;
        let mut command = Command::new(&self.tools.clang);
        command.args(["-cc1", "-triple", triple, "-x", "ir", "-disable-llvm-passes", "-disable-llvm-verifier"]);
        command.args(["-disable-free", "-fno-verbose-asm", "-mrelocation-model", "pic", "-pic-level", "2"]);
        command.arg(format!("-O{}", self.options.optimization.code_level()));
        command.arg(if matches!(file_type, FileType::Object) { "-emit-obj" } else { "-S" });
        command.args(code_model.and_then(CodeModel::of_flag).map(|model| match model {
            CodeModel::Medium => "-mcmodel=medium",
            CodeModel::Large => "-mcmodel=large",
        }));
        let with_flag = |flag, value| [flag, value];
        let given = |value: &&str| !value.is_empty();
        command.args([processor.as_str()].into_iter().filter(given).flat_map(|name| with_flag("-target-cpu", name)));
        command.args(features.split(',').filter(given).flat_map(|feature| with_flag("-target-feature", feature)));
        command.args(self.options.llvm.iter().flat_map(|option| with_flag("-mllvm", option)));
        // clang shows no remark that only LLVM's options ask for.
        let remarks = Remarks::SUFFIXES.iter().zip(&self.options.optimization.code.remarks.printed);
        command.args(remarks.filter_map(|(suffix, pattern)| Some(format!("-Rpass{suffix}={}", pattern.as_ref()?))));
        let bitcode = module.to_bitcode();
        drop(module);
        self.run(command, &bitcode)
    }
}
