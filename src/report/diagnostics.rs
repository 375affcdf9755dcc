//! Messages for the user, on standard error.

use super::{fortran_names, progress};
use anstream::{AutoStream, ColorChoice};
use clap::builder::styling::{AnsiColor, Style};
use cpp_demangle::DemangleOptions;
use std::collections::BTreeSet;
use std::fmt::Display;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Mutex;

/// A closed standard error is no reason to stop a link.
pub fn print(text: impl Display) {
    let _ = progress::out_of_the_way(|| io::stderr().write_all(format!("{text}\n").as_bytes()));
}

pub fn error(text: impl Display) {
    print(labelled("error", AnsiColor::Red, text));
}

pub fn note(text: impl Display) {
    print(labelled("note", AnsiColor::Cyan, text));
}

pub fn warning(text: impl Display) {
    print_once(labelled("warning", AnsiColor::Magenta, text));
}

/// In clang's form and colours. A terminal gets those unless `NO_COLOR` is set; `CLICOLOR_FORCE` asks for them.
fn labelled(label: &str, colour: AnsiColor, text: impl Display) -> String {
    if AutoStream::choice(&io::stderr()) == ColorChoice::Never {
        return format!("offlink: {label}: {text}");
    }
    let (coloured, bold, text) = (colour.on_default().bold(), Style::new().bold(), text.to_string());
    let (first, rest) = text.split_at(text.find('\n').unwrap_or(text.len()));
    format!("offlink: {coloured}{label}:{coloured:#} {bold}{first}{bold:#}{rest}")
}

pub fn unsupported(flag: impl Display) {
    warning(format_args!("{flag} is not supported, and is ignored"));
}

/// Passes on what a tool printed.
pub fn relay(messages: String) {
    if !messages.is_empty() {
        print_once(messages);
    }
}

/// Parts share code, and would repeat what is said about it.
pub fn print_once(text: String) {
    static PRINTED: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    if PRINTED.lock().is_ok_and(|mut printed| printed.insert(text.clone())) {
        print(text);
    }
}

/// A symbol as its source spells it.
pub fn demangle(name: &[u8]) -> String {
    demangle_with(name, DemangleOptions::new())
}

/// The same without a function's parameters.
pub fn demangle_briefly(name: &[u8]) -> String {
    demangle_with(name, DemangleOptions::new().no_params().no_return_type())
}

fn demangle_with(name: &[u8], options: DemangleOptions) -> String {
    let demangled =
        name.starts_with(b"_Z").then(|| cpp_demangle::Symbol::new(name).ok()?.demangle_with_options(&options).ok());
    demangled
        .flatten()
        .or_else(|| fortran_names::demangle(name))
        .unwrap_or_else(|| String::from_utf8_lossy(name).into_owned())
}

/// The first few of `items`, and how many more there are.
pub fn some_of(items: impl IntoIterator<Item = impl Display>) -> String {
    const SHOWN: usize = 8;
    let mut items = items.into_iter();
    let shown: Vec<_> = items.by_ref().take(SHOWN).map(|item| item.to_string()).collect();
    match items.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// The places of a search that found nothing, one to a line.
pub fn places(paths: &[PathBuf]) -> String {
    let mut seen = BTreeSet::new();
    paths.iter().filter(|path| seen.insert(*path)).map(|path| format!("\n    {}", path.display())).collect()
}

/// A message without its further lines, such as those of `places`.
pub fn headline(message: &str) -> &str {
    let line = message.lines().next().unwrap_or_default();
    line.split(". Looked ").next().unwrap_or(line).trim_end_matches(':')
}

/// "1 kernel", "2 kernels".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// A name from an input, which must not move the cursor or start a line.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, "?")
}
