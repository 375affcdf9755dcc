//! All that decides a part's bytes, and nothing else: no path, and nothing of the link that it belongs to.

use super::interface::{Interface, Needs};
use super::messages::Message;
use crate::cache::Key;
use crate::device::abi::Name;
use crate::device::fingerprint::OwnCode;
use crate::device::program::Digest;
use crate::device::settings::Optimization;
use crate::ffi::llvm::{Llvm, TargetMachine};
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::ffi::OsString;

#[derive(Serialize, Deserialize)]
pub struct CompileRequest<'a> {
    pub method: Method,
    #[serde(with = "serde_bytes")]
    pub bitcode: Vec<u8>,
    /// If not empty, the bytes of the large variable that is all the bitcode holds.
    #[serde(with = "serde_bytes")]
    pub contents: &'a [u8],
    pub neighbours: Neighbours,
}

/// What a part is told of the code in other parts.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Neighbours {
    /// In the order of the part's `calls.callees`. Each function in the draft has its index in `CALLEE_MARK`.
    pub callees: Vec<Interface>,
    /// What a call through a pointer may lead to, if the part's kernels must have room for that.
    pub pointer_targets: Needs,
    /// The fewest registers that an NVIDIA kernel which reaches the part allows.
    pub register_limit: Option<u32>,
}

/// How all the parts of a target are compiled.
#[derive(Clone, Serialize, Deserialize)]
pub struct Method {
    pub own_code: OwnCode,
    /// The compiler's own programs, if they and not libLLVM compile the part.
    pub tools: Option<Key>,
    pub assembler: Option<Key>,
    pub machine: Machine,
    pub options: CompileOptions,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Machine {
    pub triple: String,
    pub processor: String,
    /// As for `llc -mattr=`.
    pub features: String,
    /// As in the module flag.
    pub code_model: Option<u32>,
    pub back_end: BackEnd,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum BackEnd {
    Cpu,
    Amdgcn,
    /// LLVM makes PTX, and ptxas a relocatable cubin.
    Nvptx,
    /// `--embed-bitcode`: libomptarget generates the code when the program runs.
    Jit,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct CompileOptions {
    pub optimization: Optimization,
    pub keeps_lines: bool,
    pub llvm: Vec<String>,
    pub ptxas: Vec<OsString>,
    /// The hashes of the files that `llvm` and `ptxas` name.
    pub files: Vec<Key>,
}

/// All that compiling a part gives. Names in it are still the draft's, so they may be neutral.
#[derive(Default, Serialize, Deserialize)]
pub struct Compiled {
    pub object: PartObject,
    pub messages: Vec<Message>,
    /// In the order of the part's `calls.entries`.
    pub entries: Vec<Interface>,
    /// What each AMD kernel needs for the code that it reaches in other parts.
    pub kernel_needs: Vec<(Name, Needs)>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct PartObject {
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
    /// What the assembler printed.
    pub messages: String,
    pub is_for_debugger: bool,
}

impl CompileRequest<'_> {
    /// The request's key in the cache: the hash of its fields. The bitcode and the contents are given as hashes, which
    /// are often known without making a draft.
    pub fn key(method: &Method, bitcode: Key, contents: Option<Digest>, neighbours: &Neighbours) -> Key {
        Key::of(&(method, bitcode, contents, neighbours))
    }
}

impl Method {
    pub fn target_machine(&self, llvm: &Llvm) -> Result<TargetMachine<'static>> {
        let Machine { triple, processor, features, code_model, .. } = &self.machine;
        TargetMachine::new(llvm, triple, processor, features, self.options.optimization.code_level(), *code_model)
    }

    /// Whether an object holds kernel names where they cannot be replaced afterwards.
    pub fn keeps_names(&self) -> bool {
        match self.machine.back_end {
            BackEnd::Cpu | BackEnd::Amdgcn => false,
            // ptxas then copies its source into the object.
            BackEnd::Nvptx => self.options.keeps_lines,
            BackEnd::Jit => true,
        }
    }
}

impl BackEnd {
    pub fn object_extension(self) -> &'static str {
        if self == BackEnd::Nvptx { "cubin" } else { "o" }
    }
}
