//! Stands in for the drivers of NVIDIA's and AMD's GPUs. `docs/simulator.md` is its manual.
//!
//! For NVIDIA, `load` finds the PTX files of an image, `ptx` parses them, `link` resolves their `symbols`, `decode`
//! turns each function into `code`, and `run` executes that. For AMD, `amdgcn` executes the image itself. Both work on a
//! `machine` and its `memory`, and `ffi::exports` offers the `Device` as the CUDA, HSA and HIP APIs.

mod alu;
mod amdgcn;
mod code;
mod decode;
mod device;
mod ffi;
mod link;
pub mod load;
mod machine;
mod memory;
pub mod ptx;
mod run;
mod symbols;

pub use device::{Device, KernelId, ModuleId};
pub use machine::{Counts, Launch};
