//! LLVM's disassembler for amdgcn.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::ptr;
use std::sync::LazyLock;

use anyhow::{Context, Result, anyhow, ensure};
use libloading::Library;

/// Whichever release made the code, one reads it, so that each instruction has one spelling.
const LIBRARY: &str = "libLLVM.so.22.1";

type Text = *const c_char;
type Unused = *const c_void;
type Create = unsafe extern "C" fn(Text, Text, Text, Unused, c_int, Unused, Unused) -> *mut c_void;
type Disassemble = unsafe extern "C" fn(*mut c_void, *const u8, u64, u64, *mut u8, usize) -> usize;

static LLVM: LazyLock<Result<Library>> = LazyLock::new(|| {
    // SAFETY: libLLVM's constructors only register its options, and these functions take and return nothing.
    unsafe {
        let library = Library::new(LIBRARY).with_context(|| format!("cannot load {LIBRARY}: run scripts/setup"))?;
        for component in ["TargetInfo", "TargetMC", "Disassembler"] {
            library.get::<unsafe extern "C" fn()>(format!("LLVMInitializeAMDGPU{component}"))?();
        }
        Ok(library)
    }
});

/// Its context is never freed, since no image is ever unloaded.
pub struct Disassembler {
    context: *mut c_void,
    disassemble: Disassemble,
}

// SAFETY: a context belongs to no thread, and without `Sync` one thread uses it at a time.
unsafe impl Send for Disassembler {}

impl Disassembler {
    pub fn new(processor: &str, wave_size: usize) -> Result<Self> {
        let library = LLVM.as_ref().map_err(|error| anyhow!("{error:#}"))?;
        let (cpu, features) = (CString::new(processor)?, CString::new(format!("+wavefrontsize{wave_size}"))?);
        let (triple, none) = (c"amdgcn-amd-amdhsa".as_ptr(), ptr::null());
        // SAFETY: the types are those of llvm-c/Disassembler.h, the library stays loaded, and callbacks are optional.
        let (context, disassemble) = unsafe {
            let create = library.get::<Create>("LLVMCreateDisasmCPUFeatures")?;
            let context = create(triple, cpu.as_ptr(), features.as_ptr(), none, 0, none, none);
            (context, *library.get::<Disassemble>("LLVMDisasmInstruction")?)
        };
        ensure!(!context.is_null(), "LLVM cannot disassemble for {processor}");
        Ok(Self { context, disassemble })
    }

    /// The text and the length of the instruction that `code` starts with.
    pub fn first(&self, code: &[u8]) -> Option<(String, usize)> {
        let mut text = [0; 256];
        // SAFETY: the context is live, and each pointer comes with its slice's length.
        let length = unsafe {
            (self.disassemble)(self.context, code.as_ptr(), code.len() as u64, 0, text.as_mut_ptr(), text.len())
        };
        let text = CStr::from_bytes_until_nul(&text).ok()?.to_str().ok()?;
        (length > 0).then(|| (text.trim().to_owned(), length))
    }
}
