//! The few calls of the HIP runtime that a program needs. Most are CUDA's under other names.

use std::ffi::{c_char, c_int, c_void};
use std::slice;

use anyhow::{Context, Result, ensure};

use super::driver::Status;
use super::parameters::{Handle, Out, handle_of, module_of};
use super::runtime::*;
use super::session::{Session, with_session};
use crate::amdgcn::target_of;
use crate::device::ModuleId;
use crate::load::code_objects;
use crate::machine::Launch;
use crate::memory::pinned;

/// Runs the kernel for an image's constructors or destructors, if it has one.
fn run_if_present(session: &mut Session, module: ModuleId, name: &str) -> Result<()> {
    let one_thread = Launch { grid: [1; 3], block: [1; 3], dynamic_shared_size: 0, arguments: &[] };
    session.device.kernel(module, name).map_or(Ok(()), |kernel| session.launch(kernel, &one_thread))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __hipRegisterFatBinary(descriptor: &Descriptor) -> Handle {
    with_session(|session| {
        ensure!((descriptor.magic, descriptor.version) == (0x4849_5046, 1), "not the descriptor of a HIP bundle");
        // SAFETY: the descriptor points to a whole bundle, and only the ranges that it describes are asked for.
        let images =
            code_objects(|start, length| unsafe { slice::from_raw_parts(descriptor.fat_binary.add(start), length) })?;
        // If none is for a simulated GPU, loading the first says so.
        let image = images.iter().find(|image| target_of(image).is_ok()).or(images.first());
        let module = session.device.load_code_object(image.context("the bundle holds no image")?)?;
        run_if_present(session, module, "amdgcn.device.init").map(|()| handle_of(module))
    })
}

#[unsafe(no_mangle)]
extern "C" fn __hipUnregisterFatBinary(module: Handle) {
    with_session(|session| run_if_present(session, module_of(module), "amdgcn.device.fini"));
    __cudaUnregisterFatBinary(module);
}

/// Managed memory is the host's here, and kernels may use it too.
#[unsafe(no_mangle)]
extern "C" fn hipMallocManaged(address: Out<u64>, size: usize) -> Status {
    address.write(with_session(|_| pinned().allocate(size).context("managed memory is full")));
    Status::Success
}

#[unsafe(no_mangle)]
extern "C" fn hipFree(address: u64) -> Status {
    if pinned().free(address).is_ok() { Status::Success } else { cudaFree(address) }
}

macro_rules! same_as_cuda {
    ($($hip:ident = $cuda:ident($($name:ident: $ty:ty),*) $(-> $result:ty)?;)*) => {$(
        #[unsafe(no_mangle)]
        #[allow(unused_unsafe)]
        unsafe extern "C" fn $hip($($name: $ty),*) $(-> $result)? {
            // SAFETY: both calls have the same contract.
            unsafe { $cuda($($name),*) }
        }
    )*};
}

same_as_cuda! {
    __hipRegisterFunction =
        __cudaRegisterFunction(module: Handle, host: *const c_void, unused: usize, name: *const c_char);
    __hipRegisterVar = __cudaRegisterVar(module: Handle, host: *const c_void, unused: usize, name: *const c_char);
    __hipPushCallConfiguration = __cudaPushCallConfiguration(grid: Dim3, block: Dim3, shared: usize) -> Status;
    __hipPopCallConfiguration =
        __cudaPopCallConfiguration(grid: Out<Dim3>, block: Out<Dim3>, shared: Out<usize>, to: Out<Handle>) -> Status;
    hipLaunchKernel =
        cudaLaunchKernel(stub: *const c_void, grid: Dim3, block: Dim3, list: *const *const u8, shared: usize) -> Status;
    hipDeviceSynchronize = cudaDeviceSynchronize() -> Status;
    hipGetLastError = cudaGetLastError() -> Status;
    hipPeekAtLastError = cudaPeekAtLastError() -> Status;
    hipGetSymbolAddress = cudaGetSymbolAddress(address: Out<u64>, host: *const c_void) -> Status;
    hipMalloc = cudaMalloc(address: Out<u64>, size: usize) -> Status;
    hipMemcpy = cudaMemcpy(to: *mut u8, from: *const u8, size: usize, direction: c_int) -> Status;
}
