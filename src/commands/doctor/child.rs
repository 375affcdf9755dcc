//! Reads what the doctor's child processes print.

use crate::report::diagnostics;
use crate::session::output_of;
use crate::toolchain::PREFIX_VARIABLE;
use anyhow::{Result, anyhow};
use std::env;
use std::path::Path;
use std::process::Command;

/// Runs offlink again, with the LLVM in `prefix`, and returns the JSON that it prints.
pub fn ask_offlink(arguments: &[&str], prefix: Option<&Path>) -> Result<serde_json::Value> {
    let mut offlink = Command::new(env::current_exe()?);
    offlink.args(arguments).envs(prefix.map(|prefix| (PREFIX_VARIABLE, prefix)));
    let text = output_of(&mut offlink).map_err(|error| anyhow!(first_error(&format!("{error:#}"))))?;
    Ok(serde_json::from_str(&text)?)
}

/// The first error among a failed program's messages. Failing that, the line after the one that names the program.
pub fn first_error(messages: &str) -> String {
    let lines = || messages.lines().map(str::trim);
    let error = lines().find_map(|line| Some(line.split_once("error: ")?.1));
    let line = error.or(lines().nth(1)).unwrap_or(messages);
    diagnostics::printable(diagnostics::headline(line))
}
