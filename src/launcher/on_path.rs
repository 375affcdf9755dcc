//! The folder of scripts through which a build's compilers lead to `offlink compile`.
//!
//! CMake would remember a script as the compiler, and look for the compiler's files beside it. So CMake is not shown the
//! folder, and is given a launcher instead. Nor is a compiler cache, which would miss a change of compiler.

use anyhow::{Context, Result};
use regex::bytes::Regex;
use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::hash::BuildHasher;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs, io};

const CMAKES: [&str; 2] = ["cmake", "cmake3"];
const COMPILER_CACHES: [&str; 2] = ["ccache", "sccache"];
/// What the C library searches if `PATH` is not set.
pub const DEFAULT_PATH: &str = "/bin:/usr/bin";
/// The script that takes the compiler as its first argument.
const ANY_COMPILER: &str = "offlink-compile";
/// A folder inside that of the scripts, with that one alone. CMake's trial compiles find it there.
const FOR_CMAKE: &str = "for-cmake";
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

/// Whether the folder would have a script of this program's name. AMD's compilers need no help.
pub fn is_launched(program: &Path) -> bool {
    let is_amds = program.file_name().is_some_and(|name| name.as_bytes().starts_with(b"amd"));
    is_compiler(program) && !is_amds || CMAKES.iter().chain(&COMPILER_CACHES).any(|name| program.ends_with(name))
}

/// `PATH` without any folder of such scripts.
pub fn real_folders() -> Vec<PathBuf> {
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

/// Makes the folder inside `parent`, for the programs that are on `PATH` now.
pub fn folder_in(parent: &Path) -> Result<PathBuf> {
    let offlink = quoted(&env::current_exe()?)?;
    let for_any = [b"#!/bin/sh\nexec ", &offlink[..], b" compile -- \"$@\"\n"].concat();
    let mut scripts =
        vec![(ANY_COMPILER.into(), for_any.clone()), (Path::new(FOR_CMAKE).join(ANY_COMPILER).into(), for_any)];
    for (name, file) in programs(is_launched) {
        // A build system may remember the script, or know a compiler by its file's contents or time.
        let (own, real) = (file.metadata()?, quoted(&file)?);
        let version = format!("#!/bin/sh\n# {} bytes, of {}\n[ -x ", own.size(), own.mtime());
        let pieces: [&[u8]; 9] = [
            version.as_bytes(),
            &offlink,
            b" ] && exec ",
            &offlink,
            b" compile -- ",
            &real,
            b" \"$@\"\nexec ",
            &real,
            b" \"$@\"\n",
        ];
        scripts.push((name, pieces.concat()));
    }
    let folder = parent.join(format!("bin-{:016x}", rustc_hash::FxBuildHasher.hash_one(&scripts)));
    if !folder.is_dir() {
        fill(&folder, &scripts).with_context(|| format!("cannot create {}", folder.display()))?;
    }
    Ok(folder)
}

fn quoted(program: &Path) -> Result<Vec<u8>> {
    Ok(shlex::bytes::try_quote(std::path::absolute(program)?.as_os_str().as_bytes())?.into_owned())
}

fn fill(folder: &Path, scripts: &[(OsString, Vec<u8>)]) -> io::Result<()> {
    let permissions = fs::Permissions::from_mode(0o777);
    let unfinished = tempfile::Builder::new().permissions(permissions).tempdir_in(folder.parent().unwrap_or(folder))?;
    fs::create_dir(unfinished.path().join(FOR_CMAKE))?;
    for (name, text) in scripts {
        fs::File::options()
            .write(true)
            .create_new(true)
            .mode(0o777)
            .open(unfinished.path().join(name))?
            .write_all(text)?;
    }
    // Another build may have been quicker.
    fs::rename(unfinished.path(), folder).or_else(|error| if folder.is_dir() { Ok(()) } else { Err(error) })
}
