//! The only unsafe code: the CUDA driver API that this library exports, and the C library calls that it makes.

mod driver;
mod registration;
mod session;
pub mod stdio;
mod trivial;
