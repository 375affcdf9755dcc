//! The calls of the HSA runtime that libomptarget 19 and 22 make.
//!
//! Callers owe what that API asks of them. A reference parameter is a handle that was given out here, and trailing
//! parameters that are not used are left out. The numbers are those of `hsa.h` and `hsa_ext_amd.h`.

mod agents;
mod executables;
mod memory;
mod queues;
mod replies;
mod signals;
mod trivial;

pub use agents::offer_gpu_for;
