//! Formats the lists, counts and names that messages hold.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::path::PathBuf;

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

/// Replaces control characters, so that a name from an input cannot move the cursor or start a line.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, "?")
}
