//! The CPU as a device: the image is a shared library, which clang links.

use super::Target;
use crate::cli::ld_syntax::joined;
use crate::cli::{Line, Source};
use crate::device::Environment;
use crate::device::settings::Settings;
use crate::ffi::llvm::{FileType, Module, TargetMachine};
use crate::select::TargetId;
use crate::toolchain::HostLinker;
use anyhow::Result;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

pub struct Cpu {
    clang: PathBuf,
    driver_arguments: Vec<OsString>,
    linker_arguments: Vec<OsString>,
}

impl Cpu {
    pub fn new(environment: &Environment, id: &TargetId, settings: &Settings) -> Result<Cpu> {
        let mut driver_arguments =
            vec![format!("--target={}", id.triple).into(), joined("--ld-path=", &environment.host_linker.path)];
        driver_arguments.extend(environment.line.sysroot.map(|sysroot| joined("--sysroot=", sysroot)));
        // The image is loaded from memory, so `$ORIGIN` would not lead it to libraries that it does not even use.
        let own = ["--no-undefined", "--no-demangle", "-Bsymbolic", "--as-needed"].map(OsString::from);
        Ok(Cpu {
            clang: environment.toolchain.installation.program("clang", "clang")?,
            driver_arguments,
            linker_arguments: [
                &own[..],
                &settings.linker_arguments,
                environment.host_runtime,
                &host_libraries(environment.line, environment.host_linker),
            ]
            .concat(),
        })
    }
}

/// Device code on the CPU may call what the host's libraries provide.
fn host_libraries(line: &Line, linker: &HostLinker) -> Vec<OsString> {
    let is_library = |path: &Path| {
        let name = path.file_name().unwrap_or_default().as_bytes();
        name.ends_with(b".a") || name.ends_with(b".so") || memchr::memmem::find(name, b".so.").is_some()
    };
    let folders = line.library_folders.iter().map(|folder| joined("-L", folder));
    let run_paths = line.run_paths.iter().map(|folder| joined("-rpath=", folder));
    let libraries = line.inputs.iter().filter_map(|input| match input.source {
        Source::Library(name) => Some(joined("-l", name)),
        Source::File(path) if is_library(path) => Some(path.into()),
        Source::File(_) | Source::Script(_) => None,
    });
    folders.chain(run_paths).chain(libraries.filter(|word| linker.takes(word))).collect()
}

impl Target for Cpu {
    /// Each function carries its own.
    fn features(&self) -> String {
        String::new()
    }

    fn emit(&self, machine: &TargetMachine, mut module: Module) -> Result<Vec<u8>> {
        module.move_structors_to_sections()?;
        machine.emit(module, FileType::Object)
    }

    fn link(&self, objects: &[PathBuf], image: &Path, _is_for_debugger: bool) -> Command {
        let mut clang = Command::new(&self.clang);
        clang.args(["--no-default-config", "-shared"]).args(&self.driver_arguments).arg("-o").arg(image).args(objects);
        clang.args(self.linker_arguments.iter().flat_map(|argument| [OsStr::new("-Xlinker"), argument]));
        clang
    }
}
