//! Chooses and loads a libLLVM.

use super::installation::Installation;
use super::release::OLDEST_LLVM;
use super::variables::LIBRARY_VARIABLE;
use crate::cli::path_in;
use crate::ffi::limits::Supply;
use crate::ffi::llvm::Llvm;
use crate::report::diagnostics;
use crate::session::cleanup;
use anyhow::{Context, Result, anyhow, bail};
use std::fmt;
use std::path::PathBuf;

/// offlink has no libLLVM for this compiler, whose stock wrapper may still do the link.
#[derive(Debug)]
pub struct Unusable {
    pub major: u32,
    cause: anyhow::Error,
}

impl fmt::Display for Unusable {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:#}", self.cause)
    }
}

impl std::error::Error for Unusable {}

/// Returns the library, and whether it is borrowed: of the compiler's release, but not its own.
/// `need` says which input needs release `major`.
pub fn load(installation: &Installation, major: u32, need: &str) -> Result<(&'static Llvm, bool)> {
    let unusable = |cause| Unusable { major, cause };
    if major < OLDEST_LLVM {
        bail!(unusable(anyhow!("{need}, and offlink needs {OLDEST_LLVM} or later: use a newer clang")));
    }
    let install = match installation.rocm().and_then(|rocm| rocm.install_command()) {
        Some(command) => format!("install AMD's ({command})"),
        None => format!("install it (Debian: libllvm{major})"),
    };
    let advice = format!("{install}, or set {LIBRARY_VARIABLE} to its path");
    // If the user's choice fails, no other library and no stock tool takes its place.
    if let Some(chosen) = path_in(LIBRARY_VARIABLE) {
        return Ok((load_first(&[chosen], major, need, &advice)?, false));
    }
    if let Some(crash) = cleanup::earlier_crash() {
        bail!(unusable(anyhow!(
            "{need}, and an earlier try with a libLLVM that is not the compiler's own failed: {crash}"
        )));
    }
    let llvm = load_first(&installation.libllvm_places(major), major, need, &advice).map_err(|error| {
        // The stock wrapper would run into the same limit.
        if is_shortage(&error) { error } else { unusable(error).into() }
    })?;
    let is_borrowed = llvm.file().is_some_and(|file| installation.borrows(file));
    if is_borrowed {
        cleanup::start_again_on_crash();
    }
    Ok((llvm, is_borrowed))
}

/// Whether a limit on memory, files or processes caused the error.
fn is_shortage(error: &anyhow::Error) -> bool {
    !Supply::wanting_in(&format!("{error:#}")).is_empty()
}

fn load_first(places: &[PathBuf], major: u32, need: &str, advice: &str) -> Result<&'static Llvm> {
    let mut failure = None;
    // A bare name is left to the dynamic loader's own search.
    for place in places.iter().filter(|place| place.is_file() || place.parent() == Some("".as_ref())) {
        match Llvm::load(place, cleanup::llvm_failed) {
            Ok(llvm) if llvm.major == major => return Ok(llvm),
            Ok(llvm) => {
                bail!(
                    "{need}, but {} is LLVM {}. The matching libLLVM is needed: {advice}",
                    place.display(),
                    llvm.major
                )
            }
            Err(error) if is_shortage(&error) => return Err(error.context("cannot load libLLVM")),
            Err(error) if place.is_file() => failure = failure.or(Some((place, error))),
            Err(_) => {}
        }
    }
    if let Some((place, error)) = failure {
        return Err(error).context(format!("{need}, but {} is not a usable libLLVM ({advice})", place.display()));
    }
    bail!("{need}, and its libLLVM is missing: {advice}. Looked for:{}", diagnostics::places(places))
}
