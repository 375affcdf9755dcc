//! Finds libraries, and the files that linker scripts name, in the folders where the host linker will.

use crate::cli::Line;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

pub struct Search {
    pub folders: Vec<PathBuf>,
    sysroot: PathBuf,
}

impl Search {
    pub fn new(line: &Line) -> Search {
        let mut search = Search { folders: Vec::new(), sysroot: line.sysroot.map(Path::to_owned).unwrap_or_default() };
        line.library_folders.iter().for_each(|folder| search.add_folder(folder));
        search
    }

    pub fn in_folders(folders: Vec<PathBuf>) -> Search {
        Search { folders, sysroot: PathBuf::new() }
    }

    pub fn add_folder(&mut self, folder: &OsStr) {
        self.folders.push(self.expand_sysroot(folder));
    }

    /// Finds `-l<name>`.
    pub fn library(&self, name: &OsStr, is_static: bool) -> Option<PathBuf> {
        let with_suffix = |suffix: &str| OsString::from_iter(["lib".as_ref(), name, suffix.as_ref()]);
        match name.as_bytes() {
            [b':', exact @ ..] => self.first_of(&[OsStr::from_bytes(exact).into()]),
            _ if is_static => self.first_of(&[with_suffix(".a")]),
            _ => self.first_of(&[with_suffix(".so"), with_suffix(".a")]),
        }
    }

    /// Finds a file such as `libcudart.so.13`, which `-l<name>` does not.
    pub fn versioned_library(&self, name: &str) -> Option<PathBuf> {
        let start = format!("lib{name}.so.");
        let files = self.folders.iter().flat_map(std::fs::read_dir).flatten().flatten();
        files.filter(|file| file.file_name().as_bytes().starts_with(start.as_bytes())).map(|file| file.path()).min()
    }

    /// Finds a file that `script` names.
    pub fn named_by_script(&self, name: &OsStr, script: &Path) -> Option<PathBuf> {
        let path = self.expand_sysroot(name);
        if path.is_relative() {
            let beside = script.parent().map(|folder| folder.join(&path));
            return beside
                .into_iter()
                .chain([path])
                .find(|path| path.is_file())
                .or_else(|| self.first_of(&[name.into()]));
        }
        let is_in_sysroot = || Some(script.canonicalize().ok()?.starts_with(self.sysroot.canonicalize().ok()?));
        Some(if path == name && is_in_sysroot() == Some(true) { self.under_sysroot(name.as_bytes()) } else { path })
    }

    fn first_of(&self, names: &[OsString]) -> Option<PathBuf> {
        self.folders.iter().flat_map(|folder| names.iter().map(|name| folder.join(name))).find(|path| path.is_file())
    }

    fn expand_sysroot(&self, path: &OsStr) -> PathBuf {
        let bytes = path.as_bytes();
        bytes
            .strip_prefix(b"=")
            .or(bytes.strip_prefix(b"$SYSROOT"))
            .map_or(path.into(), |rest| self.under_sysroot(rest))
    }

    fn under_sysroot(&self, path: &[u8]) -> PathBuf {
        OsString::from_iter([self.sysroot.as_os_str(), OsStr::from_bytes(path)]).into()
    }
}
