//! Finds the tools and libraries that belong to the inputs' compiler.

mod cuda;
mod installation;

pub use cuda::cuda_tool;
pub use installation::Installation;

use crate::ffi::llvm::Llvm;
use crate::input::{Line, Release};
use crate::session::{cleanup, diagnostics};
use anyhow::{Context, Result, bail, ensure};
use std::env;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

const OLDEST_LLVM: u32 = 19;
const LIBRARY_VARIABLE: &str = "OFFLINK_LIBLLVM";

pub struct Toolchain {
    pub llvm: &'static Llvm,
    pub installation: Installation,
}

impl Toolchain {
    /// Loads the libLLVM of `release`, or of the compiler that called us if the inputs name none.
    pub fn load(release: Option<&Release>, line: &Line) -> Result<&'static Toolchain> {
        static LOADED: Mutex<Option<&Toolchain>> = Mutex::new(None);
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
        ensure!(major >= OLDEST_LLVM, "{need}, and offlink needs {OLDEST_LLVM} or later: use a newer clang");

        let chosen = env::var_os(LIBRARY_VARIABLE).filter(|path| !path.is_empty());
        let places = chosen.map_or_else(|| installation.libllvm_places(major), |path| vec![path.into()]);
        let advice = format!("install it (Debian: libllvm{major}), or set {LIBRARY_VARIABLE} to its path");
        let mut failure = None;
        // A bare name is left to the dynamic loader's own search.
        for place in places.iter().filter(|place| place.is_file() || place.parent() == Some("".as_ref())) {
            match Llvm::load(place, cleanup::llvm_failed) {
                Ok(llvm) if llvm.major == major => return Ok(Toolchain { llvm, installation }),
                Ok(llvm) => bail!(
                    "{need}, but {} is LLVM {}. The matching libLLVM is needed: {advice}",
                    place.display(),
                    llvm.major
                ),
                Err(error) if place.is_file() => failure = failure.or(Some((place, error))),
                Err(_) => {}
            }
        }
        if let Some((place, error)) = failure {
            return Err(error).context(format!("{need}, but {} is not a usable libLLVM ({advice})", place.display()));
        }
        bail!("{need}, and its libLLVM is missing: {advice}. Looked for:{}", diagnostics::places(&places))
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

pub fn openmp_advice(major: u32) -> String {
    let offload = if major > OLDEST_LLVM { format!(" and liboffload-{major}-dev") } else { String::new() };
    format!("install the OpenMP libraries of LLVM {major} (Debian: libomp-{major}-dev{offload})")
}
