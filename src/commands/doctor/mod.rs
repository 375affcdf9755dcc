//! `offlink doctor`: what is installed, whether it links, and how to get what is missing.

mod check;
mod child;
mod compiler;
mod machine;
mod trial;

pub use compiler::print_library;

use crate::cache;
use crate::report::{diagnostics, print, print_json};
use crate::session::cleanup;
use anyhow::Result;
use check::{Check, CheckList};
use compiler::Compiler;
use serde::Serialize;
use std::path::PathBuf;
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct DoctorArguments {
    /// Print JSON, and succeed whatever is missing
    #[arg(long)]
    json: bool,
    /// The compilers to try [default: each clang and flang on PATH]
    #[arg(value_name = "COMPILER")]
    compilers: Vec<PathBuf>,
}

#[derive(Serialize)]
struct Report {
    version: &'static str,
    /// Whether offlink linked a program for some target.
    ready: bool,
    sections: Vec<CheckList>,
}

pub fn run(arguments: &DoctorArguments) -> Result<ExitCode> {
    cache::hide_token();
    cleanup::watch_signals()?;
    let mut report = Report { version: env!("CARGO_PKG_VERSION"), ready: false, sections: Vec::new() };
    // The trials take seconds, so each section is printed as soon as it is done.
    let mut add = |name: &str, checks| {
        let section = CheckList { name: name.into(), checks };
        let shown = if arguments.json { Ok(()) } else { print(section.to_string()) };
        report.sections.push(section);
        shown
    };
    add("linkers", machine::linkers())?;
    add("CUDA", machine::cuda())?;
    add("ROCm", machine::rocm())?;
    add("cache", machine::cache())?;

    let programs = if arguments.compilers.is_empty() { compiler::on_path() } else { arguments.compilers.clone() };
    if programs.is_empty() {
        add(
            "compilers",
            vec![Check::lack("compiler", "no clang or flang is on PATH", Some(compiler::install_newest()))],
        )?;
    }
    let mut ready = false;
    for program in programs {
        let checks = match Compiler::identify(&program) {
            Ok(compiler) => {
                let mut checks = compiler.checks();
                ready |= trial::try_targets(&compiler, &mut checks);
                checks
            }
            Err(error) => vec![Check::lack("compiler", format!("{error:#}"), Some(compiler::install_newest()))],
        };
        add(&program.display().to_string(), checks)?;
    }
    report.ready = ready;

    if arguments.json {
        return print_json(&report).map(|()| ExitCode::SUCCESS);
    }
    if !ready {
        diagnostics::error("no trial link succeeded: run the commands marked fix");
        return Ok(ExitCode::FAILURE);
    }
    print("offlink is ready for the targets marked ok. Put `offlink run --` before your build command.\n")?;
    Ok(ExitCode::SUCCESS)
}
