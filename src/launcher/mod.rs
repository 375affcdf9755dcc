//! `offlink compile`: runs a compiler so that its OpenMP device code reaches the link as bitcode.
//!
//! clang and flang make a cubin of each file's NVIDIA code unless told otherwise, which leaves the link nothing to
//! optimize. And they stop if they find no ROCm device libraries, though offlink adds the math library at the link.

mod fortran;
mod listing;
pub mod on_path;
pub mod scripts;

pub use listing::{LIST_STEPS, Listing};

use crate::cli::{parse_switch, response};
use crate::report::tally::Tally;
use crate::session::exec;
use crate::toolchain::OLDEST_LLVM;
use anyhow::{Context, Result};
use std::env;
use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::process::ExitCode;

/// The environment variable that turns the launcher off.
pub const SWITCH: &str = "OFFLINK_LAUNCHER";

const OFFLOAD_FLAGS: [&str; 3] = ["--offload-arch", "-fopenmp-targets=", "--offload-targets="];
/// With one of these, the user has chosen the form of the NVIDIA code, or passes options to ptxas, which would not run.
const OWN_CHOICES: [&str; 5] =
    ["-foffload-lto", "-fno-offload-lto", "-Xcuda-ptxas", "--offload-device-only", "--cuda-device-only"];

pub fn is_on() -> Result<bool> {
    match env::var_os(SWITCH).unwrap_or_default().to_string_lossy().trim() {
        "" => Ok(true),
        text => parse_switch(text).context(SWITCH),
    }
}

/// `words` are a compiler's line, perhaps after another launcher such as ccache. There is at least one.
pub fn run(words: &[OsString]) -> Result<ExitCode> {
    let is_flag = |word: &&OsString| word.as_bytes().starts_with(b"-");
    let compiler = words.iter().take_while(|word| !is_flag(word)).position(|word| on_path::is_compiler(word.as_ref()));
    let compiler = compiler.unwrap_or(0);
    // After `--`, every word is a file.
    let end = words.iter().position(|word| word == "--").unwrap_or(words.len()).max(compiler + 1);
    // The line from the word `start` on, with flags added.
    let command = |start: usize, added: &[&str]| {
        let mut command = on_path::real_command(&words[start], &words[start + 1..end])?;
        command.args(added).args(&words[end..]);
        anyhow::Ok(command)
    };
    let line = response::peek(&words[compiler + 1..]).unwrap_or_default();
    let has = |start: &str| line.iter().any(|word| word.as_bytes().starts_with(start.as_bytes()));
    let may_offload = has("-fopenmp") && OFFLOAD_FLAGS.into_iter().any(has) || has("--config");
    let listing =
        (is_on()? && may_offload && !has(LIST_STEPS)).then(|| Listing::of(command(compiler, &[LIST_STEPS]).ok()?));
    let Some(listing) = listing.flatten().filter(|own| own.banner.major >= OLDEST_LLVM && own.is_openmp_alone()) else {
        return exec(&mut command(0, &[])?);
    };
    let wants_bitcode = listing.makes_cubins() && !OWN_CHOICES.into_iter().any(has);
    let lacks_libraries = listing.lacks_rocm_libraries();
    let (bitcode_compiles, nogpulib_compiles) = (wants_bitcode.into(), lacks_libraries.into());
    Tally { bitcode_compiles, nogpulib_compiles, ..Tally::default() }.add();
    let mut added = Vec::from_iter(lacks_libraries.then_some("-nogpulib"));
    if wants_bitcode && !listing.banner.is_fortran {
        added.push("-foffload-lto");
    } else if wants_bitcode
        && let Some(status) = fortran::compile(command(compiler, &[&added, &[LIST_STEPS][..]].concat())?)?
    {
        return Ok(status);
    }
    exec(&mut command(0, &added)?)
}
