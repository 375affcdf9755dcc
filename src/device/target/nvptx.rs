//! NVIDIA GPUs: LLVM makes PTX, ptxas relocatable cubins, and nvlink the image.

use super::{Assembler, Object, Target, structor_kernels};
use crate::device::graph::Graph;
use crate::device::settings::Settings;
use crate::ffi::llvm::{FileType, Module, TargetMachine};
use crate::report::timing;
use crate::select::TargetId;
use crate::session::Session;
use crate::toolchain::cuda_tool;
use anyhow::Result;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

pub struct Nvptx {
    ptxas: PathBuf,
    nvlink: PathBuf,
    processor: String,
    features: String,
    level: u8,
    keeps_lines: bool,
    ptxas_arguments: Vec<OsString>,
    linker_arguments: Vec<OsString>,
}

impl Nvptx {
    pub fn new(id: &TargetId, settings: &Settings, graph: &Graph) -> Result<Nvptx> {
        Ok(Nvptx {
            ptxas: match &settings.ptxas {
                Some(chosen) if chosen.is_file() => chosen.clone(),
                _ => cuda_tool("ptxas", settings.cuda_path.as_deref())?,
            },
            nvlink: cuda_tool("nvlink", settings.cuda_path.as_deref())?,
            processor: id.processor.clone(),
            features: features(graph),
            level: settings.optimization.code_level(),
            keeps_lines: settings.debug,
            ptxas_arguments: settings.ptxas_arguments.clone(),
            linker_arguments: settings.linker_arguments.clone(),
        })
    }
}

impl Target for Nvptx {
    fn features(&self) -> String {
        self.features.clone()
    }

    fn emit(&self, machine: &TargetMachine, module: Module) -> Result<Vec<u8>> {
        Ok(structor_kernels::declare(machine.emit(module, FileType::Assembly)?, machine.llvm_major()))
    }

    fn object_extension(&self) -> &'static str {
        "cubin"
    }

    fn assembler(&self) -> Option<Assembler<'_>> {
        Some(Assembler { program: &self.ptxas, source_extension: "ptx", keeps_source: self.keeps_lines })
    }

    fn assemble(&self, session: &Session, stem: &str, ptx: &[u8]) -> Result<Object> {
        let (source, cubin) = (session.write(&format!("{stem}.ptx"), ptx)?, session.file(&format!("{stem}.cubin"))?);
        let mut ptxas = Command::new(&self.ptxas);
        ptxas.args(["-m64", "-c", "--gpu-name", &self.processor]);
        let is_for_debugger = has_full_debug_info(ptx);
        if is_for_debugger {
            // ptxas refuses to optimize such code.
            ptxas.args(["-O0", "-g", "--dont-merge-basicblocks", "--return-at-end"]);
        } else {
            ptxas.arg(format!("-O{}", self.level)).args(self.keeps_lines.then_some("-lineinfo"));
        }
        ptxas.args(&self.ptxas_arguments).arg("--output-file").arg(&cubin).arg(&source);
        let messages = timing::step("ptxas", || session.run_tool(ptxas)).map_err(|error| {
            let signs = ["Unsupported .version", "is not defined for option 'gpu-name'"];
            if signs.iter().any(|sign| error.to_string().contains(sign)) {
                error.context(
                    "this ptxas does not suit the code: give --cuda-path the toolkit that it was compiled with",
                )
            } else {
                error
            }
        })?;
        // The file's name differs from link to link.
        let messages = messages.replace(&*source.to_string_lossy(), "PTX");
        Ok(Object { bytes: session.read(&cubin)?, messages, is_for_debugger })
    }

    fn link(&self, objects: &[PathBuf], image: &Path, is_for_debugger: bool) -> Command {
        let mut nvlink = Command::new(&self.nvlink);
        nvlink.arg("-o").arg(image).args(["-arch", &self.processor]);
        nvlink
            .args((is_for_debugger || self.keeps_lines && self.level == 0).then_some("-g"))
            .args(objects)
            .args(&self.linker_arguments);
        nvlink
    }
}

/// The newest PTX version that an input asks for, such as `+ptx85`.
pub fn features(graph: &Graph) -> String {
    let features = graph.units.iter().flat_map(|unit| &unit.input.features);
    let newest = features.filter_map(|feature| feature.strip_prefix("+ptx")?.parse::<u32>().ok()).max();
    newest.map(|version| format!("+ptx{version}")).unwrap_or_default()
}

fn has_full_debug_info(ptx: &[u8]) -> bool {
    ptx.split(|&byte| byte == b'\n')
        .find(|line| line.starts_with(b".target"))
        .is_some_and(|line| line.ends_with(b"debug"))
}
