//! The simulator's own calls to C and LLVM, behind safe interfaces.

pub mod disassembler;
pub mod floats;
pub mod mapped;
pub mod stdio;
