//! NVIDIA's fat binary, in which a CUDA program holds its cubins and PTX. The layout is as `fatbinary` writes it.

use super::fields::Fields;
use anyhow::{Context, Result, ensure};

pub const MAGIC: &[u8] = b"\x50\xed\x55\xba";
pub const SECTION: &str = ".nv_fatbin";
/// Holds code that has not been through a device link.
pub const RELOCATABLE_SECTION: &str = "__nv_relfatbin";
const SHORTEST_HEADER: usize = 16;
const SHORTEST_ENTRY: usize = 64;
const PTX: u64 = 1;
const LZ4: u64 = 0x2000;
const ZSTD: u64 = 0x8000;
const LARGEST_UNPACKED: usize = 4 << 30;

/// The `sm` number and the bytes of each image, of fat binaries that lie one after another.
pub fn parse(mut bytes: &[u8]) -> Result<Vec<(u64, Vec<u8>)>> {
    let mut images = Vec::new();
    while let Some(start) = bytes.iter().position(|&byte| byte != 0) {
        let whole = Fields(&bytes[start..]);
        let header_size = whole.integer(6, 2)? as usize;
        ensure!(whole.0.starts_with(MAGIC) && header_size >= SHORTEST_HEADER, "it does not start as a fat binary");
        let mut entries = whole.bytes(header_size, whole.offset(8)?)?;
        bytes = &whole.0[header_size + entries.len()..];
        while !entries.is_empty() {
            let entry = Fields(entries);
            let header_size = entry.integer(4, 4)? as usize;
            ensure!(header_size >= SHORTEST_ENTRY, "an entry claims a size of {header_size} bytes");
            let payload = entry.bytes(header_size, entry.offset(8)?)?;
            images.push((entry.integer(28, 4)?, unpack(entry, payload)?));
            entries = &entries[header_size + payload.len()..];
        }
    }
    Ok(images)
}

fn unpack(entry: Fields, payload: &[u8]) -> Result<Vec<u8>> {
    let method = entry.integer(40, 8)? & (LZ4 | ZSTD);
    let mut plain = if method == 0 {
        payload.to_vec()
    } else {
        let (packed, size) = (Fields(payload).bytes(0, entry.integer(16, 4)? as usize)?, entry.offset(56)?);
        ensure!(size <= LARGEST_UNPACKED, "an image claims to unpack to more than {} GiB", LARGEST_UNPACKED >> 30);
        let plain = if method == LZ4 {
            lz4_flex::decompress(packed, size).ok()
        } else {
            zstd::bulk::decompress(packed, size).ok()
        };
        plain.context("an image cannot be unpacked")?
    };
    if entry.integer(0, 2)? == PTX {
        plain.truncate(memchr::memchr(0, &plain).unwrap_or(plain.len()));
    }
    Ok(plain)
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn damage_is_refused_or_stays_in_bounds(at in 0..88usize, byte: u8, length in 1..88usize) {
            let words: [u64; 11] = [0x0010_0001_ba55_ed50, 72, 0x40_0101_0002, 8, 0, 80 << 32, 0, 0x11, 0, 0, u64::MAX];
            let mut bytes = words.map(u64::to_le_bytes).concat();
            prop_assert_eq!(parse(&bytes).unwrap(), [(80, vec![0xff; 8])]);
            prop_assert!(parse(&bytes[..length]).is_err());
            bytes[at] = byte;
            prop_assert!(parse(&bytes).iter().flatten().all(|(_, image)| image.len() <= 8));
        }
    }
}
