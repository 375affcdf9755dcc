//! Finds the tools and libraries that belong to the inputs' compiler.

mod caller;
mod cuda;
mod host_linker;
mod installation;
mod library;
mod math;
mod release;
mod rocm;
mod variables;

pub use caller::compilers_arguments;
pub use cuda::cuda_tool;
pub use host_linker::HostLinker;
pub use installation::Installation;
pub use library::Unusable;
pub use math::{libdevice_places, ocml_places};
pub use release::{Banner, OLDEST_LLVM, RELEASE_FOR_OLD_CUBINS, Release, major_in, openmp_packages};
pub use variables::{LIBRARY_VARIABLE, PREFIX_VARIABLE};

use crate::cli::Line;
use crate::ffi::llvm::Llvm;
use anyhow::{Result, bail, ensure};
use parking_lot::Mutex;
use std::env;
use std::path::PathBuf;

/// A process can hold only one libLLVM.
static LOADED: Mutex<Option<&Toolchain>> = Mutex::new(None);

pub struct Toolchain {
    pub llvm: &'static Llvm,
    pub installation: Installation,
    /// Whether the libLLVM is another installation's, because the compiler has none.
    pub is_borrowed: bool,
}

impl Toolchain {
    /// Loads the libLLVM of `release`, or of the compiler that called us if the inputs name none.
    pub fn load(release: Option<&Release>, line: &Line) -> Result<&'static Toolchain> {
        let mut loaded = LOADED.lock();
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
                "the inputs do not say which clang compiled them, and none is on PATH: set {PREFIX_VARIABLE} to its folder"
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
        *LOADED.lock()
    }

    /// Where the installation keeps libomp and libomptarget.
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
