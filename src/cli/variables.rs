//! Reads the environment variables that hold paths and switches.

use anyhow::{Result, bail};
use std::env;
use std::path::PathBuf;

/// The path that a variable holds. An empty variable counts as unset, or it would name the current folder.
pub fn path_in(variable: &str) -> Option<PathBuf> {
    env::var_os(variable).filter(|path| !path.is_empty()).map(PathBuf::from)
}

pub fn parse_switch(text: &str) -> Result<bool> {
    match text.to_ascii_lowercase().as_str() {
        "on" | "1" | "true" | "yes" => Ok(true),
        "off" | "0" | "false" | "no" => Ok(false),
        _ => bail!("expected on or off, not {text:?}"),
    }
}
