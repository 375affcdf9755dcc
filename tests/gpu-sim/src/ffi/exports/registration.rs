//! Intercepts an OpenMP program's registration calls, which arrive here since a preloaded library comes first in lookup.
//!
//! They show which AMD GPU the program wants, and whether it requires unified memory. They go on to libomptarget with
//! an older ELF header on each cubin of CUDA 13, since libomptarget 19 cannot read the newer one.

use std::collections::BTreeMap;
use std::ffi::{CStr, c_void};
use std::slice;
use std::sync::Mutex;

use anyhow::anyhow;

use super::hsa::offer_gpu_for;
use super::session::stop;
use crate::load::with_cuda_12_header;
use crate::memory::unified;

/// `__tgt_device_image`
#[repr(C)]
#[derive(Clone, Copy)]
struct Image {
    start: *const u8,
    end: *const u8,
    entries: [*const c_void; 2],
}

/// `__tgt_bin_desc`
#[repr(C)]
#[derive(Clone, Copy)]
struct Descriptor {
    image_count: u32,
    images: *const Image,
    entries: [*const c_void; 2],
}

/// From the address of a program's descriptor to that of the copy. Copies are never freed.
static COPIES: Mutex<BTreeMap<usize, usize>> = Mutex::new(BTreeMap::new());

#[unsafe(no_mangle)]
unsafe extern "C" fn __tgt_register_lib(original: &Descriptor) {
    let [start, end] = original.entries;
    if start < end {
        // SAFETY: the linker wrapper makes them the bounds of one array.
        if requires_unified_memory(unsafe { slice::from_raw_parts(start.cast(), end.addr() - start.addr()) }) {
            unified::turn_on();
        }
    }
    let rewrite = |image: &Image| {
        // SAFETY: the linker wrapper makes `start` and `end` the bounds of one array.
        let bytes = unsafe { slice::from_raw_parts(image.start, image.end.addr() - image.start.addr()) };
        offer_gpu_for(bytes);
        let copy = with_cuda_12_header(bytes).map_or(bytes, |copy| copy.leak()).as_ptr_range();
        Image { start: copy.start, end: copy.end, ..*image }
    };
    // SAFETY: the descriptor points to that many images.
    let images = (0..original.image_count as usize).map(|index| rewrite(unsafe { &*original.images.add(index) }));
    let copy = Box::into_raw(Box::new(Descriptor { images: Vec::from_iter(images).leak().as_ptr(), ..*original }));
    COPIES.lock().expect("a panic here aborts").insert(std::ptr::from_ref(original).addr(), copy.expose_provenance());
    // SAFETY: the copy is as valid as the original, and lives for ever.
    unsafe { call_libomptarget(c"__tgt_register_lib", copy) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __tgt_unregister_lib(original: *const Descriptor) {
    let copy = COPIES.lock().expect("a panic here aborts").remove(&original.addr());
    // SAFETY: this is the descriptor that libomptarget was given.
    unsafe { call_libomptarget(c"__tgt_unregister_lib", copy.map_or(original, std::ptr::with_exposed_provenance)) }
}

/// `entries` is a program's table of offload entries, one of which holds its `requires` directives.
fn requires_unified_memory(entries: &[u8]) -> bool {
    const REQUIREMENTS: u8 = 0x10;
    const UNIFIED_SHARED_MEMORY: u8 = 0x08;
    // Since LLVM 20, an entry starts with eight zeros and its version.
    let is_versioned =
        entries.len().is_multiple_of(56) && entries.chunks(56).all(|entry| entry[..10] == *b"\0\0\0\0\0\0\0\0\x01\0");
    let (size, flags, data) = if is_versioned { (56, 12, 40) } else { (32, 24, 28) };
    entries.chunks_exact(size).any(|entry| entry[flags] & REQUIREMENTS != 0 && entry[data] & UNIFIED_SHARED_MEMORY != 0)
}

/// # Safety
/// `name` is a function that takes a descriptor, and `descriptor` is valid for it.
unsafe fn call_libomptarget(name: &CStr, descriptor: *const Descriptor) {
    // SAFETY: `name` is a C string, the caller vouches for the function's type, and null becomes `None`.
    unsafe {
        let next = libc::dlsym(libc::RTLD_NEXT, name.as_ptr());
        let function = std::mem::transmute::<*mut c_void, Option<unsafe extern "C" fn(*const Descriptor)>>(next);
        function.unwrap_or_else(|| stop(anyhow!("the program itself must link to libomptarget")))(descriptor);
    }
}
