//! AMD's compiler has no libLLVM, but AMD publishes one for each release of ROCm, in a Python package.

use crate::session::quote;
use std::fs;
use std::path::{Path, PathBuf};

/// The compiler is in `llvm` or `lib/llvm` below ROCm's folder.
const MOST_FOLDERS_UP: usize = 2;

pub struct Rocm {
    /// Such as `6.4.3`.
    release: String,
}

impl Rocm {
    /// The ROCm whose compiler is installed in `prefix`.
    pub(super) fn around(prefix: &Path) -> Option<Rocm> {
        let mut folders = prefix.ancestors().take(MOST_FOLDERS_UP + 1);
        let text = folders.find_map(|folder| fs::read_to_string(folder.join(".info/version")).ok())?;
        let release = text.split(|c: char| !c.is_ascii_digit() && c != '.').next()?;
        release.starts_with(|c: char| c.is_ascii_digit()).then(|| Rocm { release: release.into() })
    }

    fn package_folder(&self) -> Option<PathBuf> {
        Some(dirs::data_dir()?.join("offlink/rocm-llvm").join(&self.release))
    }

    /// Where `install_command` puts the library.
    pub(super) fn library(&self) -> Option<PathBuf> {
        Some(self.package_folder()?.join("rocm/llvm/librocmllvm.so"))
    }

    /// Only the package's library is used, so it need not suit the user's Python.
    pub fn install_command(&self) -> Option<String> {
        let (folder, release) = (quote(&self.package_folder()?.to_string_lossy()), &self.release);
        Some(format!(
            "python3 -m pip install --no-deps --python-version 3.11 --target {folder} 'rocm-llvm-python=={release}.*'"
        ))
    }
}
