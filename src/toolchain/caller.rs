//! The process that started offlink, which is usually a compiler's driver.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::parent_id;
use std::path::PathBuf;

/// The caller's program, with symbolic links followed.
pub fn program() -> Option<PathBuf> {
    fs::canonicalize(format!("/proc/{}/exe", parent_id())).ok()
}

/// The caller's program, if it is a clang or a flang.
pub fn compiler() -> Option<PathBuf> {
    program().filter(|program| program.file_name().is_some_and(|name| name.to_string_lossy().contains("lang")))
}

/// What the user gave the compiler that called us, if one did.
pub fn compilers_arguments() -> Vec<OsString> {
    compiler().map(|_| command_line().split_off(1)).unwrap_or_default()
}

/// The folder above the caller's `bin`, without following symbolic links. Build systems such as Bazel put a toolchain
/// together from such links.
pub fn prefix_as_called() -> Option<PathBuf> {
    let program = which::which(command_line().first()?).ok()?;
    Some(program.parent()?.parent()?.to_owned())
}

fn command_line() -> Vec<OsString> {
    let words = fs::read(format!("/proc/{}/cmdline", parent_id())).unwrap_or_default();
    words.split(|&byte| byte == 0).map(|word| OsStr::from_bytes(word).into()).collect()
}
