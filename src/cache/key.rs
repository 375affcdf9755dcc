//! The keys, kinds and names of entries.

use super::envelope;
use serde::{Deserialize, Serialize};
use std::fmt;
use std::io::BufWriter;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug, Serialize, Deserialize)]
pub struct Key(pub [u8; 32]);

impl Key {
    /// The hash of a value's serialized form, which is the same on every machine.
    pub fn of(value: &impl Serialize) -> Key {
        let mut digest = blake3::Hasher::new();
        // Buffered, because values come a few bytes at a time and blake3 is fast on kilobytes.
        postcard::to_io(&(envelope::VERSION, value), BufWriter::new(&mut digest)).expect("keys are made of plain data");
        Key(digest.finalize().into())
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        blake3::Hash::from(self.0).fmt(f)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum EntryKind {
    /// Compiled code. Only parts count as hits and misses.
    Part,
    /// Leads from a part's inputs straight to its key, so that the link need not make the draft.
    Shortcut,
    /// The summary of one input.
    Summary,
    /// What `--explain` remembers of the last link of an output. Each link overwrites it.
    History,
}

impl EntryKind {
    /// The name of an entry, on disk and on a server.
    pub(super) fn name(self, key: Key) -> String {
        format!("{key}.{}", self.extension())
    }

    /// `None` if no entry has such a name.
    pub(super) fn of_name(name: &str) -> Option<EntryKind> {
        let (key, extension) = name.split_once('.')?;
        blake3::Hash::from_hex(key).ok()?;
        [EntryKind::Part, EntryKind::Shortcut, EntryKind::Summary, EntryKind::History]
            .into_iter()
            .find(|kind| kind.extension() == extension)
    }

    fn extension(self) -> &'static str {
        match self {
            EntryKind::Part => "part",
            EntryKind::Shortcut => "shortcut",
            EntryKind::Summary => "summary",
            EntryKind::History => "history",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_byte_and_every_boundary_counts() {
        let long = vec![7u8; 100_000];
        assert_eq!(Key::of(&(&long, 1u8)), Key::of(&(long.clone(), 1u8)));
        assert_ne!(Key::of(&(&long, 1u8)), Key::of(&(&long, 2u8)));
        assert_ne!(Key::of(&("ab", "c")), Key::of(&("a", "bc")));
    }

    #[test]
    fn only_our_names_are_entries() {
        let key = Key::of(&1);
        assert_eq!(EntryKind::of_name(&EntryKind::History.name(key)), Some(EntryKind::History));
        for name in ["notes.part".into(), format!("{key}"), format!("{key}.part.bak")] {
            assert_eq!(EntryKind::of_name(&name), None, "{name}");
        }
    }
}
