//! Living beside clang-linker-wrapper: links that it has done already, and links that only it can do.

use crate::cli::Options;
use crate::cli::ld_syntax::joined;
use crate::host::HostLinker;
use crate::input::Line;
use crate::select::Selection;
use crate::session::{Session, diagnostics};
use crate::toolchain::Installation;
use anyhow::{Context, Result};
use std::process::Command;

pub fn note_that_it_ran() {
    diagnostics::note(
        "clang-linker-wrapper has linked the device code already; for a faster link, pass -B\"$(offlink shim-dir)\"",
    );
}

/// What in this link offlink cannot do.
pub fn reason_to_hand_over(selection: &Selection, options: &Options) -> Option<String> {
    options.stock_only_flag.map(String::from).or_else(|| selection.foreign_code.clone())
}

pub fn take_over(
    session: &Session,
    line: &Line,
    selection: &Selection,
    linker: &HostLinker,
    reason: &str,
) -> Result<()> {
    let options = session.options;
    let wrapper = Installation::find(selection.release.as_ref().map(|release| release.major), line)
        .program("clang-linker-wrapper", "clang-tools")
        .with_context(|| format!("offlink does not implement {reason}, and needs clang-linker-wrapper for it"))?;
    diagnostics::note(format_args!("offlink does not implement {reason}, so {} does this link", wrapper.display()));
    let mut command = Command::new(wrapper);
    command.args(&options.stock_arguments).arg(joined("--linker-path=", &linker.path));
    session.hand_over(command)
}
