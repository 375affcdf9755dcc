//! The offload bundle, in which a HIP program holds its images: plain, or compressed as a whole.

use super::fields::Fields;
use anyhow::{Context, Result, bail, ensure};
use md5::{Digest, Md5};
use std::io::{Cursor, Read};
use zstd::zstd_safe::CParameter;

pub const MAGIC: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";
pub const COMPRESSED_MAGIC: &[u8] = b"CCOB";
pub const SECTION: &str = ".hip_fatbin";
/// HIP's runtime maps each image in place, so each starts on a page.
pub const ALIGNMENT: usize = 4096;
/// The size of an entry's three numbers: its image's offset and size, and the length of its ID.
const ENTRY_BYTES: usize = 24;
const ZLIB: u16 = 0;
const ZSTD: u16 = 1;
const HASH_BYTES: usize = 8;
const LARGEST_UNPACKED: usize = 16 << 30;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BundleEntry {
    /// Such as `hip-amdgcn-amd-amdhsa--gfx90a:xnack+`.
    pub id: String,
    pub payload: Vec<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compression {
    /// Its sizes have 32 bits.
    Version2 = 2,
    Version3 = 3,
}

impl BundleEntry {
    /// The triple and the arch. None for the host's entry.
    pub fn target(&self) -> Option<(&str, &str)> {
        target_of(&self.id)
    }
}

/// The triple and the arch in the ID of HIP code.
pub fn target_of(id: &str) -> Option<(&str, &str)> {
    let target = id.strip_prefix("hip-").or_else(|| id.strip_prefix("hipv4-"))?;
    let (triple, rest) = target.split_at(target.match_indices('-').nth(2)?.0);
    // Releases differ in how they write that the triple has no fourth field.
    Some((triple, ["--", "-unknown-", "-"].into_iter().find_map(|between| rest.strip_prefix(between))?))
}

pub fn pack(entries: &[BundleEntry]) -> Vec<u8> {
    let table_bytes: usize = entries.iter().map(|entry| ENTRY_BYTES + entry.id.len()).sum();
    let mut table = [MAGIC, &(entries.len() as u64).to_le_bytes()].concat();
    let mut bytes = vec![0; table.len() + table_bytes];
    for BundleEntry { id, payload } in entries {
        bytes.resize(bytes.len().next_multiple_of(ALIGNMENT), 0);
        table.extend([bytes.len(), payload.len(), id.len()].into_iter().flat_map(|word| (word as u64).to_le_bytes()));
        table.extend(id.bytes());
        bytes.extend(payload);
    }
    bytes[..table.len()].copy_from_slice(&table);
    bytes
}

pub fn compress(plain: &[u8], version: Compression, level: i32) -> Result<Vec<u8>> {
    let mut compressor = zstd::bulk::Compressor::new(level)?;
    // Images for related GPUs have much in common, but lie far apart in the bundle.
    compressor.set_parameter(CParameter::EnableLongDistanceMatching(true))?;
    let body = compressor.compress(plain)?;
    let size_bytes = if version == Compression::Version2 { 4 } else { 8 };
    let mut bytes = [COMPRESSED_MAGIC, &(version as u16).to_le_bytes(), &ZSTD.to_le_bytes()].concat();
    for size in [bytes.len() + 2 * size_bytes + HASH_BYTES + body.len(), plain.len()] {
        ensure!(
            size_bytes == 8 || u32::try_from(size).is_ok(),
            "version 2 of the format holds at most 4 GiB: set COMPRESSED_BUNDLE_FORMAT_VERSION=3"
        );
        bytes.extend(&(size as u64).to_le_bytes()[..size_bytes]);
    }
    Ok([&bytes, &Md5::digest(plain)[..HASH_BYTES], &body].concat())
}

/// The entries of bundles that lie one after another, as in a program's section.
pub fn parse(mut bytes: &[u8]) -> Result<Vec<BundleEntry>> {
    let mut entries = Vec::new();
    while let Some(start) = bytes.iter().position(|&byte| byte != 0) {
        bytes = &bytes[start..];
        let size = if bytes.starts_with(COMPRESSED_MAGIC) {
            let (plain, size) = decompress(Fields(bytes))?;
            read_entries(Fields(&plain), &mut entries).map(|_| size)?
        } else {
            read_entries(Fields(bytes), &mut entries)?
        };
        bytes = &bytes[size..];
    }
    Ok(entries)
}

/// Returns the bundle's size.
fn read_entries(bundle: Fields, entries: &mut Vec<BundleEntry>) -> Result<usize> {
    ensure!(bundle.0.starts_with(MAGIC), "it does not start with the magic number");
    let (mut position, mut end) = (MAGIC.len() + 8, 0);
    for _ in 0..bundle.offset(MAGIC.len())? {
        let (start, size) = (bundle.offset(position)?, bundle.offset(position + 8)?);
        let id = bundle.bytes(position + ENTRY_BYTES, bundle.offset(position + 16)?)?;
        ensure!(size == 0 || start >= end, "its images overlap");
        let payload = bundle.bytes(start, size)?.to_vec();
        entries.push(BundleEntry { id: String::from_utf8_lossy(id).into_owned(), payload });
        (position, end) = (position + ENTRY_BYTES + id.len(), end.max(start + size));
    }
    Ok(end.max(position))
}

/// Returns the plain bundle, and the size of the compressed one.
fn decompress(bundle: Fields) -> Result<(Vec<u8>, usize)> {
    let size_bytes = match bundle.integer(4, 2)? {
        2 => 4,
        3 => 8,
        version => bail!("its version is {version}, and offlink reads 2 and 3"),
    };
    let [size, plain_size] = [8, 8 + size_bytes].map(|at| bundle.integer(at, size_bytes).map(|size| size as usize));
    let (size, plain_size, hash_start) = (size?, plain_size?, 8 + 2 * size_bytes);
    ensure!(plain_size <= LARGEST_UNPACKED, "it claims to unpack to more than {} GiB", LARGEST_UNPACKED >> 30);
    let body = bundle.bytes(0, size)?.get(hash_start + HASH_BYTES..).context("its size is less than its header's")?;
    let decoder: Box<dyn Read> = match bundle.integer(6, 2)? as u16 {
        ZLIB => Box::new(flate2::read::ZlibDecoder::new(body)),
        ZSTD => Box::new(zstd::Decoder::with_buffer(Cursor::new(body))?),
        method => bail!("its compression method, {method}, is unknown"),
    };
    let mut plain = Vec::new();
    decoder.take(plain_size as u64).read_to_end(&mut plain).context("it cannot be unpacked")?;
    ensure!(Md5::digest(&plain).starts_with(bundle.bytes(hash_start, HASH_BYTES)?), "its checksum is wrong");
    Ok((plain, size))
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn entries() -> impl Strategy<Value = Vec<BundleEntry>> {
        prop::collection::vec(
            ("[a-z:+-]{0,9}", any::<Vec<u8>>()).prop_map(|(id, payload)| BundleEntry { id, payload }),
            1..4,
        )
    }

    fn in_each_form(entries: &[BundleEntry]) -> [Vec<u8>; 3] {
        let plain = pack(entries);
        let [old, new] = [Compression::Version2, Compression::Version3].map(|form| compress(&plain, form, 3).unwrap());
        [plain, old, new]
    }

    #[test]
    fn each_release_spells_an_id_in_its_own_way() {
        for between in ["-", "--", "-unknown-"] {
            let id = format!("hipv4-amdgcn-amd-amdhsa{between}gfx10-3-generic:xnack-");
            assert_eq!(target_of(&id), Some(("amdgcn-amd-amdhsa", "gfx10-3-generic:xnack-")));
        }
        assert_eq!(target_of("host-x86_64-unknown-linux-gnu-"), None);
    }

    proptest! {
        #![proptest_config(proptest::test_runner::Config { cases: 32, ..crate::seeded() })]
        #[test]
        fn bundles_in_a_row_parse_back(entries in entries(), padding in 0..9usize) {
            let section = in_each_form(&entries).join(&vec![0; padding][..]);
            prop_assert_eq!(parse(&section).unwrap(), [&entries[..]; 3].concat());
        }

        #[test]
        fn damage_is_refused_or_stays_in_bounds(entries in entries(), at in 0..56usize, byte: u8) {
            for mut bytes in in_each_form(&entries) {
                prop_assert!(parse(&bytes[..bytes.len() - 1]).is_err());
                bytes[at] = byte;
                let total: usize = parse(&bytes).iter().flatten().map(|entry| entry.payload.len()).sum();
                prop_assert!(total <= pack(&entries).len());
            }
        }
    }
}
