//! offlink as `lld`. HIP's default driver calls no linker wrapper: it unpacks each GPU's bitcode, has `lld` link that,
//! and does the rest itself.

mod driver;
mod request;

use crate::cli::{self, Family, Line, Mode, response};
use crate::host_link::HostLink;
use crate::report::tally::{self, Tally};
use crate::report::timing;
use crate::select::AMD_TRIPLE;
use crate::session::{Session, exec, write_whole};
use crate::toolchain::{HostLinker, Installation, Release, Toolchain};
use crate::{device, reproduce, stock};
use anyhow::{Context, Result};
use driver::Driver;
use request::DeviceRequest;
use std::ffi::OsString;
use std::io::Write;
use std::process::Command;

/// Under the name `lld`, these first words choose the ELF linker.
const FLAVOR: [&str; 2] = ["-flavor", "gnu"];

pub fn run(arguments: &[OsString]) -> Result<()> {
    // Whatever is wrong with the line, the real lld is the one to say so.
    let words = response::peek(arguments).unwrap_or_default();
    let words = words.split_at_checked(FLAVOR.len()).filter(|(first, _)| *first == FLAVOR).map(|(_, rest)| rest);
    let driver = Driver::calling();
    let Some((words, request)) = words.and_then(|words| Some((words, DeviceRequest::read(words, &driver)?))) else {
        return exec(Command::new(real_lld(None)?.path).args(arguments));
    };
    let mut options = cli::parse(Mode::Lld, words)?;
    request::further_options(&options.host_arguments).for_each(|word| options.device_linker.add(AMD_TRIPLE, word));
    options.save_temps |= options.host_arguments.iter().any(|word| word == "-save-temps");
    options.program = driver.output();
    let real = real_lld(request.release.as_ref())?;
    Session::run(&options, |session, line| {
        tally::count_failure(link(session, line, &request, &real).or_else(|error| rescue(session, &real, error)))
    })
}

fn real_lld(release: Option<&Release>) -> Result<HostLinker> {
    let path = Installation::find(release.map(|release| release.major), &Line::default()).real_lld()?;
    Ok(HostLinker { path, family: Family::Lld, omitted_argument: None })
}

fn link(session: &Session, line: &Line, request: &DeviceRequest, real: &HostLinker) -> Result<()> {
    let (options, target) = (session.options, &request.group.target);
    reproduce::pack(session, line, real)?;
    let unknown =
        stock::option_for_stock(options, target).or_else(|| device::Settings::unsupported_option(options, target));
    if let Some(option) = unknown {
        stock::note_hand_over(&option, &real.path);
        return hand_over(session, real);
    }
    session.clean_up_on_signals()?;
    let toolchain = timing::phase("load LLVM", || Toolchain::load(request.release.as_ref(), line))?;
    let host = &HostLink::only_named(options.program.as_deref().unwrap_or(line.output()));
    let environment = device::Environment { session, toolchain, host };
    let images = session.in_parallel(|| device::link(&environment, std::slice::from_ref(&request.group)))?;
    for image in images.iter().filter(|_| !options.dry_run) {
        write_whole(line.output(), |file| file.write_all(&image.bytes))
            .with_context(|| format!("cannot write {}", line.output().display()))?;
    }
    Ok(())
}

/// As `stock::rescue`, but the real lld takes over.
fn rescue(session: &Session, real: &HostLinker, error: anyhow::Error) -> Result<()> {
    let refused =
        error.downcast_ref::<device::RefusedOptions>().map(|_| "libLLVM refuses an option that lld may accept");
    let excuse = stock::excuse(session.options, &error).map(|(_, excuse)| excuse).or(refused);
    let Some(excuse) = excuse else { return Err(error) };
    stock::warn_of_rescue(&real.path, excuse, &error);
    hand_over(session, real)
}

fn hand_over(session: &Session, real: &HostLinker) -> Result<()> {
    Tally { handed_over: 1, ..Tally::default() }.add();
    let mut command = Command::new(&real.path);
    let options = session.options;
    command.args(FLAVOR).args(&options.host_arguments).args(options.threads.map(|count| format!("--threads={count}")));
    command.args(options.save_temps.then_some("--save-temps"));
    session.hand_over(command)
}
