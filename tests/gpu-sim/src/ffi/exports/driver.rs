//! The calls of CUDA's driver that do work: modules, memory and launches. Each finishes before it returns, so streams
//! mean nothing.
//!
//! Callers owe what the CUDA driver API asks of them.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::slice;

use anyhow::{Context, Result, bail, ensure};

use super::parameters::{Handle, Out, handle_of, module_of};
use super::session::{Session, with_session};
use crate::device::KernelId;
use crate::load::{ELF_HEADER_SIZE, elf_size};
use crate::machine::Launch;

/// `CUresult`
#[repr(C)]
#[derive(Clone, Copy, PartialEq)]
pub enum Status {
    Success = 0,
    InvalidValue = 1,
    OutOfMemory = 2,
    NotFound = 500,
    NotSupported = 801,
}

pub fn give<T>(result: Out<T>, value: T) -> Status {
    result.write(value);
    Status::Success
}

pub fn succeed(action: impl FnOnce(&mut Session) -> Result<()>) -> Status {
    with_session(action);
    Status::Success
}

fn kernel_of(session: &Session, handle: Handle) -> Result<KernelId> {
    session.kernels.get(handle.wrapping_sub(1)).copied().context("invalid kernel handle")
}

#[unsafe(no_mangle)]
extern "C" fn cuInit(_flags: c_uint) -> Status {
    succeed(|_| Ok(()))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuModuleLoadDataEx(module: Out<Handle>, image: *const u8) -> Status {
    let id = with_session(|session| {
        // SAFETY: libomptarget passes a whole ELF file, which starts with its header.
        let size = elf_size(unsafe { slice::from_raw_parts(image, ELF_HEADER_SIZE) })?;
        // SAFETY: that file contains the tables that its header describes.
        session.device.load_image(unsafe { slice::from_raw_parts(image, size) }, &session.saved_files)
    });
    give(module, handle_of(id))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuModuleGetFunction(kernel: Out<Handle>, module: Handle, name: *const c_char) -> Status {
    // SAFETY: the API takes a C string.
    let name = unsafe { CStr::from_ptr(name) }.to_string_lossy();
    with_session(|session| {
        let Some(id) = session.device.kernel(module_of(module), &name) else {
            return Ok(Status::NotFound);
        };
        session.kernels.push(id);
        Ok(give(kernel, session.kernels.len()))
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuModuleGetGlobal_v2(
    address: Option<Out<u64>>,
    size: Option<Out<usize>>,
    module: Handle,
    name: *const c_char,
) -> Status {
    // SAFETY: the API takes a C string.
    let name = unsafe { CStr::from_ptr(name) }.to_string_lossy();
    let found = with_session(|session| Ok(session.device.variable(module_of(module), &name)));
    let Some(found) = found else { return Status::NotFound };
    address.map(|address| address.write(found.0));
    size.map(|size| size.write(found.1));
    Status::Success
}

#[unsafe(no_mangle)]
extern "C" fn cuFuncGetAttribute(value: Out<c_int>, attribute: c_int, kernel: Handle) -> Status {
    const MAX_THREADS_PER_BLOCK: c_int = 0;
    if attribute != MAX_THREADS_PER_BLOCK {
        return Status::InvalidValue;
    }
    give(value, with_session(|session| Ok(session.device.max_threads(kernel_of(session, kernel)?))) as c_int)
}

/// Callers count the parameters by asking until this fails.
#[unsafe(no_mangle)]
extern "C" fn cuFuncGetParamInfo(kernel: Handle, index: usize, offset: Out<usize>, size: Option<Out<usize>>) -> Status {
    let found = with_session(|session| Ok(session.device.parameters(kernel_of(session, kernel)?).get(index).cloned()));
    let Some(bytes) = found else { return Status::InvalidValue };
    size.map(|size| size.write(bytes.len()));
    give(offset, bytes.start)
}

#[unsafe(no_mangle)]
pub extern "C" fn cuMemAlloc_v2(address: Out<u64>, size: usize) -> Status {
    with_session(|session| Ok(session.device.allocate(size))).map_or(Status::OutOfMemory, |start| give(address, start))
}

#[unsafe(no_mangle)]
pub extern "C" fn cuMemFree_v2(address: u64) -> Status {
    succeed(|session| session.device.free(address))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuMemcpyHtoD_v2(to: u64, from: *const u8, size: usize) -> Status {
    succeed(|session| {
        if size > 0 {
            let to = session.device.memory(to, size).context("copy to the device")?;
            // SAFETY: the caller's buffer has `size` bytes, and cannot overlap device memory, which it cannot address.
            unsafe { from.copy_to_nonoverlapping(to.as_mut_ptr(), size) };
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuMemcpyDtoH_v2(to: *mut u8, from: u64, size: usize) -> Status {
    succeed(|session| {
        if size > 0 {
            let from = session.device.memory(from, size).context("copy from the device")?;
            // SAFETY: the caller's buffer has `size` bytes, and cannot overlap device memory, which it cannot address.
            unsafe { to.copy_from_nonoverlapping(from.as_ptr(), size) };
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuMemcpyHtoDAsync_v2(to: u64, from: *const u8, size: usize, _stream: Handle) -> Status {
    // SAFETY: both calls have the same contract.
    unsafe { cuMemcpyHtoD_v2(to, from, size) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuMemcpyDtoHAsync_v2(to: *mut u8, from: u64, size: usize, _stream: Handle) -> Status {
    // SAFETY: both calls have the same contract.
    unsafe { cuMemcpyDtoH_v2(to, from, size) }
}

#[unsafe(no_mangle)]
pub extern "C" fn cuMemcpyDtoDAsync_v2(to: u64, from: u64, size: usize, _stream: Handle) -> Status {
    succeed(|session| {
        let bytes = session.device.memory(from, size).context("copy within the device")?.to_vec();
        session.device.memory(to, size).context("copy within the device")?.copy_from_slice(&bytes);
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuLaunchKernel(
    kernel: Handle,
    grid_x: c_uint,
    grid_y: c_uint,
    grid_z: c_uint,
    block_x: c_uint,
    block_y: c_uint,
    block_z: c_uint,
    dynamic_shared_size: c_uint,
    _stream: Handle,
    separate_arguments: *const c_void,
    extra: *const *const c_void,
) -> Status {
    succeed(|session| {
        ensure!(separate_arguments.is_null(), "kernel arguments must come in one buffer, as libomptarget passes them");
        let launch = Launch {
            grid: [grid_x, grid_y, grid_z],
            block: [block_x, block_y, block_z],
            dynamic_shared_size: dynamic_shared_size as usize,
            // SAFETY: `extra` is the API's list, and stays valid during this call.
            arguments: unsafe { packed_arguments(extra) }?,
        };
        session.launch(kernel_of(session, kernel)?, &launch)
    })
}

/// # Safety
/// `extra` is null, or a list of keys and values that ends with a null key.
unsafe fn packed_arguments<'a>(mut extra: *const *const c_void) -> Result<&'a [u8]> {
    const BUFFER: usize = 1;
    const BUFFER_SIZE: usize = 2;
    let (mut buffer, mut size) = (std::ptr::null(), 0);
    // SAFETY: each key is followed by its value, which points to the buffer or to the buffer's size.
    unsafe {
        while !extra.is_null() && !(*extra).is_null() {
            match (*extra).addr() {
                BUFFER => buffer = (*extra.add(1)).cast::<u8>(),
                BUFFER_SIZE => size = *(*extra.add(1)).cast::<usize>(),
                key => bail!("unknown launch option {key}"),
            }
            extra = extra.add(2);
        }
        Ok(if buffer.is_null() { &[] } else { slice::from_raw_parts(buffer, size) })
    }
}
