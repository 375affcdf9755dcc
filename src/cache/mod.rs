//! Compiled parts, kept between links.

use anyhow::{Result, bail};
use std::env;
use std::path::PathBuf;

/// The folder that holds all that offlink keeps for a user.
pub fn folder() -> Option<PathBuf> {
    let chosen = env::var_os("OFFLINK_CACHE_DIR").filter(|folder| !folder.is_empty());
    chosen.map(PathBuf::from).or_else(|| Some(dirs::cache_dir()?.join("offlink")))
}

#[derive(clap::Args)]
pub struct Command {}

impl Command {
    pub fn run(self) -> Result<()> {
        bail!("there is no cache yet")
    }
}
