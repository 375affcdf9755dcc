//! Names and numbers that compilers and runtimes have fixed.

pub mod amd_notes;
pub mod amd_registers;
mod lists;
pub mod name_fields;
mod runtimes;

pub use crate::ffi::llvm::address_space::*;
pub use crate::image::KERNEL_START;
pub use lists::*;
pub use runtimes::*;

/// The kernels that run an NVIDIA image's constructors, and its destructors.
pub const NVIDIAS_STRUCTOR_KERNELS: [&str; 2] = ["nvptx$device$init", "nvptx$device$fini"];
pub const KERNEL_ENVIRONMENT_SUFFIX: &[u8] = crate::image::ENVIRONMENT_SUFFIX.as_bytes();

/// The module flag that gives the version of an AMD image's format, times 100.
pub const CODE_OBJECT_VERSION: &str = "amdhsa_code_object_version";
/// The module flag of `-mcmodel`.
pub const CODE_MODEL: &str = "Code Model";
/// The attributes that bound an AMD function's threads in a block, and its waves for each execution unit.
pub const THREADS_ATTRIBUTE: &str = "amdgpu-flat-work-group-size";
pub const WAVES_ATTRIBUTE: &str = "amdgpu-waves-per-eu";
/// The attribute that lists a function's features.
pub const FEATURES_ATTRIBUTE: &str = "target-features";
/// The start of the feature that gives an AMD function's number of lanes, as in `+wavefrontsize64`.
pub const WAVE_FEATURE: &str = "+wavefrontsize";
/// A value of `THREADS_ATTRIBUTE` that allows only a block of one wave, to which all registers are open.
pub const ONE_WAVE_OF_THREADS: &[u8] = b"1,32";

/// LLVM aligns a variable in shared memory by its size, up to this, so that it can be read in wide pieces.
pub const SHARED_MEMORY_ALIGNMENT: u64 = 16;

/// Our own attributes. Their value is a function's index among the part's entries (the functions that it compiles for
/// other parts), or among its callees (other parts' entries).
pub const ENTRY_MARK: &str = "offlink-entry";
pub const CALLEE_MARK: &str = "offlink-callee";

/// A symbol's name, which need not be text.
pub type Name = Box<[u8]>;

/// The wave sizes that a value of `FEATURES_ATTRIBUTE` turns on, in its order.
pub fn wave_sizes(features: &[u8]) -> impl Iterator<Item = u32> {
    let sizes = features.split(|&byte| byte == b',').filter_map(|each| each.strip_prefix(WAVE_FEATURE.as_bytes()));
    sizes.filter_map(|size| str::from_utf8(size).ok()?.parse().ok())
}
