//! The subcommands other than `link`.

mod inspect;

use anyhow::{Context, Result};
use std::io::{self, Write};
use std::process::ExitCode;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the device images in files, and what their kernels need
    Inspect(inspect::Arguments),
    /// Print the folder to give the compiler as -B, creating it if need be
    ShimDir {
        /// A folder in which offlink is named ld, for gcc
        #[arg(long)]
        as_ld: bool,
    },
    /// Show, shrink or empty the cache of compiled parts
    Cache(crate::cache::Command),
}

impl Command {
    pub fn run(self) -> Result<ExitCode> {
        match self {
            Command::Inspect(arguments) => return inspect::run(&arguments),
            Command::ShimDir { as_ld } => crate::cli::print_shim_dir(as_ld)?,
            Command::Cache(command) => command.run()?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// A reader that has seen enough, such as `head`, is no error.
fn print(text: impl AsRef<[u8]>) -> Result<()> {
    match io::stdout().write_all(text.as_ref()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to standard output"),
    }
}

fn print_json(value: &impl serde::Serialize) -> Result<()> {
    print(serde_json::to_string_pretty(value)? + "\n")
}
