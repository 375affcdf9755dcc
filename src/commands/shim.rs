//! `offlink shim-dir`: the folders of symbolic links through which compilers find offlink.

use super::empty_runtimes::write_empty_runtimes;
use crate::cli::names::{GCC_LDS, LLD, OWN_LD, WRAPPER};
use crate::report::print;
use anyhow::{Context, Result};
use std::hash::BuildHasher;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

pub fn print_shim_dir(as_ld: bool) -> Result<()> {
    print([shim_dir(as_ld)?.as_os_str().as_bytes(), b"\n"].concat())
}

/// Makes the folder for `-B`: gcc's if `as_ld`, and else clang's. clang's also holds empty files for the device runtime,
/// which a compile for NVIDIA without `-foffload-lto` looks for on `LIBRARY_PATH`.
pub fn shim_dir(as_ld: bool) -> Result<PathBuf> {
    let cache = dirs::cache_dir()
        .context("there is no folder for the symbolic links to offlink: set HOME or XDG_CACHE_HOME")?;
    shim_dir_in(&cache, as_ld)
}

pub fn shim_dir_in(cache: &Path, as_ld: bool) -> Result<PathBuf> {
    let program = env::current_exe()?;
    // Each copy of offlink has folders of its own, so that one build cannot redirect another.
    let copy = format!("{:016x}", rustc_hash::FxBuildHasher.hash_one(program.as_os_str()));
    let (kind, names) = if as_ld { ("ld", &GCC_LDS[..]) } else { ("clang", &[WRAPPER, OWN_LD, LLD][..]) };
    let folder = cache.join("offlink/shims").join(copy).join(kind);
    fill(&folder, names, &program)
        .and_then(|()| if as_ld { Ok(()) } else { write_empty_runtimes(&folder) })
        .with_context(|| format!("cannot create {} (set XDG_CACHE_HOME to a writable folder)", folder.display()))?;
    Ok(folder)
}

fn fill(folder: &Path, names: &[&str], program: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    for link in names.iter().map(|name| folder.join(name)) {
        if fs::read_link(&link).ok().as_deref() != Some(program) {
            // Renamed into place, because parallel builds may make the same link at once.
            tempfile::Builder::new().make_in(folder, |path| symlink(program, path))?.persist(&link)?;
        }
    }
    Ok(())
}
