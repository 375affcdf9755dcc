//! What differs between kinds of device, one file each.

mod amdgcn;
mod cpu;
mod jit;
mod nvptx;
mod structor_kernels;

use super::Environment;
use super::graph::Graph;
use super::settings::Settings;
use crate::ffi::llvm::{Module, TargetMachine};
use crate::select::{TargetId, Vendor};
use crate::session::Session;
use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};
use std::process::Command;

#[derive(Default, Serialize, Deserialize)]
pub struct Object {
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
    /// What the assembler printed.
    pub messages: String,
    pub is_for_debugger: bool,
}

pub struct Assembler<'a> {
    pub program: &'a Path,
    pub source_extension: &'static str,
    /// Whether it copies its source into the object, names and all.
    pub keeps_source: bool,
}

pub trait Target: Send + Sync {
    /// As for `llc -mattr=`.
    fn features(&self) -> String;

    /// Generates the code of an optimized part.
    fn emit(&self, machine: &TargetMachine, module: Module) -> Result<Vec<u8>>;

    fn object_extension(&self) -> &'static str {
        "o"
    }

    /// None where `emit` returns objects.
    fn assembler(&self) -> Option<Assembler<'_>> {
        None
    }

    /// Whether the object holds kernel names where they cannot be replaced afterwards.
    fn keeps_names(&self) -> bool {
        self.assembler().is_some_and(|assembler| assembler.keeps_source)
    }

    /// Makes an object of what `emit` returned.
    fn assemble(&self, _session: &Session, _stem: &str, code: &[u8]) -> Result<Object> {
        Ok(Object { bytes: code.to_vec(), ..Object::default() })
    }

    fn link(&self, objects: &[PathBuf], image: &Path, is_for_debugger: bool) -> Command;
}

/// Finds the target's tools too, so that a missing one is reported before anything is compiled.
pub fn for_id(environment: &Environment, id: &TargetId, settings: &Settings, graph: &Graph) -> Result<Box<dyn Target>> {
    Ok(match id.vendor() {
        Some(Vendor::Cpu) => Box::new(cpu::Cpu::new(environment, id, settings)?),
        _ if id.processor.is_empty() => bail!("no input says which GPU its code is for: compile with --offload-arch"),
        Some(vendor) if environment.session.options.embed_bitcode => {
            let features = if vendor == Vendor::Amd { amdgcn::features(id) } else { nvptx::features(graph) };
            Box::new(jit::Jit::new(environment, features, settings, graph)?)
        }
        Some(Vendor::Amd) => Box::new(amdgcn::Amdgcn::new(environment, id, settings)?),
        Some(Vendor::Nvidia) => Box::new(nvptx::Nvptx::new(id, settings, graph)?),
        None => bail!("offlink cannot link for this device"),
    })
}
