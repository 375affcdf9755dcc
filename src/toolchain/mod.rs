//! Finds the tools and libraries that belong to the inputs' compiler.

mod cuda;
mod host_linker;
mod installation;
mod library;
mod math;
mod rocm;

pub use cuda::cuda_tool;
pub use host_linker::{Family, HostLinker};
pub use installation::{Installation, compilers_arguments};
pub use library::{LIBRARY_VARIABLE, Unusable};
pub use math::{libdevice_places, ocml_places};

use crate::cli::Line;
use crate::ffi::llvm::Llvm;
use anyhow::{Result, bail, ensure};
use std::env;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

pub const OLDEST_LLVM: u32 = 19;

static LOADED: Mutex<Option<&Toolchain>> = Mutex::new(None);

/// An LLVM release, and the input that shows it.
#[derive(Clone)]
pub struct Release {
    pub major: u32,
    pub origin: String,
}

pub struct Toolchain {
    pub llvm: &'static Llvm,
    pub installation: Installation,
    /// Whether the libLLVM is another installation's, because the compiler has none.
    pub is_borrowed: bool,
}

impl Toolchain {
    /// Loads the libLLVM of `release`, or of the compiler that called us if the inputs name none.
    pub fn load(release: Option<&Release>, line: &Line) -> Result<&'static Toolchain> {
        let mut loaded = LOADED.lock().unwrap_or_else(PoisonError::into_inner);
        let toolchain = match *loaded {
            Some(toolchain) => toolchain,
            None => loaded.insert(Box::leak(Box::new(Toolchain::find(release, line)?))),
        };
        if let Some(Release { major, origin }) = release {
            let own = toolchain.llvm.major;
            ensure!(
                *major == own,
                "{origin} was compiled by LLVM {major}, and other inputs by LLVM {own}: compile all with one clang"
            );
        }
        Ok(toolchain)
    }

    fn find(release: Option<&Release>, line: &Line) -> Result<Toolchain> {
        let installation = Installation::find(release.map(|release| release.major), line);
        let Some(major) = installation.major else {
            bail!(
                "the inputs do not say which clang compiled them, and none is on PATH: set OFFLINK_LLVM_PREFIX to its folder"
            );
        };
        let need = match release {
            Some(release) => format!("{} was compiled by LLVM {major}", release.origin),
            None => format!("the compiler is LLVM {major}"),
        };
        let (llvm, is_borrowed) = library::load(&installation, major, &need)?;
        Ok(Toolchain { llvm, installation, is_borrowed })
    }

    /// The toolchain that this process has loaded.
    pub fn loaded() -> Option<&'static Toolchain> {
        *LOADED.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn library_folders(&self) -> Vec<PathBuf> {
        let host = own_triple();
        self.installation
            .prefix
            .iter()
            .flat_map(|prefix| [prefix.join("lib"), prefix.join("lib").join(&host)])
            .collect()
    }
}

/// The triple of the machine that offlink runs on.
pub fn own_triple() -> String {
    format!("{}-unknown-linux-gnu", env::consts::ARCH)
}

/// Debian's packages of a release's OpenMP libraries.
pub fn openmp_packages(major: u32) -> String {
    let offload = if major > OLDEST_LLVM { format!(" liboffload-{major}-dev") } else { String::new() };
    format!("libomp-{major}-dev{offload}")
}
