//! The calls of CUDA, HIP and HSA that this library answers.

mod always;
mod driver;
mod hip;
mod hsa;
mod parameters;
mod registration;
mod runtime;
mod session;
mod trivial;
