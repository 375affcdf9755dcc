//! `offlink run`: a build with offlink in place of clang-linker-wrapper.

use super::{bypassed, environment, shim};
use crate::ffi::signals::{self, Forwarder};
use crate::launcher::{self, on_path};
use crate::report::diagnostics::{self, count};
use crate::report::tally::{Tally, TallyFile};
use anyhow::{Context, Result};
use std::ffi::OsString;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitCode};
use std::time::{Instant, SystemTime};
use std::{env, io};

/// A shell's statuses for a command that it cannot start.
const NOT_FOUND: u8 = 127;
const NOT_EXECUTABLE: u8 = 126;

#[derive(clap::Args)]
pub struct RunArguments {
    /// make, cmake, ninja, a compiler, or anything that runs one
    #[arg(value_name = "COMMAND", required = true, trailing_var_arg = true)]
    #[arg(value_hint = clap::ValueHint::CommandWithArguments)]
    command: Vec<OsString>,
}

pub fn run(arguments: &RunArguments) -> Result<ExitCode> {
    let (program, rest) = arguments.command.split_first().context("name a command to run")?;
    let mut command = Command::new(program);
    // A compiler that is named by its path would not be looked up on `PATH`, where the launcher's script for it is.
    if launcher::is_on()? && on_path::is_launched(program.as_ref()) && which::which(program).is_ok() {
        command = Command::new(env::current_exe()?);
        command.args(["compile", "--"]).arg(program);
    }
    let forwarder = Forwarder::start();
    let temporary = tempfile::Builder::new().prefix("offlink-run-").tempdir();
    let temporary = temporary.context("cannot create a temporary folder (set TMPDIR to a writable folder)")?;
    // Containers often have no home folder to write to. The symbolic links then go into the temporary folder.
    let variables = environment::shim_folder().and_then(|shims| environment::variables(&shims));
    let variables = variables.or_else(|_| environment::variables(&shim::shim_dir_in(temporary.path(), false)?))?;
    let tally_file = TallyFile::create_in(temporary.path())?;
    command.args(rest).envs(variables);

    let (start, start_time) = (Instant::now(), SystemTime::now());
    let status = match command.envs([tally_file.variable()]).spawn() {
        Ok(child) => forwarder.wait_for(child)?,
        Err(error) => {
            diagnostics::error(format_args!("cannot run {}: {error}", program.display()));
            return Ok(if error.kind() == io::ErrorKind::NotFound { NOT_FOUND } else { NOT_EXECUTABLE }.into());
        }
    };
    let tally = tally_file.total();
    drop(temporary);
    if let Some(signal) = status.signal() {
        signals::die_of(signal);
    }
    report_compiles(&tally);
    // After a failure, the build's errors should be its last lines. Nor would the tally know of every failed link.
    if status.success() {
        let seconds = start.elapsed().as_secs_f64();
        bypassed::explain(rest, start_time, tally.links > 0).iter().for_each(diagnostics::note);
        if tally.links > 0 {
            report_links(&tally, seconds);
        }
    }
    // This may itself run under another `offlink run`.
    tally.add();
    Ok(status.code().and_then(|code| u8::try_from(code).ok()).map_or(ExitCode::FAILURE, ExitCode::from))
}

fn report_compiles(tally: &Tally) {
    let changes = [
        (tally.bitcode_compiles, "left NVIDIA code as bitcode, for offlink to compile"),
        (tally.nogpulib_compiles, "got -nogpulib, since the compiler finds no ROCm that it can use"),
    ];
    for (compiles, change) in changes.into_iter().filter(|&(compiles, _)| compiles > 0) {
        let (compiles, switch) = (count(compiles, "compile"), launcher::SWITCH);
        diagnostics::note(format_args!("{compiles} {change} ({switch}=off turns that off)"));
    }
}

/// `seconds` is how long the whole build took.
fn report_links(tally: &Tally, seconds: f64) {
    let Tally { links, handed_over, failed, compiled_kernels, reused_kernels, cubins, seconds: linking, .. } = *tally;
    if cubins > 0 {
        let objects = count(cubins, "object");
        diagnostics::note(format_args!(
            "{objects} had ready-made NVIDIA code, which offlink can neither optimize nor cache: give clang \
             -foffload-lto, or put `offlink compile` before flang"
        ));
    }
    let remark = |number, what| if number > 0 { format!(" ({number} {what})") } else { String::new() };
    let links = count(links, "link") + &remark(handed_over, "by the stock tools") + &remark(failed, "failed");
    let kernels = match (compiled_kernels, reused_kernels) {
        (0, 0) if failed + handed_over > 0 => String::new(),
        // Ready-made inputs are not counted. The compiler makes those for the CPU unless it is given -foffload-lto.
        (0, 0) => ", no kernels left to compile".into(),
        _ => format!(", {} compiled, {reused_kernels} reused", count(compiled_kernels, "kernel")),
    };
    diagnostics::print(format_args!("offlink: {links}{kernels}, {linking:.1} s linking, {seconds:.1} s in all"));
}
