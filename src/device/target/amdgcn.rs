//! AMD GPUs: LLVM makes objects, and lld links them into a shared object.

use super::Target;
use crate::device::Environment;
use crate::device::settings::Settings;
use crate::ffi::llvm::{FileType, Module, TargetMachine};
use crate::select::TargetId;
use anyhow::Result;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

pub struct Amdgcn {
    lld: PathBuf,
    features: String,
    linker_arguments: Vec<OsString>,
}

impl Amdgcn {
    pub fn new(environment: &Environment, id: &TargetId, settings: &Settings) -> Result<Amdgcn> {
        let lld = environment.toolchain.installation.program("ld.lld", "lld")?;
        Ok(Amdgcn { lld, features: features(id), linker_arguments: settings.linker_arguments.clone() })
    }
}

impl Target for Amdgcn {
    fn features(&self) -> String {
        self.features.clone()
    }

    fn emit(&self, machine: &TargetMachine, mut module: Module) -> Result<Vec<u8>> {
        // The pass adds the kernels that walk the lists, so it must see them before they become sections.
        machine.run_passes(&mut module, "amdgpu-lower-ctor-dtor")?;
        module.move_structors_to_sections()?;
        machine.emit(module, FileType::Object)
    }

    fn link(&self, objects: &[PathBuf], image: &Path, _is_for_debugger: bool) -> Command {
        let mut lld = Command::new(&self.lld);
        lld.args(["--no-undefined", "--no-demangle", "--error-limit=0", "-shared", "-o"]).arg(image);
        lld.args(objects).args(&self.linker_arguments);
        lld
    }
}

pub fn features(id: &TargetId) -> String {
    let feature = |setting: &String| match setting.strip_suffix('-') {
        Some(name) => format!("-{name}"),
        None => format!("+{}", setting.trim_end_matches('+')),
    };
    id.settings.iter().map(feature).collect::<Vec<_>>().join(",")
}
