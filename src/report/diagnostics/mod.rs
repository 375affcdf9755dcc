//! Prints messages for the user on standard error.

mod phrases;
mod symbols;

pub use phrases::{count, headline, places, printable, some_of};
pub use symbols::{demangle, demangle_briefly};

use super::progress;
use anstream::{AutoStream, ColorChoice};
use clap::builder::styling::{AnsiColor, Style};
use parking_lot::Mutex;
use std::collections::BTreeSet;
use std::fmt::Display;
use std::io::{self, Write};

/// Ends the message for a state that splitting should never lead to.
pub const OWN_FAULT: &str = "This is a fault of offlink: please report it, and link with --partition=none";

/// Errors are ignored: a closed standard error is no reason to stop a link.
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

/// Formats a message as clang does. It has colours on a terminal unless `NO_COLOR` is set, and anywhere if
/// `CLICOLOR_FORCE` is.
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
pub fn pass_on(messages: String) {
    if !messages.is_empty() {
        print_once(messages);
    }
}

/// Skips a text that was printed before. Parts hold copies of the same functions, so they would repeat each warning
/// about one.
pub fn print_once(text: String) {
    static PRINTED: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    if PRINTED.lock().insert(text.clone()) {
        print(text);
    }
}
