//! The environment variables with which a user chooses tools.

pub const LIBRARY_VARIABLE: &str = "OFFLINK_LIBLLVM";
pub const PREFIX_VARIABLE: &str = "OFFLINK_LLVM_PREFIX";
