//! Hands a link to the stock wrapper, when offlink lacks a feature that it needs or has no fitting libLLVM.

use crate::cli::ld_syntax::{self, Argument, joined};
use crate::cli::{Line, Options};
use crate::report::diagnostics;
use crate::report::tally::Tally;
use crate::select::{Selection, TargetId};
use crate::session::Session;
use crate::toolchain::{HostLinker, Installation, Toolchain, Unusable};
use anyhow::{Context, Result};
use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::Command;

/// For a host link whose device code the stock wrapper has linked before offlink was called.
pub fn note_that_it_ran() {
    diagnostics::note(
        "clang-linker-wrapper has linked the device code already; for a faster link, pass -B\"$(offlink shim-dir)\"",
    );
}

/// What the link needs that offlink does not implement.
pub fn reason_to_hand_over(selection: &Selection, options: &Options) -> Option<String> {
    let any_option = || selection.groups.iter().find_map(|group| option_for_stock(options, &group.target));
    selection.foreign_code.clone().or_else(any_option)
}

/// An option for the target's tools that only the stock tools can follow.
pub fn option_for_stock(options: &Options, target: &TargetId) -> Option<String> {
    // These act on symbols, which offlink has resolved before the device linker sees them.
    let changes_resolution = |argument: Argument| match argument {
        Argument::Valued(b"wrap" | b"defsym", _) | Argument::Switch(b"allow-multiple-definition") => true,
        argument => argument == Argument::Valued(b"z", "muldefs".as_ref()) || argument == Argument::Switch(b"zmuldefs"),
    };
    let linker_option = || {
        let arguments = options.device_linker.for_triple(&target.triple);
        let (_, words) = ld_syntax::arguments(&arguments).find(|(argument, _)| changes_resolution(*argument))?;
        Some(format!("the device linker option {}", words.join(" ".as_ref()).display()))
    };
    // With these, the stock wrapper's inner clang adds a library of compiler-rt or a pass of its own.
    let compiler_option = || {
        let adds_code = |argument: &OsString| {
            let name = ld_syntax::split_value(argument.as_bytes()).0;
            matches!(name, b"-fprofile-generate" | b"-fprofile-instr-generate" | b"-fsanitize" | b"--hipstdpar")
        };
        let argument = options.device_compiler.for_triple(&target.triple).into_iter().find(adds_code)?;
        Some(format!("the device compiler option {}", argument.display()))
    };
    linker_option().or_else(compiler_option)
}

/// Has the stock wrapper do the link, for a `reason_to_hand_over`.
pub fn take_over(
    session: &Session,
    line: &Line,
    selection: &Selection,
    linker: &HostLinker,
    reason: &str,
) -> Result<()> {
    let wrapper = Installation::find(selection.release.as_ref().map(|release| release.major), line)
        .stock_wrapper()
        .with_context(|| format!("offlink does not implement {reason}, and needs clang-linker-wrapper for it"))?;
    note_hand_over(reason, &wrapper);
    run(session, &wrapper, linker)
}

pub fn note_hand_over(reason: &str, tool: &Path) {
    diagnostics::note(format_args!("offlink does not implement {reason}, so {} does this link", tool.display()));
}

/// Hands over a link that failed because its compiler has no libLLVM of its own, since turning offlink on must not
/// break a build. Any other error is returned.
pub fn rescue(session: &Session, line: &Line, error: anyhow::Error) -> Result<()> {
    let Some((major, excuse)) = excuse(session.options, &error) else { return Err(error) };
    let Ok(wrapper) = Installation::find(Some(major), line).stock_wrapper() else { return Err(error) };
    warn_of_rescue(&wrapper, excuse, &error);
    run(session, &wrapper, &HostLinker::find(session.options)?)
}

/// The release whose own tools may succeed where offlink failed, and why.
pub fn excuse(options: &Options, error: &anyhow::Error) -> Option<(u32, &'static str)> {
    // The stock tools would ignore a control of offlink's own, such as `--max-kernel-scratch`.
    if !options.choices.iter().all(|choice| choice.is_stock) {
        return None;
    }
    match (error.downcast_ref::<Unusable>(), Toolchain::loaded()) {
        (Some(unusable), _) => Some((unusable.major, "offlink has no libLLVM to use")),
        (None, Some(toolchain)) if toolchain.is_borrowed => Some((
            toolchain.llvm.major,
            "offlink failed with a libLLVM that is not the compiler's own (see offlink doctor)",
        )),
        _ => None,
    }
}

pub fn warn_of_rescue(rescuer: &Path, excuse: &str, error: &anyhow::Error) {
    let cause = format!("{error:#}");
    let (name, cause) = (rescuer.display(), diagnostics::headline(&cause));
    diagnostics::warning(format_args!("{name} does this link, since {excuse}: {cause}"));
}

fn run(session: &Session, wrapper: &Path, linker: &HostLinker) -> Result<()> {
    Tally { handed_over: 1, ..Tally::default() }.add();
    let mut command = Command::new(wrapper);
    command.args(&session.options.stock_arguments).arg(joined("--linker-path=", &linker.path));
    session.hand_over(command)
}
