//! The program that links a target's objects into its image.

use crate::cli::ld_syntax::joined;
use crate::device::codegen::BackEnd;
use crate::device::environment::Environment;
use crate::device::target_link::TargetLink;
use crate::report::diagnostics::{self, some_of};
use crate::toolchain::cuda_tool;
use anyhow::{Result, ensure};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

/// Called before anything is compiled, so that a missing tool is reported at once.
pub fn find(environment: &Environment, link: &TargetLink) -> Result<PathBuf> {
    let (installation, settings) = (&environment.toolchain.installation, &link.settings);
    match link.machine.back_end {
        BackEnd::Cpu => installation.program("clang", "clang"),
        BackEnd::Amdgcn => installation.program("ld.lld", "lld"),
        BackEnd::Nvptx => cuda_tool("nvlink", settings.cuda_path.as_deref()),
        BackEnd::Jit => {
            let origins = some_of(link.program.ready_made_units().map(|unit| &unit.input.origin));
            ensure!(origins.is_empty(), "--embed-bitcode needs bitcode: compile {origins} with -fopenmp-target-jit");
            for argument in settings.linker_arguments.iter().chain(&settings.ptxas_arguments) {
                diagnostics::unsupported(format_args!("with --embed-bitcode, {}", argument.display()));
            }
            installation.program("llvm-link", "llvm")
        }
    }
}

pub struct ImageFiles<'a> {
    pub objects: &'a [PathBuf],
    pub image: &'a Path,
    pub is_for_debugger: bool,
}

pub fn command(environment: &Environment, link: &TargetLink, linker: &Path, files: ImageFiles) -> Command {
    let (ImageFiles { objects, image, is_for_debugger }, settings) = (files, &link.settings);
    let mut command = Command::new(linker);
    match link.machine.back_end {
        // The image is a shared library.
        BackEnd::Cpu => {
            let host = environment.host;
            command.args(["--no-default-config", "-shared", &format!("--target={}", link.id.triple)]);
            command.arg(joined("--ld-path=", &host.linker));
            command.args(host.sysroot.iter().map(|sysroot| joined("--sysroot=", sysroot)));
            command.arg("-o").arg(image).args(objects);
            // `--as-needed`: the image is loaded from memory, where `$ORIGIN` finds no library, so it must not depend
            // on libraries that it does not use.
            let own = ["--no-undefined", "--no-demangle", "-Bsymbolic", "--as-needed"].map(OsString::from);
            let for_linker = own.iter().chain(&settings.linker_arguments).chain(&host.libraries);
            command.args(for_linker.flat_map(|argument| [OsStr::new("-Xlinker"), argument]))
        }
        BackEnd::Amdgcn => {
            command.args(["--no-undefined", "--no-demangle", "--error-limit=0", "-shared", "-o"]).arg(image);
            command.args(objects).args(&settings.linker_arguments)
        }
        BackEnd::Nvptx => {
            let is_debugged = is_for_debugger || settings.debug && settings.optimization.code_level() == 0;
            command.arg("-o").arg(image).args(["-arch", &link.id.processor]).args(is_debugged.then_some("-g"));
            command.args(objects).args(&settings.linker_arguments)
        }
        BackEnd::Jit => command.arg("-o").arg(image).args(objects),
    };
    command
}
