//! Intermediate files: in a temporary folder, or with `--save-temps` in the current one.

use super::cleanup;
use super::state::Session;
use anyhow::{Context, Result};
use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

const SAVED_SUFFIXES: [&str; 5] = [".bc", ".opt.bc", ".ptx", ".cubin", ".o"];

/// Writes a temporary file and renames it to `path`. So nobody sees a half-written file, and a symbolic link is
/// replaced instead of followed.
pub fn write_whole(path: &Path, write: impl FnOnce(&mut fs::File) -> io::Result<()>) -> io::Result<()> {
    let mut builder = tempfile::Builder::new();
    let mut leftovers = cleanup::leftovers();
    let mut file = builder.permissions(fs::Permissions::from_mode(0o666)).tempfile_in(path.parent().unwrap_or(path))?;
    let unfinished = file.path().to_owned();
    leftovers.files.push(unfinished.clone());
    drop(leftovers);
    let written = write(file.as_file_mut()).and_then(|()| Ok(file.persist(path).map(drop)?));
    cleanup::leftovers().files.retain(|other| *other != unfinished);
    written
}

impl Session<'_> {
    /// Where the intermediate file `name` goes.
    pub fn file(&self, name: &str) -> Result<PathBuf> {
        Ok(if self.options.save_temps {
            Path::new(".").join(self.saved_name(name))
        } else {
            cleanup::folder()?.join(name)
        })
    }

    pub fn write(&self, name: &str, contents: &[u8]) -> Result<PathBuf> {
        let path = self.file(name)?;
        if !self.options.dry_run {
            let _no_cleanup_meanwhile = cleanup::leftovers();
            fs::write(&path, contents).with_context(|| format!("cannot write {}", path.display()))?;
        }
        Ok(path)
    }

    /// Reads what a tool has written.
    pub fn read(&self, path: &Path) -> Result<Vec<u8>> {
        let contents = if self.options.dry_run { Ok(Vec::new()) } else { fs::read(path) };
        contents.with_context(|| format!("cannot read {}", path.display()))
    }

    /// Writes a file only under `--save-temps`. It is for files that no later step reads.
    pub fn save(&self, name: &str, contents: impl FnOnce() -> Vec<u8>) -> Result<()> {
        if self.options.save_temps {
            self.write(name, &contents())?;
        }
        Ok(())
    }

    /// Removes the files `<stem><number><suffix>` that an earlier link saved, since this one may make fewer.
    pub fn remove_saved(&self, stem: &str) -> Result<()> {
        if !self.options.save_temps || self.options.dry_run {
            return Ok(());
        }
        let stem = self.saved_name(stem);
        for entry in fs::read_dir(".").context("cannot list the current folder")? {
            let name = entry?.file_name();
            let is_ours = |rest: &[u8]| {
                let digits = rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
                digits > 0 && SAVED_SUFFIXES.iter().any(|suffix| rest[digits..] == *suffix.as_bytes())
            };
            if name.as_bytes().strip_prefix(stem.as_bytes()).is_some_and(is_ours) {
                fs::remove_file(&name).with_context(|| format!("cannot remove {}", name.display()))?;
            }
        }
        Ok(())
    }

    fn saved_name(&self, name: &str) -> OsString {
        [self.output_name.as_os_str(), name.as_ref()].join(".".as_ref())
    }
}
