//! LLVM's numbers for the kinds of memory of a GPU. They are the same for both vendors.

/// A pointer of this space may lead into any other.
pub const GENERIC_MEMORY: u32 = 0;
pub const GLOBAL_MEMORY: u32 = 1;
/// What the threads of one team share.
pub const SHARED_MEMORY: u32 = 3;
/// NVIDIA has 64 KiB of this for a whole image.
pub const CONSTANT_MEMORY: u32 = 4;
/// A thread's own stack.
pub const STACK_MEMORY: u32 = 5;
