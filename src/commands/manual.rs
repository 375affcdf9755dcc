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
    let [flags, controls, variables] = cli::documented()
        .map(|rows| String::from_iter(rows.iter().map(|(spelling, help)| format!("| `{spelling}` | {help} |\n"))));
    print(format!(
        "<!-- `offlink flags-page` writes this page. -->\n\
         # Flags and variables\n\n\
         Give a flag to the link as `-Wl,FLAG`, or as `-Xlinker FLAG` if it holds a comma. With\n\
         [HIP's default driver](guides/hip.md#the-two-drivers), write `-Xoffload-linker FLAG` instead. The variable `OFFLINK_FLAGS`\n\
         works everywhere, as in `OFFLINK_FLAGS=--explain offlink run -- make`. All other arguments reach the host linker\n\
         unchanged and in order. The rarer flags of the stock wrapper have [their own page](stock-flags.md).\n\n\
         | Flag | Meaning |\n|---|---|\n{flags}\n\
         ## Controls\n\n\
         These may differ between targets. [Optimization](optimization.md) explains them.\n\n\
         | Flag | Meaning |\n|---|---|\n{controls}\n\
         ## Environment variables\n\n\
         | Variable | Meaning |\n|---|---|\n{variables}"
    ))
}
