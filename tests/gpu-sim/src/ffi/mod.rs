//! The only unsafe code: the driver calls that this library exports, and its own calls to C and LLVM.

pub mod disassembler;
mod driver;
mod floats;
mod hip;
mod hsa;
mod registration;
mod runtime;
mod session;
pub mod stdio;
mod trivial;
pub mod unified;
