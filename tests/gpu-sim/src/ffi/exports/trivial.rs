//! The calls of CUDA's driver that describe the device, or that have nothing to do on one synchronous GPU.
//!
//! libomptarget finds no device unless every call that it knows is exported, also those it never makes.
//! Parameters that are not used are left out, which C's calling convention allows.

use std::ffi::{c_char, c_int, c_uint};
use std::slice;

use super::always::always;
use super::driver::{Status, give};
use super::parameters::{Handle, Out};
use crate::code::WARP_SIZE;
use crate::machine::{MAX_THREADS_PER_BLOCK, USUAL_RESIDENT_BLOCKS};
use crate::memory::GlobalMemory;
use crate::run::MAX_SHARED_PER_BLOCK;

/// Exports functions that store a fixed value through their first parameter.
macro_rules! answer {
    ($($name:ident: $ty:ty = $value:expr;)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name(result: Out<$ty>) -> Status {
            give(result, $value)
        }
    )*};
}

always!(Status::Success =>
    cuDevicePrimaryCtxSetFlags_v2 cuDevicePrimaryCtxRelease_v2 cuCtxSetCurrent cuCtxSetLimit cuModuleUnload
    cuStreamDestroy_v2 cuStreamSynchronize cuStreamQuery cuStreamWaitEvent
    cuEventDestroy cuEventRecord cuEventSynchronize cuEventQuery
);

// These need a second device, or memory that both sides address.
always!(Status::NotSupported =>
    cuCtxEnablePeerAccess cuMemcpyPeerAsync cuMemAllocHost_v2 cuMemFreeHost cuMemAllocManaged
    cuMemAllocAsync cuMemFreeAsync
);

// Only liboffload's own API reaches these, and no OpenMP construct.
always!(Status::NotSupported =>
    cuFuncSetAttribute cuLaunchHostFunc cuStreamAddCallback cuOccupancyMaxPotentialBlockSize
    cuMemsetD8Async cuMemsetD16Async cuMemsetD32Async cuMemsetD2D8Async cuMemsetD2D16Async cuMemsetD2D32Async
);

answer! {
    cuDeviceGetUuid: [u8; 16] = *b"offlink gpu-sim0";
    cuDriverGetVersion: c_int = 13000;
    cuDeviceGetCount: c_int = 1;
    cuDeviceGet: c_int = 0;
    cuCtxGetDevice: c_int = 0;
    cuDeviceCanAccessPeer: c_int = 0;
    cuDeviceTotalMem_v2: usize = GlobalMemory::CAPACITY;
    cuDevicePrimaryCtxRetain: Handle = 1;
    cuStreamCreate: Handle = 1;
    cuEventCreate: Handle = 1;
}

#[unsafe(no_mangle)]
extern "C" fn cuDevicePrimaryCtxGetState(_device: c_int, flags: Out<c_uint>, active: Out<c_int>) -> Status {
    flags.write(0);
    give(active, 0)
}

#[unsafe(no_mangle)]
extern "C" fn cuCtxGetLimit(value: Out<usize>, limit: c_int) -> Status {
    const STACK_SIZE: c_int = 0;
    const HEAP_SIZE: c_int = 2;
    match limit {
        STACK_SIZE => give(value, 1 << 10),
        HEAP_SIZE => give(value, 8 << 20),
        _ => Status::InvalidValue,
    }
}

/// An sm_80 GPU with few multiprocessors. The numbers are those of `CUdevice_attribute`.
#[unsafe(no_mangle)]
extern "C" fn cuDeviceGetAttribute(value: Out<c_int>, attribute: c_int) -> Status {
    let answer = match attribute {
        1..=3 => MAX_THREADS_PER_BLOCK, // in all, along x, along y
        4 => 64,                        // along z
        5 => i32::MAX as usize,         // blocks along x
        6 | 7 => 65535,                 // along y, along z
        8 => MAX_SHARED_PER_BLOCK,
        10 => WARP_SIZE,
        16 => USUAL_RESIDENT_BLOCKS, // multiprocessors
        39 => 2048,                  // threads on each
        75 => 8,                     // compute capability
        76 => 0,
        _ => return Status::InvalidValue,
    };
    give(value, answer as c_int)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuDeviceGetName(buffer: *mut u8, size: c_int) -> Status {
    let name = c"gpu-sim".to_bytes_with_nul();
    if usize::try_from(size).map_or(true, |size| size < name.len()) {
        return Status::InvalidValue;
    }
    // SAFETY: the caller's buffer has `size` bytes, which is enough.
    unsafe { slice::from_raw_parts_mut(buffer, name.len()) }.copy_from_slice(name);
    Status::Success
}

#[unsafe(no_mangle)]
extern "C" fn cuGetErrorString(status: c_int, text: Out<*const c_char>) -> Status {
    let description = match status {
        _ if status == Status::Success as c_int => c"no error",
        _ if status == Status::OutOfMemory as c_int => c"out of memory",
        _ if status == Status::NotFound as c_int => c"named symbol not found",
        _ if status == Status::NotSupported as c_int => c"not supported by the simulator",
        _ => c"invalid argument",
    };
    give(text, description.as_ptr())
}
