//! The only unsafe code: the CUDA calls that this library exports, and the C library calls that it makes.

mod driver;
mod registration;
mod runtime;
mod session;
pub mod stdio;
mod trivial;
