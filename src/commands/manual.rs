//! The man pages, shell completions and page of flags, made from the same definitions as `--help`.

use crate::cli;
use crate::report::print;
use anyhow::{Context, Result};
use clap::Command;
use clap_complete::Shell;
use std::fs;
use std::path::Path;

pub fn print_completions(mut program: Command, shell: Shell) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut program, "offlink", &mut script);
    print(script)
}

pub fn write_pages(program: Command, folder: &Path) -> Result<()> {
    // `link` parses its own flags, so clap has to be told of them.
    let program = program.mut_subcommand("link", |link| link.after_long_help(cli::help()));
    fs::create_dir_all(folder)
        .and_then(|()| clap_mangen::generate_to(program, folder))
        .with_context(|| format!("cannot write the man pages into {}", folder.display()))
}

/// Prints the text of `docs/flags.md`.
pub fn print_flags_page() -> Result<()> {
    let [flags, controls] = cli::documented().map(|rows| {
        let rows: String = rows.iter().map(|(spelling, help)| format!("| `{spelling}` | {help} |\n")).collect();
        format!("| Flag | Meaning |\n|---|---|\n{rows}")
    });
    print(format!(
        "# Flags\n\n\
         Give a flag as `-Wl,FLAG`, as `-Xlinker FLAG` if it holds a comma, or in `OFFLINK_FLAGS`, which has the last word.\n\
         All other arguments reach the host linker unchanged and in order. [Compatibility](compatibility.md#flags) has the\n\
         rarer flags of the stock wrapper. `offlink flags-page` writes this page.\n\n\
         {flags}\n## Controls\n\n\
         These may differ between targets. [Optimization](optimization.md) explains them.\n\n{controls}"
    ))
}
