//! The few calls of the CUDA runtime API that a program needs to launch kernels and exchange data with them.
//!
//! A preloaded library comes first in symbol lookup, so these stand in for those of a shared libcudart.
//! Callers owe what that API asks of them. Trailing parameters that are not used are left out.

use std::cell::{Cell, RefCell};
use std::ffi::{CStr, c_char, c_int, c_void};
use std::slice;

use anyhow::{Context, bail, ensure};

use super::driver::{self, Status, give, succeed};
use super::parameters::{Handle, Out, handle_of, module_of};
use super::session::with_session;
use crate::load::{FAT_BINARY_HEADER_SIZE, cubin_for_sm_80, fat_binary_size};
use crate::machine::Launch;

#[repr(C)]
pub struct Descriptor {
    pub magic: u32,
    pub version: u32,
    pub fat_binary: *const u8,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Dim3([u32; 3]);

thread_local! {
    /// What stands between `<<<` and `>>>`, on its way to the kernel's host stub.
    static CONFIGURATIONS: RefCell<Vec<(Dim3, Dim3, usize)>> = const { RefCell::new(Vec::new()) };
    /// Only an allocation sets it, since any other failure ends the run.
    static LAST_ERROR: Cell<Status> = const { Cell::new(Status::Success) };
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __cudaRegisterFatBinary(descriptor: &Descriptor) -> Handle {
    with_session(|session| {
        ensure!((descriptor.magic, descriptor.version) == (0x4662_43B1, 1), "not the descriptor of a fat binary");
        let start = descriptor.fat_binary;
        // SAFETY: the descriptor points to a whole fat binary, which starts with its header.
        let size = fat_binary_size(unsafe { slice::from_raw_parts(start, FAT_BINARY_HEADER_SIZE) })?;
        // SAFETY: the header gives its size.
        let cubin = cubin_for_sm_80(unsafe { slice::from_raw_parts(start, size) })?;
        session.device.load_image(cubin, &session.saved_files).map(handle_of)
    })
}

#[unsafe(no_mangle)]
extern "C" fn __cudaRegisterFatBinaryEnd() {}

#[unsafe(no_mangle)]
pub extern "C" fn __cudaUnregisterFatBinary(module: Handle) {
    with_session(|session| {
        session.registered.retain(|_, (owner, _)| handle_of(*owner) != module);
        Ok(())
    });
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn __cudaRegisterFunction(module: Handle, host: *const c_void, _: usize, name: *const c_char) {
    // SAFETY: the API takes a C string.
    let name = unsafe { CStr::from_ptr(name) }.to_string_lossy().into_owned();
    with_session(|session| Ok(session.registered.insert(host.addr(), (module_of(module), name))));
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn __cudaRegisterVar(module: Handle, host: *const c_void, _: usize, name: *const c_char) {
    // SAFETY: both calls have the same contract.
    unsafe { __cudaRegisterFunction(module, host, 0, name) }
}

#[unsafe(no_mangle)]
pub extern "C" fn __cudaPushCallConfiguration(grid: Dim3, block: Dim3, shared_size: usize) -> Status {
    CONFIGURATIONS.with_borrow_mut(|stack| stack.push((grid, block, shared_size)));
    Status::Success
}

#[unsafe(no_mangle)]
pub extern "C" fn __cudaPopCallConfiguration(
    grid: Out<Dim3>,
    block: Out<Dim3>,
    shared_size: Out<usize>,
    stream: Out<Handle>,
) -> Status {
    let Some(pushed) = CONFIGURATIONS.with_borrow_mut(Vec::pop) else { return Status::InvalidValue };
    grid.write(pushed.0);
    block.write(pushed.1);
    shared_size.write(pushed.2);
    give(stream, 0)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cudaLaunchKernel(
    stub: *const c_void,
    Dim3(grid): Dim3,
    Dim3(block): Dim3,
    values: *const *const u8,
    dynamic_shared_size: usize,
) -> Status {
    succeed(|session| {
        let (module, name) = session.registered.get(&stub.addr()).context("launch of an unregistered kernel")?;
        let kernel = session.device.kernel(*module, name).with_context(|| format!("the image lacks kernel {name}"))?;
        let mut arguments = Vec::new();
        for (index, place) in session.device.parameters(kernel).into_iter().enumerate() {
            arguments.resize(place.start, 0);
            // SAFETY: the caller passes a pointer to a value for each of the kernel's parameters.
            arguments.extend_from_slice(unsafe { slice::from_raw_parts(*values.add(index), place.len()) });
        }
        session.launch(kernel, &Launch { grid, block, dynamic_shared_size, arguments: &arguments })
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn cudaDeviceSynchronize() -> Status {
    Status::Success
}

#[unsafe(no_mangle)]
pub extern "C" fn cudaGetSymbolAddress(address: Out<u64>, host: *const c_void) -> Status {
    let found = with_session(|session| {
        let (module, name) = session.registered.get(&host.addr()).context("use of an unregistered variable")?;
        session.device.variable(*module, name).with_context(|| format!("the image lacks variable {name}"))
    });
    give(address, found.0)
}

#[unsafe(no_mangle)]
pub extern "C" fn cudaMalloc(address: Out<u64>, size: usize) -> Status {
    let status = driver::cuMemAlloc_v2(address, size);
    if status != Status::Success {
        LAST_ERROR.set(status);
    }
    status
}

#[unsafe(no_mangle)]
pub extern "C" fn cudaGetLastError() -> Status {
    LAST_ERROR.replace(Status::Success)
}

#[unsafe(no_mangle)]
pub extern "C" fn cudaPeekAtLastError() -> Status {
    LAST_ERROR.get()
}

#[unsafe(no_mangle)]
pub extern "C" fn cudaFree(address: u64) -> Status {
    if address == 0 { Status::Success } else { driver::cuMemFree_v2(address) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cudaMemcpy(to: *mut u8, from: *const u8, size: usize, direction: c_int) -> Status {
    let [to_device, from_device] = [to.addr(), from.addr()].map(|address| address as u64);
    match direction {
        // SAFETY: the caller's buffer has `size` bytes.
        1 => unsafe { driver::cuMemcpyHtoD_v2(to_device, from, size) },
        // SAFETY: likewise.
        2 => unsafe { driver::cuMemcpyDtoH_v2(to, from_device, size) },
        3 => driver::cuMemcpyDtoDAsync_v2(to_device, from_device, size, 0),
        _ => succeed(|_| bail!("cudaMemcpy must be told which side is the device")),
    }
}
