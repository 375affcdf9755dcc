//! The subcommands other than `link`.

use anyhow::Result;
use std::process::ExitCode;

#[derive(clap::Subcommand)]
pub enum Command {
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
            Command::ShimDir { as_ld } => crate::cli::print_shim_dir(as_ld)?,
            Command::Cache(command) => command.run()?,
        }
        Ok(ExitCode::SUCCESS)
    }
}
