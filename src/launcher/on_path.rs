//! The folder of scripts through which a build's compilers lead to `offlink compile`.
//!
//! CMake would remember a script as the compiler, and look for the compiler's files beside it. So CMake is not shown the
//! folder, and is given a launcher instead.

use anyhow::{Context, Result};
use regex::bytes::Regex;
use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::hash::BuildHasher;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs, io};

const CMAKE: &str = "cmake";
/// The script that takes the compiler as its first argument.
const ANY_COMPILER: &str = "offlink-compile";
/// CMake remembers this too. It names no file of ours, so the build folder also works without offlink.
const CMAKE_LAUNCHER: &str =
    r#"/bin/sh;-c;command -v offlink-compile >/dev/null && exec offlink-compile "$@" || exec "$@";sh"#;
/// With these as its first argument, CMake looks for no compiler.
const CMAKE_TASKS: [&str; 3] = ["--build", "--install", "-E"];

static COMPILER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^(amd)?(clang|clang\+\+|flang|flang-new)(-[0-9]+)?$").expect("a valid pattern"));

pub fn is_compiler(program: &Path) -> bool {
    program.file_name().is_some_and(|name| COMPILER.is_match(name.as_bytes()))
}

/// Whether the folder would have a script of this program's name.
pub fn is_launched(program: &Path) -> bool {
    is_compiler(program) || program.ends_with(CMAKE)
}

/// `PATH` without any folder of such scripts.
pub fn real_folders() -> Vec<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    env::split_paths(&path).filter(|folder| !folder.join(ANY_COMPILER).exists()).collect()
}

/// The compilers on `PATH`: each name once, with the file that it stands for.
pub fn compilers() -> BTreeMap<OsString, PathBuf> {
    let entries = real_folders().into_iter().rev().flat_map(fs::read_dir).flatten().flatten();
    entries
        .map(|entry| (entry.file_name(), entry.path()))
        .filter(|(_, path)| is_compiler(path) && path.is_file())
        .collect()
}

/// The program that a script stands for. It does not see the scripts, or ccache under a compiler's name would run one again.
pub fn real_command(program: &OsStr, arguments: &[OsString]) -> Result<Command> {
    let path = env::join_paths(real_folders())?;
    let real =
        which::which_in(program, Some(&path), ".").with_context(|| format!("cannot find {}", program.display()))?;
    let mut command = Command::new(&real);
    command.args(arguments);
    if !real.ends_with(CMAKE) {
        command.env("PATH", path);
    } else if arguments.first().is_none_or(|first| CMAKE_TASKS.iter().all(|task| first != task)) {
        command.env("PATH", path).envs(["C", "CXX", "Fortran"].map(cmake_launcher));
    }
    Ok(command)
}

/// Ours comes before the user's.
fn cmake_launcher(language: &str) -> (String, OsString) {
    let variable = format!("CMAKE_{language}_COMPILER_LAUNCHER");
    let old = env::var_os(&variable).filter(|old| !old.is_empty() && old != CMAKE_LAUNCHER);
    (variable, Vec::from_iter([CMAKE_LAUNCHER.into()].into_iter().chain(old)).join(";".as_ref()))
}

/// Makes the folder inside `parent`, for the compilers that are on `PATH` now.
pub fn folder_in(parent: &Path) -> Result<PathBuf> {
    let mut programs = compilers();
    programs
        .extend(which::which_in(CMAKE, Some(env::join_paths(real_folders())?), ".").map(|file| (CMAKE.into(), file)));
    // ccache knows a compiler by its file's time, so a new compiler needs a new script.
    let version =
        |(name, file): (_, &PathBuf)| (name, file.metadata().and_then(|own| Ok((own.len(), own.modified()?))).ok());
    let folder = parent
        .join(format!("bin-{:016x}", rustc_hash::FxBuildHasher.hash_one(Vec::from_iter(programs.iter().map(version)))));
    if !folder.is_dir() {
        fill(&folder, programs.keys()).with_context(|| format!("cannot create {}", folder.display()))?;
    }
    Ok(folder)
}

fn fill<'a>(folder: &Path, names: impl Iterator<Item = &'a OsString>) -> io::Result<()> {
    let permissions = fs::Permissions::from_mode(0o777);
    let unfinished = tempfile::Builder::new().permissions(permissions).tempdir_in(folder.parent().unwrap_or(folder))?;
    let offlink = env::current_exe()?;
    let offlink = shlex::bytes::try_quote(offlink.as_os_str().as_bytes()).map_err(io::Error::other)?;
    for (name, compiler) in names.map(|name| (&**name, name.as_bytes())).chain([(ANY_COMPILER.as_ref(), &b""[..])]) {
        let mut file =
            fs::File::options().write(true).create_new(true).mode(0o777).open(unfinished.path().join(name))?;
        file.write_all(&[b"#!/bin/sh\nexec ", &*offlink, b" compile -- ", compiler, b" \"$@\"\n"].concat())?;
    }
    // Another build may have been quicker.
    fs::rename(unfinished.path(), folder).or_else(|error| if folder.is_dir() { Ok(()) } else { Err(error) })
}
