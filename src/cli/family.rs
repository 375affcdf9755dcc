//! Tells the host linkers apart.

use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    Gnu,
    Gold,
    Lld,
    Mold,
}

impl Family {
    /// Goes by the name of the file that `linker` leads to. An unknown name is taken for GNU ld.
    pub fn of(linker: &Path) -> Family {
        let real = linker.canonicalize().unwrap_or_else(|_| linker.into());
        let real = real.file_name().unwrap_or_default().to_string_lossy();
        let families = [("lld", Family::Lld), ("mold", Family::Mold), ("gold", Family::Gold)];
        families.iter().find(|(name, _)| real.contains(name)).map_or(Family::Gnu, |found| found.1)
    }

    /// Whether it starts a thread for each core, unless `--threads` says otherwise.
    pub fn has_threads(self) -> bool {
        matches!(self, Family::Lld | Family::Mold)
    }
}
