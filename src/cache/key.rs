//! What entries are named by.

use super::envelope;
use serde::{Deserialize, Serialize};
use std::fmt;
use std::hash::{Hash, Hasher};
use std::io::{BufWriter, Write};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug, Serialize, Deserialize)]
pub struct Key(pub [u8; 32]);

impl Key {
    pub fn of(value: &impl Hash) -> Key {
        let mut digest = blake3::Hasher::new();
        (envelope::VERSION, value).hash(&mut Feeder(BufWriter::new(&mut digest)));
        Key(digest.finalize().into())
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        blake3::Hash::from(self.0).fmt(f)
    }
}

/// Buffered, because `Hash` writes a few bytes at a time and blake3 is fast on kilobytes.
struct Feeder<'a>(BufWriter<&'a mut blake3::Hasher>);

impl Hasher for Feeder<'_> {
    fn write(&mut self, bytes: &[u8]) {
        self.0.write_all(bytes).expect("blake3 takes any bytes");
    }

    fn finish(&self) -> u64 {
        unreachable!("Hash only writes")
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Kind {
    /// Compiled code. Only parts go to the team cache, and count as hits and misses.
    Part,
    Shortcut,
    Summary,
    /// The last link of an output, overwritten under the same key.
    History,
}

impl Kind {
    /// The name of an entry, on disk and on a server.
    pub(super) fn name(self, key: Key) -> String {
        format!("{key}.{}", self.extension())
    }

    /// `None` for a name that is no entry's.
    pub(super) fn of_name(name: &str) -> Option<Kind> {
        let (key, extension) = name.split_once('.')?;
        blake3::Hash::from_hex(key).ok()?;
        [Kind::Part, Kind::Shortcut, Kind::Summary, Kind::History]
            .into_iter()
            .find(|kind| kind.extension() == extension)
    }

    fn extension(self) -> &'static str {
        match self {
            Kind::Part => "part",
            Kind::Shortcut => "shortcut",
            Kind::Summary => "summary",
            Kind::History => "history",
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
        assert_eq!(Kind::of_name(&Kind::History.name(key)), Some(Kind::History));
        for name in ["notes.part".into(), format!("{key}"), format!("{key}.part.bak")] {
            assert_eq!(Kind::of_name(&name), None, "{name}");
        }
    }
}
