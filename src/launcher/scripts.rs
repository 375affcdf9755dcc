//! Makes the folder of scripts, one for each compiler on `PATH`, that lead a build's compiles to `offlink compile`.

use super::on_path::{ANY_COMPILER, FOR_CMAKE, is_launched, programs};
use anyhow::{Context, Result};
use std::ffi::OsString;
use std::hash::BuildHasher;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::{env, fs, io};

/// Makes the folder inside `parent`, for the programs that are on `PATH` now.
///
/// It is named by a hash of its scripts, and never changed or removed. A shell, a module file or a configured build
/// folder may name it at any later time, perhaps on another machine, and offlink cannot tell that none does.
pub fn folder_in(parent: &Path) -> Result<PathBuf> {
    let offlink = quoted(&env::current_exe()?)?;
    let for_any = [b"#!/bin/sh\nexec ", &offlink[..], b" compile -- \"$@\"\n"].concat();
    let mut scripts =
        vec![(ANY_COMPILER.into(), for_any.clone()), (Path::new(FOR_CMAKE).join(ANY_COMPILER).into(), for_any)];
    for (name, file) in programs(is_launched) {
        // A build system may know a compiler by its file, so the script changes when the compiler does. It may also
        // remember the script's path, so the script still works when offlink is gone.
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
