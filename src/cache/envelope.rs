//! The format of an entry: a header, then a value in postcard's encoding.
//!
//! The header's checksum also covers the entry's name, so an intact entry under the wrong name is refused like a
//! damaged one.

use serde::Serialize;
use serde::de::DeserializeOwned;
use std::io::{self, Read};

/// The version of this format. Keys include it, so releases with different formats can share a folder or a server.
pub const VERSION: u32 = 1;
const MAGIC: &[u8; 8] = b"offlink\0";
/// The magic, the version, the value's length and the checksum.
const HEADER_BYTES: usize = 8 + 4 + 4 + 32;
const MAX_VALUE_BYTES: u32 = 1 << 30;

/// The bytes of an entry whose checksum is known to be right.
pub struct Envelope(Vec<u8>);

impl Envelope {
    /// `None` if the value is too large.
    pub fn seal(name: &str, value: &impl Serialize) -> Option<Envelope> {
        let mut bytes = postcard::to_extend(value, vec![0; HEADER_BYTES]).ok()?;
        let (header, value) = bytes.split_at_mut(HEADER_BYTES);
        let length = u32::try_from(value.len()).ok().filter(|&length| length <= MAX_VALUE_BYTES)?;
        header.copy_from_slice(&[&start(length), checksum(name, value).as_slice()].concat());
        Some(Envelope(bytes))
    }

    /// `None` if the entry is damaged. Reads no more than the header announces, since a server's answer may never end.
    pub fn read(name: &str, mut source: impl Read) -> io::Result<Option<Envelope>> {
        let mut bytes = Vec::with_capacity(HEADER_BYTES);
        source.by_ref().take(HEADER_BYTES as u64).read_to_end(&mut bytes)?;
        let Some(length) = announced_length(&bytes) else { return Ok(None) };
        // Reading one more byte shows whether something follows the value.
        bytes.try_reserve_exact(length + 1)?;
        source.take(length as u64 + 1).read_to_end(&mut bytes)?;
        let (header, value) = bytes.split_at(HEADER_BYTES);
        Ok((value.len() == length && header.ends_with(&checksum(name, value))).then_some(Envelope(bytes)))
    }

    pub fn value<T: DeserializeOwned>(&self) -> Option<T> {
        postcard::from_bytes(&self.0[HEADER_BYTES..]).ok()
    }

    pub fn bytes(&self) -> &[u8] {
        &self.0
    }
}

/// The header up to its checksum.
fn start(length: u32) -> Vec<u8> {
    [MAGIC.as_slice(), &VERSION.to_le_bytes(), &length.to_le_bytes()].concat()
}

fn announced_length(header: &[u8]) -> Option<usize> {
    let (found, _checksum) = header.split_last_chunk::<32>()?;
    let length = u32::from_le_bytes(*found.last_chunk()?);
    (found == start(length) && length <= MAX_VALUE_BYTES).then_some(length as usize)
}

fn checksum(name: &str, value: &[u8]) -> [u8; 32] {
    blake3::Hasher::new_keyed(blake3::hash(name.as_bytes()).as_bytes()).update(value).finalize().into()
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::sample::Index;

    fn open(name: &str, source: impl Read) -> Option<Vec<u8>> {
        Envelope::read(name, source).unwrap()?.value()
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn only_the_exact_bytes_under_the_same_name_open(value: Vec<u8>, place: Index, flip in 1u8..) {
            let mut bytes = Envelope::seal("a", &value).unwrap().0;
            let place = place.index(bytes.len());
            prop_assert_eq!(open("a", &bytes[..]), Some(value));
            prop_assert_eq!(open("b", &bytes[..]), None);
            prop_assert_eq!(open("a", &bytes[..place]), None);
            prop_assert_eq!(open("a", bytes.chain(io::repeat(flip))), None);
            bytes[place] ^= flip;
            prop_assert_eq!(open("a", &bytes[..]), None);
        }
    }
}
