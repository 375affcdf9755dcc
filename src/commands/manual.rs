//! The man pages and shell completions, made from the same definitions as `--help`.

use super::Program;
use crate::cli;
use crate::report::print;
use anyhow::{Context, Result};
use clap::CommandFactory;
use clap_complete::Shell;
use std::fs;
use std::path::Path;

pub fn print_completions(shell: Shell) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Program::command(), "offlink", &mut script);
    print(script)
}

pub fn write_pages(folder: &Path) -> Result<()> {
    // `link` parses its own flags, so clap has to be told of them.
    let program = Program::command().mut_subcommand("link", |link| link.after_long_help(cli::help()));
    fs::create_dir_all(folder)
        .and_then(|()| clap_mangen::generate_to(program, folder))
        .with_context(|| format!("cannot write the man pages into {}", folder.display()))
}
