//! `offlink compile`: runs a compiler so that its OpenMP device code reaches the link as bitcode.
//!
//! clang and flang finish NVIDIA code file by file unless told otherwise, which leaves the link nothing to optimize. And
//! they stop if they find no ROCm device libraries, though offlink adds the math library at the link.

mod fortran;
mod jobs;
pub mod on_path;

pub use jobs::Listing;

use crate::cli::response;
use crate::report::tally::Tally;
use crate::toolchain::OLDEST_LLVM;
use anyhow::{Context, Result, bail};
use std::env;
use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

pub const SWITCH: &str = "OFFLINK_LAUNCHER";

const OFFLOAD_FLAGS: [&str; 3] = ["--offload-arch", "-fopenmp-targets=", "--offload-targets="];
/// With one of these, the user has chosen the form of the NVIDIA code, or tunes the tool that would not run.
const OWN_CHOICES: [&str; 5] =
    ["-foffload-lto", "-fno-offload-lto", "-Xcuda-ptxas", "--offload-device-only", "--cuda-device-only"];

pub fn is_on() -> Result<bool> {
    match env::var_os(SWITCH).unwrap_or_default().as_bytes() {
        b"" | b"on" => Ok(true),
        b"off" => Ok(false),
        _ => bail!("{SWITCH} must be on or off"),
    }
}

/// `words` are a compiler's line, perhaps after another launcher such as ccache.
pub fn run(words: &[OsString]) -> Result<ExitCode> {
    let (program, arguments) = words.split_first().context("name a compiler to run")?;
    let mut command = on_path::real_command(program, arguments)?;
    let compiler = words.iter().position(|word| on_path::is_compiler(word.as_ref())).unwrap_or(0);
    let line = response::expand(words[compiler + 1..].to_vec()).unwrap_or_default();
    let has = |start: &str| line.iter().any(|word| word.as_bytes().starts_with(start.as_bytes()));
    if !is_on()? || !has("-fopenmp") || !OFFLOAD_FLAGS.into_iter().any(has) || has("-###") {
        return exec(command);
    }
    let driver = || on_path::real_command(&words[compiler], &words[compiler + 1..]);
    let Some(listing) = Listing::of(driver()?).filter(|own| own.major >= OLDEST_LLVM && own.is_openmp_alone()) else {
        return exec(command);
    };
    let wants_bitcode = listing.finishes_nvidia_code() && !OWN_CHOICES.into_iter().any(has);
    let lacks_libraries = listing.lacks_rocm_libraries();
    let (bitcode_compiles, nogpulib_compiles) = (wants_bitcode.into(), lacks_libraries.into());
    Tally { bitcode_compiles, nogpulib_compiles, ..Tally::default() }.add();
    let added = lacks_libraries.then_some("-nogpulib");
    if wants_bitcode && listing.is_fortran {
        let mut driver = driver()?;
        driver.args(added);
        if let Some(status) = fortran::compile(driver)? {
            return Ok(status);
        }
    }
    command.args(added).args((wants_bitcode && !listing.is_fortran).then_some("-foffload-lto"));
    exec(command)
}

fn exec(mut command: Command) -> Result<ExitCode> {
    Err(command.exec()).with_context(|| format!("cannot run {}", command.get_program().display()))
}
