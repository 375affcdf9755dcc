//! Loads libLLVM, and converts the strings, buffers and lists that its C API returns.

use super::bindings::*;
use anyhow::{Context as _, Result};
use parking_lot::Mutex;
use std::ffi::{CStr, OsStr, c_char};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::OnceLock;

/// A loaded libLLVM. A process can load only one, and never unloads it.
pub struct Llvm {
    pub(super) api: Api,
    pub major: u32,
    /// Major, minor and patch. A snapshot between releases, as vendors ship, has zeros for the last two.
    pub version: [u32; 3],
    /// `NamedMDNode::clearOperands`, which has no counterpart in the C API.
    pub(super) clear_named_metadata: unsafe extern "C" fn(LLVMNamedMDNodeRef),
    /// `cl::ResetAllOptionOccurrences`, which has none either.
    pub(super) reset_options: unsafe extern "C" fn(),
    /// `ConstantDataSequential::getRawDataValues`, which the C API has only since LLVM 21.
    pub(super) raw_data: unsafe extern "C" fn(LLVMValueRef) -> StringRef,
    on_fatal_error: fn(&str) -> !,
}

/// LLVM's class of that name.
#[repr(C)]
pub(super) struct StringRef {
    pub start: *const c_char,
    pub length: usize,
}

static LLVM: OnceLock<Llvm> = OnceLock::new();

const BACK_ENDS: [&str; 7] = ["AMDGPU", "NVPTX", "X86", "AArch64", "PowerPC", "RISCV", "SystemZ"];
const BACK_END_PIECES: [&str; 5] = ["TargetInfo", "Target", "TargetMC", "AsmPrinter", "AsmParser"];

impl Llvm {
    /// Loads the library, or returns the one already loaded. LLVM calls `on_fatal_error` where it cannot go on.
    pub fn load(path: &Path, on_fatal_error: fn(&str) -> !) -> Result<&'static Llvm> {
        static LOADING: Mutex<()> = Mutex::new(());
        let _alone = LOADING.lock();
        if let Some(llvm) = LLVM.get() {
            return Ok(llvm);
        }
        // SAFETY: the file is the libLLVM of the user's compiler, trusted as that compiler is. Each symbol is
        // called with its type in the C API, which does not change between releases. The C++
        // functions take what their names say.
        let (api, version @ [major, ..], clear_named_metadata, reset_options, raw_data) = unsafe {
            let library = libloading::Library::new(path)?;
            for back_end in BACK_ENDS {
                for piece in BACK_END_PIECES {
                    // A build may leave out back ends; asking for such a target is reported then.
                    if let Ok(initialize) = library.get::<extern "C" fn()>(format!("LLVMInitialize{back_end}{piece}")) {
                        initialize();
                    }
                }
            }
            let clear_named_metadata = *library.get("_ZN4llvm11NamedMDNode13clearOperandsEv")?;
            let reset_options = *library.get("_ZN4llvm2cl25ResetAllOptionOccurrencesEv")?;
            let raw_data = *library.get("_ZNK4llvm22ConstantDataSequential16getRawDataValuesEv")?;
            let api = Api::from_library(library).context("it lacks functions that LLVM 19 and later have")?;
            let (mut major, mut minor, mut patch) = (0, 0, 0);
            api.LLVMGetVersion(&mut major, &mut minor, &mut patch);
            api.LLVMInstallFatalErrorHandler(Some(fatal_error));
            (api, [major, minor, patch], clear_named_metadata, reset_options, raw_data)
        };
        Ok(LLVM.get_or_init(|| Llvm {
            api,
            major,
            version,
            clear_named_metadata,
            reset_options,
            raw_data,
            on_fatal_error,
        }))
    }

    /// The library's file, wherever the dynamic loader found it.
    pub fn file(&self) -> Option<&'static Path> {
        // SAFETY: `dladdr` fills the struct if it succeeds, and the name lasts since the library is never closed.
        unsafe {
            let mut found = std::mem::zeroed::<libc::Dl_info>();
            let is_found = libc::dladdr(self.api.LLVMGetVersion as *const _, &mut found) != 0;
            is_found.then(|| Path::new(OsStr::from_bytes(CStr::from_ptr(found.dli_fname).to_bytes())))
        }
    }
}

pub(super) fn loaded() -> &'static Llvm {
    LLVM.get().expect("every handle comes from a loaded libLLVM")
}

pub(super) fn api() -> &'static Api {
    &loaded().api
}

unsafe extern "C" fn fatal_error(reason: *const c_char) {
    // SAFETY: LLVM passes a NUL-terminated string.
    let reason = unsafe { CStr::from_ptr(reason) }.to_string_lossy();
    if let Some(llvm) = LLVM.get() {
        (llvm.on_fatal_error)(&reason);
    }
}

/// # Safety
/// `message` is null, or a string that LLVM allocated for the caller to free.
pub(super) unsafe fn take_message(message: *mut c_char) -> String {
    if message.is_null() {
        return String::new();
    }
    // SAFETY: as the caller promises.
    unsafe {
        let text = CStr::from_ptr(message).to_string_lossy().trim_end().to_owned();
        api().LLVMDisposeMessage(message);
        text
    }
}

/// # Safety
/// `start` is null, or points to `length` bytes that stay unchanged for `'a`.
pub(super) unsafe fn borrow_bytes<'a>(start: *const c_char, length: usize) -> &'a [u8] {
    // SAFETY: as the caller promises.
    if start.is_null() { &[] } else { unsafe { std::slice::from_raw_parts(start.cast(), length) } }
}

/// # Safety
/// `buffer` is a memory buffer that the caller owns. It is freed.
pub(super) unsafe fn take_buffer(buffer: LLVMMemoryBufferRef) -> Vec<u8> {
    // SAFETY: the bytes are copied before the buffer is freed.
    unsafe {
        let bytes = borrow_bytes(api().LLVMGetBufferStart(buffer), api().LLVMGetBufferSize(buffer)).to_vec();
        api().LLVMDisposeMemoryBuffer(buffer);
        bytes
    }
}

/// Walks one of LLVM's linked lists.
pub(super) fn list<T>(first: *mut T, next: impl Fn(*mut T) -> *mut T) -> impl Iterator<Item = *mut T> {
    let present = |item: *mut T| (!item.is_null()).then_some(item);
    std::iter::successors(present(first), move |&item| present(next(item)))
}
