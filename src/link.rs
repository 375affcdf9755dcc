//! One link, from its arguments to its output.

use crate::cli::{self, Line, Mode, Options, Topic, response};
use crate::host_link::HostLink;
use crate::input::Inputs;
use crate::report::{print, tally, timing};
use crate::select::Selection;
use crate::session::Session;
use crate::toolchain::{HostLinker, Installation, Toolchain};
use crate::{device, host_runtime, input, reproduce, select, stock, wrap};
use anyhow::{Result, ensure};
use std::collections::BTreeSet;
use std::ffi::OsString;

pub fn run(mode: Mode, arguments: Vec<OsString>) -> Result<()> {
    let options = cli::parse(mode, &response::expand(arguments)?)?;
    match options.topic {
        Some(topic) => describe(&options, topic),
        None => Session::run(&options, |session, line| {
            tally::count_failure(link(session, line).or_else(|error| stock::rescue(session, line, error)))
        }),
    }
}

fn link(session: &Session, line: &Line) -> Result<()> {
    let options = session.options;
    let mut linker = HostLinker::find(options)?;
    reproduce::pack(session, line, &linker)?;
    // As the host linker, `-r` keeps the device code for a later link. As the wrapper, it links it now.
    if line.is_relocatable() && options.mode != Mode::Wrapper {
        return linker.take_over(session);
    }
    let inputs = timing::phase("scan inputs", || input::scan(session, line, &linker))?;
    linker.omitted_argument = inputs.absent_runtime();
    if inputs.objects.iter().any(|object| object.is_registration()) {
        stock::note_that_it_ran();
        return linker.take_over(session);
    }
    // The link is done again if the host linker took archive members whose device code was left out.
    let mut known_taken = BTreeSet::new();
    loop {
        let selection = timing::phase("select device code", || select::select(session, &inputs, line, &known_taken))?;
        if let Some(reason) = stock::reason_to_hand_over(&selection, options) {
            return stock::take_over(session, line, &selection, &linker, &reason);
        } else if selection.has_device_code() {
            link_device_and_host(session, line, &linker, &inputs, &selection)?;
        } else {
            ensure!(!options.emit_fatbin_only, "--emit-fatbin-only needs an input with device code");
            if selection.unforeseen.are_possible() {
                linker.link(session, line, &[], &[])
            } else {
                linker.take_over(session)
            }?;
        }
        let unforeseen = if options.dry_run { BTreeSet::new() } else { selection.unforeseen.in_output(line)? };
        if unforeseen.is_empty() {
            return Ok(());
        }
        known_taken.extend(unforeseen);
    }
}

fn link_device_and_host(
    session: &Session,
    line: &Line,
    linker: &HostLinker,
    inputs: &Inputs,
    selection: &Selection,
) -> Result<()> {
    selection.require_one_release()?;
    inputs.require_all_libraries()?;
    session.clean_up_on_signals()?;
    let toolchain = timing::phase("load LLVM", || Toolchain::load(selection.release.as_ref(), line))?;
    let tables = selection.entry_tables(inputs, line)?;
    let host_runtime = &host_runtime::arguments(session.options, toolchain, line, inputs, selection)?;
    let host = &HostLink::new(line, linker, inputs, host_runtime);
    let environment = device::Environment { session, toolchain, host };
    let images = session.in_parallel(|| device::link(&environment, &selection.groups))?;
    if session.options.emit_fatbin_only {
        return timing::phase("wrap images", || wrap::write_images(&environment, selection, &images));
    }
    let registration = timing::phase("wrap images", || wrap::wrap(&environment, selection, &tables, &images))?;
    timing::phase("host link", || linker.link(session, line, &registration, host_runtime))?;
    if line.is_relocatable() { wrap::seal(&environment, &tables, &images) } else { Ok(()) }
}

fn describe(options: &Options, topic: Topic) -> Result<()> {
    print(match topic {
        Topic::Help => cli::help(),
        Topic::Version => format!("offlink {}\n", env!("CARGO_PKG_VERSION")),
        Topic::LlvmOptions => return print(Installation::find(None, &Line::default()).llvm_options()? + "\n"),
    })?;
    // Build systems ask `ld` for its version and help to learn which options it takes.
    match options.mode {
        Mode::Ld { .. } => HostLinker::find(options)?.describe(topic),
        Mode::Wrapper | Mode::Lld | Mode::Direct => Ok(()),
    }
}
