//! Parses the subcommands, and hands each to its module.

mod bypassed;
mod doctor;
mod empty_runtimes;
mod environment;
mod inspect;
mod manual;
mod run;
mod shim;

use crate::cli::Mode;
use crate::{device, launcher, link};
use anyhow::Result;
use clap::error::ErrorKind;
use clap::{CommandFactory, Parser, Subcommand};
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

/// A fast GPU offload linker: a drop-in replacement for clang-linker-wrapper.
#[derive(Parser)]
#[command(name = "offlink", version, after_help = "To use it, put `offlink run --` before your build command.")]
struct Invocation {
    #[command(subcommand)]
    command: Task,
}

#[derive(Subcommand)]
enum Task {
    /// Run a build with offlink in place of clang-linker-wrapper
    Run(run::RunArguments),
    /// Print the settings of `run`, for a shell or a module file
    Env(environment::EnvArguments),
    /// Check the compilers and GPU tools, and say how to get what is missing
    Doctor(doctor::DoctorArguments),
    /// List the device images in files, and what their kernels need
    Inspect(inspect::InspectArguments),
    /// Link the device code on a host linker's command line, then run the host linker
    #[command(disable_help_flag = true)]
    Link {
        #[arg(allow_hyphen_values = true, trailing_var_arg = true, required = true)]
        arguments: Vec<OsString>,
    },
    /// Run a compiler so that its OpenMP device code is bitcode, as `run` does; a launcher for CMake
    Compile {
        #[arg(value_name = "COMPILER", allow_hyphen_values = true, trailing_var_arg = true, required = true)]
        #[arg(value_hint = clap::ValueHint::CommandWithArguments)]
        command: Vec<OsString>,
    },
    /// Print the folder to give the compiler as -B, creating it if need be
    ShimDir {
        /// A folder in which offlink is named ld, for gcc
        #[arg(long)]
        as_ld: bool,
    },
    /// Show, shrink or empty the cache of compiled parts
    Cache(crate::cache::CacheCommand),
    /// Compile parts for a link on another machine; the link's --cluster starts it
    Worker {
        /// The link's folder, which both machines see
        folder: PathBuf,
        /// The file in it that names the link's tools
        setup: String,
        /// The hash of the source of the link's offlink
        source_hash: String,
    },
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    /// Write the man pages into a folder
    Man { folder: PathBuf },
    // `doctor` runs this for each compiler.
    #[command(hide = true)]
    FindLibllvm,
    #[command(hide = true)]
    FlagsPage,
}

pub fn run(arguments: Vec<OsString>) -> Result<ExitCode> {
    match parse(&arguments).command {
        Task::Run(arguments) => return run::run(&arguments),
        Task::Env(arguments) => environment::run(&arguments)?,
        Task::Doctor(arguments) => return doctor::run(&arguments),
        Task::Inspect(arguments) => return inspect::run(&arguments),
        Task::Link { arguments } => link::run(Mode::Direct, arguments)?,
        Task::Compile { command } => return launcher::run(&command),
        Task::ShimDir { as_ld } => shim::print_shim_dir(as_ld)?,
        Task::Cache(command) => command.run()?,
        Task::Worker { folder, setup, source_hash } => device::run_worker(&folder, &setup, &source_hash)?,
        Task::Completions { shell } => manual::print_completions(Invocation::command(), shell)?,
        Task::Man { folder } => manual::write_pages(Invocation::command(), &folder)?,
        Task::FlagsPage => manual::print_flags_page()?,
        Task::FindLibllvm => doctor::print_library()?,
    }
    Ok(ExitCode::SUCCESS)
}

/// clap's own advice would mislead: `offlink man` for `offlink make`, and `-- --explain` for `offlink run --explain`.
fn parse(arguments: &[OsString]) -> Invocation {
    Invocation::try_parse_from(arguments).unwrap_or_else(|error| match arguments {
        [_, first, ..]
            if error.kind() == ErrorKind::InvalidSubcommand
                && Invocation::command().find_subcommand(first).is_none()
                && which::which(first).is_ok() =>
        {
            let advice = format!("to run {0} with offlink, write: offlink run -- {0} ...", first.display());
            Invocation::command().error(ErrorKind::InvalidSubcommand, advice).exit()
        }
        [_, task, flag, ..] if error.kind() == ErrorKind::UnknownArgument && task == "run" => {
            let advice = format!(
                "`run` takes no flags: give a link's flag as in OFFLINK_FLAGS={} offlink run -- make",
                flag.display()
            );
            Invocation::command().error(ErrorKind::UnknownArgument, advice).exit()
        }
        _ => error.exit(),
    })
}
