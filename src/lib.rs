//! offlink links the device code of OpenMP, CUDA and HIP programs, and then runs the host linker.
//! `docs/design.md` describes the steps of `link`.
#![deny(unsafe_code)]

mod cache;
mod cli;
mod commands;
mod device;
mod ffi;
mod format;
mod host;
mod image;
mod input;
mod select;
mod session;
mod stock;
mod toolchain;
mod wrap;

use anyhow::{Result, ensure};
use cli::{Invocation, Options};
use host::HostLinker;
use input::Line;
use session::{Session, diagnostics, timing};
use std::ffi::OsString;
use std::process::ExitCode;
use toolchain::Toolchain;

/// Runs offlink as the program that `arguments`, which start with its name, ask for.
pub fn main(arguments: Vec<OsString>) -> ExitCode {
    let result = Invocation::parse(arguments).and_then(|invocation| match invocation {
        Invocation::Link(options) => match options.topic {
            Some(topic) => describe(&options, topic).map(|()| ExitCode::SUCCESS),
            None => Session::run(&options, link).map(|()| ExitCode::SUCCESS),
        },
        Invocation::Command(command) => command.run(),
    });
    match result {
        Ok(status) => status,
        Err(error) => {
            diagnostics::error(format_args!("{error:#}"));
            ExitCode::FAILURE
        }
    }
}

fn link(session: &Session, line: &Line) -> Result<()> {
    let options = session.options;
    let linker = HostLinker::find(options)?;
    // As the host linker, `-r` keeps the device code for a later link. As the wrapper, it links it now.
    if line.is_relocatable() && options.mode != cli::Mode::Wrapper {
        return linker.take_over(session);
    }
    let inputs = timing::phase("scan inputs", || input::scan(session, line, &linker))?;
    if inputs.objects.iter().any(|object| object.is_registration()) {
        stock::note_that_it_ran();
        return linker.take_over(session);
    }
    let selection = timing::phase("select device code", || select::select(session, &inputs, line))?;
    if let Some(reason) = stock::reason_to_hand_over(&selection, options) {
        return stock::take_over(session, line, &selection, &linker, &reason);
    }
    if !selection.has_device_code() {
        ensure!(!options.emit_fatbin_only, "--emit-fatbin-only needs an input with device code");
        return linker.take_over(session);
    }
    selection.require_one_release()?;
    inputs.require_all_libraries()?;

    session.clean_up_on_signals()?;
    let toolchain = timing::phase("load LLVM", || Toolchain::load(selection.release.as_ref(), line))?;
    let host_runtime = &host::runtime_arguments(options, toolchain, line, &inputs, &selection)?;
    let environment = device::Environment { session, toolchain, line, host_linker: &linker, host_runtime };
    let images = session.in_parallel(|| device::link(&environment, &selection.groups))?;
    if options.emit_fatbin_only {
        return timing::phase("wrap images", || wrap::write_images(&environment, &selection, &images));
    }
    let registration = timing::phase("wrap images", || wrap::wrap(&environment, &selection, &images))?;
    timing::phase("host link", || linker.link(session, line, &registration, host_runtime))?;
    if line.is_relocatable() { wrap::seal(&environment, &selection, &images) } else { Ok(()) }
}

fn describe(options: &Options, topic: cli::Topic) -> Result<()> {
    cli::print_description(topic)?;
    // Build systems ask `ld` for its version and help to learn which options it takes.
    match options.mode {
        cli::Mode::Ld { .. } => HostLinker::find(options)?.describe(topic),
        cli::Mode::Wrapper | cli::Mode::Direct => Ok(()),
    }
}

/// Property tests try the same cases in every run.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
