//! The command line: which way offlink was called, and with what options.

pub mod controls;
mod flags;
pub mod ld_syntax;
mod options;
pub mod response;
mod shim;

pub use options::{DeviceRuntime, Mode, Options, Partition, Topic};
pub use shim::{is_offlink, mode_of_name, print_shim_dir};

use crate::commands::Command;
use anyhow::Result;
use clap::{Parser, Subcommand};
use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;

pub enum Invocation {
    Link(Box<Options>),
    Command(Command),
}

/// A fast GPU offload linker: a drop-in replacement for clang-linker-wrapper.
#[derive(Parser)]
#[command(name = "offlink", version, after_help = "To use it: clang -B\"$(offlink shim-dir)\" -fopenmp ...")]
struct Program {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Link the device code on a host linker's command line, then run the host linker
    #[command(disable_help_flag = true)]
    Link {
        #[arg(allow_hyphen_values = true, trailing_var_arg = true, required = true)]
        arguments: Vec<OsString>,
    },
    #[command(flatten)]
    Other(Command),
}

impl Invocation {
    pub fn parse(arguments: Vec<OsString>) -> Result<Invocation> {
        let name = arguments.first().and_then(|program| Path::new(program).file_name());
        let (mode, arguments) = match name.and_then(mode_of_name) {
            Some(mode) => (mode, arguments[1..].to_vec()),
            None => match Program::parse_from(arguments).action {
                Action::Link { arguments } => (Mode::Direct, arguments),
                Action::Other(command) => return Ok(Invocation::Command(command)),
            },
        };
        Ok(Invocation::Link(Box::new(flags::parse(mode, &response::expand(arguments)?)?)))
    }
}

pub fn print_description(topic: Topic) -> Result<()> {
    let text = match topic {
        Topic::Help => flags::help(),
        Topic::Version => format!("offlink {}\n", env!("CARGO_PKG_VERSION")),
    };
    Ok(io::stdout().write_all(text.as_bytes())?)
}
