//! Reads the environment variables that hold paths.

use std::env;
use std::path::PathBuf;

/// The path that a variable holds. An empty variable counts as unset, or it would name the current folder.
pub fn path_in(variable: &str) -> Option<PathBuf> {
    env::var_os(variable).filter(|path| !path.is_empty()).map(PathBuf::from)
}
