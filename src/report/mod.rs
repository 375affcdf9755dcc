//! All that offlink tells its user: messages, results, progress and timings.

pub mod diagnostics;
pub mod progress;
pub mod tally;
pub mod timing;

use anyhow::{Context, Result};
use std::io::{self, Write};

/// Writes a result to standard output. A reader that has seen enough, such as `head`, is no error.
pub fn print(text: impl AsRef<[u8]>) -> Result<()> {
    match io::stdout().write_all(text.as_ref()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to standard output"),
    }
}

pub fn print_json(value: &impl serde::Serialize) -> Result<()> {
    print(serde_json::to_string_pretty(value)? + "\n")
}
