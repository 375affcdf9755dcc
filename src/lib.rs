//! offlink links the device code of OpenMP, CUDA and HIP programs, and then runs the host linker.
//! `link.rs` calls the steps of a link in order, and `docs/internals/architecture.md` maps each step to its file.
#![deny(unsafe_code)]

mod cache;
mod cli;
mod commands;
mod device;
mod ffi;
mod format;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
mod host_link;
mod host_runtime;
mod image;
mod input;
mod launcher;
mod link;
mod lld;
mod report;
mod reproduce;
mod select;
mod session;
mod stock;
mod toolchain;
mod wrap;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

/// Runs offlink as the program that `arguments`, which start with its name, ask for.
pub fn main(arguments: Vec<OsString>) -> ExitCode {
    let name = arguments.first().and_then(|program| Path::new(program).file_name());
    let result = match name.and_then(cli::names::mode_of_name) {
        Some(cli::Mode::Lld) => lld::run(&arguments[1..]).map(|()| ExitCode::SUCCESS),
        Some(mode) => link::run(mode, arguments[1..].to_vec()).map(|()| ExitCode::SUCCESS),
        None => commands::run(arguments),
    };
    result.unwrap_or_else(|error| {
        report::diagnostics::error(format_args!("{error:#}"));
        ExitCode::FAILURE
    })
}

/// Property tests try the same cases in every run.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
