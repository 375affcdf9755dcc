//! The names that the OpenMP device runtime and the vendors' libraries define.

use super::lists::starts_with_any;

/// Starts the names of the OpenMP runtime's entry points, which the compiler calls. They use a function pointer only
/// while the kernel that passed it runs.
pub const RUNTIME_PREFIX: &str = "__kmpc_";
/// Starts the names of the entry points that start a parallel region.
pub const PARALLEL_PREFIX: &str = "__kmpc_parallel_";
/// The entry point for a reduction over the threads of one team, on both vendors' GPUs.
pub const PARALLEL_REDUCTION: &str = "__kmpc_nvptx_parallel_reduce_nowait_v2";
/// A barrier that all threads of a block call from the same place. OpenMPOpt ends each guarded region with it.
pub const ALIGNED_BARRIER: &str = "__kmpc_barrier_simple_spmd";
/// What LLVM's runtime prints with on amdgcn. Only a GPU libc has it.
pub const LIBC_PRINT: &str = "rpc_fprintf";
/// The variable through which device code has libomptarget print, by the names that releases give it.
pub const RPC_CLIENTS: [&str; 2] = ["__llvm_rpc_client", "__llvm_libc_rpc_client"];
/// Start the names that the vendors' math libraries export, and those of their inner functions.
const MATH_PREFIXES: [&str; 2] = ["__nv_", "__ocml_"];
const INNER_MATH_PREFIXES: [&str; 2] = ["__internal_", "__ocmlpriv_"];

/// Whether the name is of the OpenMP device runtime's interface: an entry point, or a routine that programs call.
pub fn is_runtime_name(name: &[u8]) -> bool {
    starts_with_any(name, &[RUNTIME_PREFIX, "omp_", "ompx_"])
}

/// Whether a vendor's math library may export the name.
pub fn is_math_entry(name: &[u8]) -> bool {
    starts_with_any(name, &MATH_PREFIXES)
}

/// Whether the name is of any function of a vendor's math library, exported or not.
pub fn is_in_math_library(name: &[u8]) -> bool {
    is_math_entry(name) || starts_with_any(name, &INNER_MATH_PREFIXES)
}

/// Whether CUDA's device runtime, `libcudadevrt.a`, may define the name.
pub fn is_cuda_runtime_name(name: &[u8]) -> bool {
    starts_with_any(name, &["cuda", "__cuda"])
}

/// Whether NVIDIA's driver defines the function when it loads an image.
pub fn is_nvidia_driver_name(name: &[u8]) -> bool {
    matches!(name, b"malloc" | b"free" | b"vprintf" | b"__assertfail")
}
