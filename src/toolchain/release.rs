//! Releases of LLVM, and how a file or a compiler shows its own.

use crate::format::bitcode;
use std::path::{Path, PathBuf};

pub const OLDEST_LLVM: u32 = 19;
/// This release's libomptarget reads the GPU from a cubin's header only as CUDA 12 writes it.
pub const RELEASE_FOR_OLD_CUBINS: u32 = 19;

/// An LLVM release, and the input that shows it.
#[derive(Clone)]
pub struct Release {
    pub major: u32,
    pub origin: String,
}

impl Release {
    /// None if `bytes` are not bitcode that names its release.
    pub fn of_bitcode(bytes: &[u8], origin: &str) -> Option<Release> {
        Some(Release { major: bitcode::llvm_major(bytes)?, origin: origin.into() })
    }
}

/// What a clang or flang says of itself under `--version` or `-###`.
pub struct Banner {
    /// The line that names the release.
    pub version: String,
    pub major: u32,
    pub is_fortran: bool,
    /// The folder above the compiler's `bin`.
    pub prefix: Option<PathBuf>,
}

impl Banner {
    /// None if the text is not a clang's or a flang's.
    pub fn parse(text: &str) -> Option<Banner> {
        let (version, major) = text.lines().find_map(|line| Some((line, major_in(line)?)))?;
        let folder = text.lines().find_map(|line| line.strip_prefix("InstalledDir: "));
        Some(Banner {
            version: version.into(),
            major,
            is_fortran: ["flang version ", "flang-new version "].iter().any(|name| version.contains(name)),
            prefix: folder.and_then(|folder| Some(Path::new(folder).parent()?.into())),
        })
    }
}

/// The release in a text such as `Debian clang version 22.1.0` or `flang-new version 19.1.7`.
pub fn major_in(text: &str) -> Option<u32> {
    text.split_once("lang version ").or(text.split_once("flang-new version "))?.1.split('.').next()?.parse().ok()
}

/// Debian's packages of a release's OpenMP libraries.
pub fn openmp_packages(major: u32) -> String {
    let offload = if major >= 20 { format!(" liboffload-{major}-dev") } else { String::new() };
    format!("libomp-{major}-dev{offload}")
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_compiler_shows_its_release() {
        let lines =
            ["AMD clang version 19.0.0git", "Debian flang-new version 19.1.7", "flang version 22.1.8", "GCC: 12.2"];
        assert_eq!(lines.map(super::major_in), [Some(19), Some(19), Some(22), None]);
    }
}
