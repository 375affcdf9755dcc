//! What a summary holds.

use crate::device::abi::Name;
use crate::ffi::llvm::{GlobalKind, Linkage, Visibility};
use index_vec::IndexVec;
use serde::{Deserialize, Serialize};

index_vec::define_index_type! {
    /// A symbol's place in its own input.
    pub struct SymbolId = u32;
}

pub type Digest = [u8; 32];

/// From this many bytes on, reading a variable's contents costs a part more than folding them gains.
pub const LARGE_VARIABLE: u64 = 256 << 10;

#[derive(Default, Serialize, Deserialize)]
pub struct Summary {
    /// The hash of the code, at `Depth::Full`.
    pub digest: Digest,
    /// For bitcode, in the order of `Module::globals`.
    pub symbols: IndexVec<SymbolId, Symbol>,
    /// The symbols of the `used` lists, in their order.
    pub used: Vec<SymbolId>,
    /// The entries of each of `StructorList::BOTH`, in their order.
    pub structors: [Vec<StructorEntry>; 2],
    /// The words of the module's own assembly, if it has any.
    pub assembly: Option<Vec<Name>>,
    /// Why a target with this input cannot be split, worded to complete "INPUT has …".
    pub obstacle: Option<String>,
    /// Those of its module flags that must hold for the whole image.
    pub image_flags: Vec<(String, u32)>,
    pub is_ready_made: bool,
    pub slim: Option<Slim>,
    /// Set if operations that the back end lacks were lowered to calls. The summary then describes this bitcode, not
    /// the input's.
    #[serde(with = "serde_bytes")]
    pub lowered: Option<Vec<u8>>,
    /// The functions that start an OpenMP `scan` whose code is wrong for more than one thread.
    pub faulty_scans: Vec<SymbolId>,
    /// The file that it was compiled from, if it says.
    pub source: String,
}

/// An input's bitcode with zeros in its large variables, and the contents that were taken out of them.
#[derive(Serialize, Deserialize)]
pub struct Slim {
    #[serde(with = "serde_bytes")]
    pub code: Vec<u8>,
    pub contents: Vec<InitialValue>,
}

#[derive(Serialize, Deserialize)]
pub struct InitialValue {
    pub symbol: SymbolId,
    pub digest: Digest,
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
}

#[derive(Serialize, Deserialize)]
pub struct StructorEntry {
    pub function: Option<SymbolId>,
    pub key: Option<SymbolId>,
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
    pub as_callee: AsCallee,
    pub bounds: Bounds,
    /// Whether a pass reads the constant's contents, and so fails where it is only declared.
    pub is_read_by_compiler: bool,
    pub pin: Option<Pin>,
    /// The first non-local definition in the symbol's comdat. The whole comdat is dropped if that one loses resolution.
    pub comdat_leader: Option<SymbolId>,
    pub section: Name,
    /// The number of lanes that an AMD function is compiled for, if it says.
    pub wave_size: Option<u32>,
    pub address_space: u32,
    pub size: u64,
    pub alignment: u32,
    /// Instructions, as a measure of the time to compile it.
    pub weight: u64,
    pub references: Vec<SymbolUse>,
    /// The words of its inline assembly and of attributes such as `probe-stack`, any of which may be a symbol.
    pub assembly: Vec<Name>,
    /// For a variable that clang writes into many files, its definition as IR text, to find identical copies by.
    pub text: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct SymbolUse {
    pub symbol: SymbolId,
    pub kind: UseKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum UseKind {
    Call,
    /// The function is passed to the OpenMP runtime, as a parallel region's body is. The runtime uses the address only
    /// while the kernel runs.
    Region,
    Address,
    /// The use means this input's own definition, even if another input's wins resolution. Aliases and the addresses of
    /// labels are such uses.
    Body,
}

/// What decides whether a function stays out of line, and what its callers gain from seeing its body.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct AsCallee {
    pub is_never_inlined: bool,
    pub is_always_inlined: bool,
    pub only_reads: bool,
    pub may_return: bool,
    pub is_variadic: bool,
    /// The number of direct calls to the function in this input.
    pub calls: u32,
    /// A bit for each argument that is one constant in all those calls.
    pub constant_arguments: u64,
}

/// A kernel's launch bounds, which limit the registers of all that the kernel calls.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Bounds {
    /// The least and the most threads in a block.
    pub threads: Option<(u32, u32)>,
    /// The least occupancy: AMD's waves for each execution unit, or NVIDIA's blocks for each multiprocessor.
    pub occupancy: Option<u32>,
    pub registers: Option<u32>,
}

/// Why a symbol can be neither copied nor declared, so that all code that reaches it shares a part.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Pin {
    Section,
    Structor,
    Labels,
    Arithmetic,
    UnknownConstant,
    UnknownIntrinsic,
    UnknownAddressSpace,
    IndirectFunction,
    Annotation,
    ReadByCompiler,
    Aliased,
    NamedInAssembly,
    SharedWithReadyMade,
    FunctionPointer,
    Kernel,
}

impl Pin {
    /// The reason, worded to follow the symbol's name in a message.
    pub fn in_words(self) -> &'static str {
        match self {
            Pin::Section => "lies in a named section",
            Pin::Structor => "is a constructor or destructor",
            Pin::Labels => "has labels whose addresses are taken",
            Pin::Arithmetic => "has an address that an initializer computes with",
            Pin::UnknownConstant => "is in a kind of constant that is not known to be safe to split",
            Pin::UnknownIntrinsic => "is passed to an intrinsic that is not known to be safe to split",
            Pin::UnknownAddressSpace => "is in an address space that is not known to be safe to split",
            Pin::IndirectFunction => "is an ifunc",
            Pin::Annotation => "is a texture, a surface or managed memory",
            Pin::ReadByCompiler => "is a constant that LLVM reads as it compiles",
            Pin::Aliased => "is a variable with an alias",
            Pin::NamedInAssembly => "is named in assembly or in an attribute",
            Pin::SharedWithReadyMade => "is shared memory that a ready-made object uses",
            Pin::FunctionPointer => "makes or calls function pointers",
            Pin::Kernel => "is a kernel, or a kernel's environment, that other code refers to",
        }
    }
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
            as_callee: AsCallee::default(),
            bounds: Bounds::default(),
            is_read_by_compiler: false,
            pin: None,
            comdat_leader: None,
            section: Name::default(),
            wave_size: None,
            address_space: 0,
            size: 0,
            alignment: 0,
            weight: 0,
            references: Vec::new(),
            assembly: Vec::new(),
            text: None,
        }
    }

    /// Whether it can answer another input's reference.
    pub fn is_global_definition(&self) -> bool {
        self.is_emitted() && !self.linkage.is_local()
    }

    /// False of a body that is only there to be inlined or folded.
    pub fn is_emitted(&self) -> bool {
        self.is_defined && self.linkage != Linkage::AvailableExternally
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
