//! `--embed-bitcode`: the image is the optimized parts' bitcode, which libomptarget compiles when the program runs.

use super::Target;
use crate::device::Environment;
use crate::device::graph::Graph;
use crate::device::settings::Settings;
use crate::ffi::llvm::{Module, TargetMachine};
use crate::report::diagnostics::{self, some_of};
use anyhow::{Result, ensure};
use std::path::{Path, PathBuf};
use std::process::Command;

pub struct Jit {
    llvm_link: PathBuf,
    features: String,
}

impl Jit {
    pub fn new(environment: &Environment, features: String, settings: &Settings, graph: &Graph) -> Result<Jit> {
        let ready_made = graph.units.iter().filter(|unit| unit.summary.is_ready_made);
        let origins = some_of(ready_made.map(|unit| &unit.input.origin));
        ensure!(origins.is_empty(), "--embed-bitcode needs bitcode: compile {origins} with -fopenmp-target-jit");
        for argument in settings.linker_arguments.iter().chain(&settings.ptxas_arguments) {
            diagnostics::unsupported(format_args!("with --embed-bitcode, {}", argument.display()));
        }
        Ok(Jit { llvm_link: environment.toolchain.installation.program("llvm-link", "llvm")?, features })
    }
}

impl Target for Jit {
    fn features(&self) -> String {
        self.features.clone()
    }

    fn emit(&self, _machine: &TargetMachine, module: Module) -> Result<Vec<u8>> {
        Ok(module.to_bitcode())
    }

    fn keeps_names(&self) -> bool {
        true
    }

    fn link(&self, objects: &[PathBuf], image: &Path, _is_for_debugger: bool) -> Command {
        let mut llvm_link = Command::new(&self.llvm_link);
        llvm_link.arg("-o").arg(image).args(objects);
        llvm_link
    }
}
