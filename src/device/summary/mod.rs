//! What the planner knows about one device input: its symbols, and what each refers to.

mod bitcode;
mod ready_made;

pub use bitcode::RUNTIME_PREFIX;

use super::{Environment, reuse};
use crate::cache::{Key, Kind};
use crate::ffi::llvm::{GlobalKind, Linkage, Llvm, Visibility};
use crate::format::{self, Format};
use crate::select::DeviceInput;
use crate::session::cleanup;
use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Serialize};

pub type Name = Box<[u8]>;
pub type Digest = [u8; 32];

#[derive(Default, Serialize, Deserialize)]
pub struct Summary {
    /// The hash of the code, at `Depth::Full`.
    pub digest: Digest,
    /// For bitcode, in the order of `Module::globals`.
    pub symbols: Vec<Symbol>,
    /// The symbols of the `used` lists, in their order.
    pub used: Vec<usize>,
    /// The entries of each of `StructorList::BOTH`, in their order.
    pub structors: [Vec<Structor>; 2],
    /// The words of the module's own assembly, if it has any.
    pub assembly: Option<Vec<Name>>,
    /// HIP's buffered `printf` lists its formats in the image's metadata, and ROCm refuses an image with two lists.
    pub has_format_table: bool,
    pub is_ready_made: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Structor {
    pub function: Option<usize>,
    pub key: Option<usize>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Symbol {
    pub name: Name,
    pub kind: GlobalKind,
    pub linkage: Linkage,
    pub visibility: Visibility,
    pub is_defined: bool,
    /// A function or an alias of one.
    pub is_code: bool,
    pub is_kernel: bool,
    /// Whether something outside the image may look for it.
    pub is_public: bool,
    pub is_constant: bool,
    pub is_externally_initialized: bool,
    /// Whether this input does more with the variable than read it: it may write it, or keep or compare its address.
    pub escapes: bool,
    pub calls_indirectly: bool,
    pub address_space: u32,
    pub size: u64,
    /// Instructions, as a measure of the time to compile it.
    pub weight: u64,
    pub references: Vec<Reference>,
    /// The words of its inline assembly, any of which may be a symbol.
    pub assembly: Vec<Name>,
    /// The whole definition, of a variable that the compiler writes into many files.
    pub text: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Reference {
    pub symbol: usize,
    /// False where a function is only called, be it through the OpenMP runtime.
    pub takes_address: bool,
}

impl Symbol {
    /// A hidden function that refers to nothing.
    pub fn function(name: &[u8], linkage: Linkage) -> Symbol {
        Symbol {
            name: name.into(),
            kind: GlobalKind::Function,
            linkage,
            visibility: Visibility::Hidden,
            is_defined: true,
            is_code: true,
            is_kernel: false,
            is_public: false,
            is_constant: false,
            is_externally_initialized: false,
            escapes: false,
            calls_indirectly: false,
            address_space: 0,
            size: 0,
            weight: 0,
            references: Vec::new(),
            assembly: Vec::new(),
            text: None,
        }
    }

    /// Whether it can answer another input's reference.
    pub fn is_global_definition(&self) -> bool {
        self.is_defined && !self.linkage.is_local() && self.linkage != Linkage::AvailableExternally
    }

    /// Whether it is a reference that some input must answer.
    pub fn is_required(&self) -> bool {
        if self.is_defined {
            self.linkage == Linkage::AvailableExternally
        } else {
            self.linkage != Linkage::ExternalWeak
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    /// Enough to tell whether an archive member is needed.
    Names,
    Full,
}

pub fn summarize(environment: &Environment, input: &DeviceInput, depth: Depth) -> Result<Summary> {
    let llvm = environment.toolchain.llvm;
    if depth == Depth::Names {
        return read(llvm, input, depth);
    }
    let (cache, digest) = (environment.session.cache()?, *blake3::hash(input.code).as_bytes());
    let key = Key::of(&(reuse::of_programs(environment)?, digest));
    if let Some(summary) = cache.get(Kind::Summary, key) {
        return Ok(summary);
    }
    let summary = {
        let _slot = environment.session.job_slot();
        Summary { digest, ..read(llvm, input, depth)? }
    };
    cache.put(Kind::Summary, key, &summary);
    Ok(summary)
}

fn read(llvm: &Llvm, input: &DeviceInput, depth: Depth) -> Result<Summary> {
    cleanup::doing(format!("reading the device code of {}", input.origin), || match Format::of(input.code) {
        Format::Bitcode => {
            let major = format::bitcode::llvm_major(input.code).unwrap_or(llvm.major);
            ensure!(
                major <= llvm.major,
                "it is from LLVM {major}, which LLVM {} cannot read: use one clang for all",
                llvm.major
            );
            bitcode::summarize(llvm, input.code, depth)
        }
        Format::Elf => ready_made::summarize(input.code),
        _ => bail!("it is neither bitcode nor an object; rebuild it"),
    })
}
