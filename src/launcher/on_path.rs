//! Finds and starts the real programs that the launcher's scripts stand for.
//!
//! Those programs get a `PATH` without the scripts. CMake would record a script as the compiler and look for the
//! compiler's files beside it, so it is given a compiler launcher instead. A compiler cache would judge by the script
//! whether the compiler has changed.

use anyhow::{Context, Result};
use regex::bytes::Regex;
use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

const CMAKES: [&str; 2] = ["cmake", "cmake3"];
const COMPILER_CACHES: [&str; 2] = ["ccache", "sccache"];
/// What the C library searches if `PATH` is not set.
pub const DEFAULT_PATH: &str = "/bin:/usr/bin";
/// The script that takes the compiler as its first argument.
pub const ANY_COMPILER: &str = "offlink-compile";
/// A subfolder that holds only `ANY_COMPILER`. It goes on CMake's `PATH`, for the trial compiles.
pub const FOR_CMAKE: &str = "for-cmake";
/// CMake records its launcher. This one names no path of ours, so the build folder also works without offlink.
const CMAKE_LAUNCHER: &str =
    r#"/bin/sh;-c;command -v offlink-compile >/dev/null && exec offlink-compile "$@" || exec "$@";sh"#;
/// With these as its first argument, CMake looks for no compiler.
const CMAKE_TASKS: [&str; 3] = ["--build", "--install", "-E"];

static COMPILER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^(amd)?(clang|clang\+\+|flang|flang-new)(-[0-9]+)?$").expect("a valid pattern"));

pub fn is_compiler(program: &Path) -> bool {
    program.file_name().is_some_and(|name| COMPILER.is_match(name.as_bytes()))
}

/// Whether a program of this name gets a script. AMD's compilers need none.
pub fn is_launched(program: &Path) -> bool {
    let is_amds = program.file_name().is_some_and(|name| name.as_bytes().starts_with(b"amd"));
    is_compiler(program) && !is_amds || CMAKES.iter().chain(&COMPILER_CACHES).any(|name| program.ends_with(name))
}

/// `PATH` without any folder of the launcher's scripts.
fn real_folders() -> Vec<PathBuf> {
    all_folders().into_iter().filter(|folder| !folder.join(ANY_COMPILER).exists()).collect()
}

fn all_folders() -> Vec<PathBuf> {
    env::split_paths(&env::var_os("PATH").unwrap_or(DEFAULT_PATH.into())).collect()
}

/// The wanted programs on `PATH`: each name once, with the file that it stands for.
pub fn programs(is_wanted: fn(&Path) -> bool) -> BTreeMap<OsString, PathBuf> {
    let entries = real_folders().into_iter().rev().flat_map(fs::read_dir).flatten().flatten();
    entries
        .map(|entry| (entry.file_name(), entry.path()))
        .filter(|(_, path)| is_wanted(path) && which::which(path).is_ok())
        .collect()
}

/// The command for the program that a script stands for. Its `PATH` lacks the scripts, or ccache under a compiler's
/// name would run one again.
pub fn real_command(program: &OsStr, arguments: &[OsString]) -> Result<Command> {
    let path = env::join_paths(real_folders())?;
    let real =
        which::which_in(program, Some(&path), ".").with_context(|| format!("cannot find {}", program.display()))?;
    let mut command = Command::new(&real);
    command.args(arguments);
    if !CMAKES.iter().any(|name| real.ends_with(name)) {
        command.env("PATH", path);
    } else if arguments.first().is_none_or(|first| CMAKE_TASKS.iter().all(|task| first != task)) {
        let inner = all_folders().into_iter().map(|folder| folder.join(FOR_CMAKE));
        let path = env::join_paths(inner.filter(|folder| folder.join(ANY_COMPILER).exists()).chain(real_folders()))?;
        command.env("PATH", path).envs(["C", "CXX", "Fortran"].map(cmake_launcher));
    }
    Ok(command)
}

/// CMake's launcher variable for the language, and its value: our launcher, and then any that the user has set.
fn cmake_launcher(language: &str) -> (String, OsString) {
    let variable = format!("CMAKE_{language}_COMPILER_LAUNCHER");
    let old = env::var_os(&variable).filter(|old| !old.is_empty() && old != CMAKE_LAUNCHER);
    (variable, Vec::from_iter([CMAKE_LAUNCHER.into()].into_iter().chain(old)).join(";".as_ref()))
}
