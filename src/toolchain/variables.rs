//! The environment variables with which a user chooses tools.

use std::env;
use std::path::PathBuf;

pub const LIBRARY_VARIABLE: &str = "OFFLINK_LIBLLVM";
pub const PREFIX_VARIABLE: &str = "OFFLINK_LLVM_PREFIX";

/// The path that a variable holds. An empty variable counts as unset, or it would name the current folder.
pub fn path_in(variable: &str) -> Option<PathBuf> {
    env::var_os(variable).filter(|path| !path.is_empty()).map(PathBuf::from)
}
