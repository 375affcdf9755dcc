//! A stand-in for `libcuda.so` that interprets the PTX of a link. `docs/simulator.md` is its manual.
//!
//! `load` finds the PTX files of an image, `ptx` parses them, `link` resolves their symbols, `decode` turns each
//! function into `code`, and `run` executes that. `ffi` offers the `Device` as the CUDA driver API.

mod alu;
mod code;
mod decode;
mod device;
mod ffi;
mod link;
pub mod load;
mod memory;
pub mod ptx;
mod run;

pub use device::{Device, KernelId, ModuleId};
pub use run::{Counts, Launch};
