//! OffloadBinary, the container in which a compiler embeds a device image, and in which we register one.

use super::fields::Fields;
use anyhow::{Context, Result, bail, ensure};
use std::fmt;
use std::ops::Range;

pub const MAGIC: &[u8] = b"\x10\xff\x10\xad";
pub const SECTION: &str = ".llvm.offloading";
pub const ALIGNMENT: usize = 8;
const HEADER_BYTES: usize = 32;
const ENTRY_BYTES: usize = 40;

const OBJECT_IMAGE: u16 = 1;
const BITCODE_IMAGE: u16 = 2;
const HAS_NO_IMAGE: u64 = 1;

/// The numbers are LLVM's offload kinds, from release 21 on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Language {
    OpenMp = 1,
    Cuda = 2,
    Hip = 4,
    Sycl = 8,
}

impl Language {
    fn numbered(kind: u64) -> Result<Option<Language>> {
        Ok(Some(match kind {
            0 => return Ok(None),
            1 => Language::OpenMp,
            2 => Language::Cuda,
            // HIP's number is 3 up to LLVM 20, and 4 after that.
            3 | 4 => Language::Hip,
            8 => Language::Sycl,
            _ => bail!("its offload kind, {kind}, is unknown"),
        }))
    }

    /// As in the names of files and sections.
    pub fn id(self) -> String {
        self.to_string().to_lowercase()
    }
}

impl fmt::Display for Language {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Language::OpenMp => "OpenMP",
            Language::Cuda => "CUDA",
            Language::Hip => "HIP",
            Language::Sycl => "SYCL",
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Image<'a> {
    pub triple: &'a str,
    pub arch: &'a str,
    /// Such as `+ptx85`.
    pub features: Vec<&'a str>,
    /// None for a plain device library.
    pub language: Option<Language>,
    pub payload: &'a [u8],
}

/// The images of containers that lie one after another, as in an object's section.
pub fn parse(mut bytes: &[u8]) -> Result<Vec<Image<'_>>> {
    let mut images = Vec::new();
    // Linkers pad between the sections that they join.
    while let Some(start) = bytes.iter().position(|&byte| byte != 0) {
        bytes = &bytes[start..];
        ensure!(bytes.starts_with(MAGIC), "it does not start with the magic number");
        let size = Fields(bytes).offset(8)?;
        ensure!(size >= HEADER_BYTES, "it claims a size of {size} bytes");
        let (container, rest) = bytes
            .split_at_checked(size)
            .with_context(|| format!("it is cut short: {} of {size} bytes", bytes.len()))?;
        read_images(Fields(container), &mut images)?;
        bytes = rest;
    }
    Ok(images)
}

fn read_images<'a>(container: Fields<'a>, images: &mut Vec<Image<'a>>) -> Result<()> {
    let version = container.integer(4, 4)?;
    ensure!(matches!(version, 1 | 2), "its version is {version}, and offlink reads 1 and 2");
    let (count, pair_bytes) = if version == 1 { (1, 16) } else { (container.offset(24)?, 24) };
    for entry in container.table(container.offset(16)?, count, ENTRY_BYTES)? {
        if version > 1 && entry.integer(4, 4)? & HAS_NO_IMAGE != 0 {
            continue;
        }
        let language = Language::numbered(entry.integer(2, 2)?)?;
        let payload = container.bytes(entry.offset(24)?, entry.offset(32)?)?;
        let mut image = Image { triple: "", arch: "", features: Vec::new(), language, payload };
        for pair in container.table(entry.offset(8)?, entry.offset(16)?, pair_bytes)? {
            let value = || container.text(pair.offset(8)?);
            match container.text(pair.offset(0)?)? {
                "triple" => image.triple = value()?,
                "arch" => image.arch = value()?,
                "feature" => image.features.extend(value()?.split(',')),
                _ => {}
            }
        }
        ensure!(!image.triple.is_empty(), "an image names no triple");
        images.push(image);
    }
    Ok(())
}

/// Packs a linked OpenMP image in version 1, which every release reads. Also returns where the image lies.
pub fn pack(triple: &str, arch: &str, payload: &[u8]) -> (Vec<u8>, Range<usize>) {
    let strings = ["triple", triple, "arch", arch];
    let pairs_start = HEADER_BYTES + ENTRY_BYTES;
    let mut end = pairs_start + 8 * strings.len();
    let string_starts = strings.map(|text| {
        end += text.len() + 1;
        end - text.len() - 1
    });
    let start = end.next_multiple_of(ALIGNMENT);
    let size = (start + payload.len()).next_multiple_of(ALIGNMENT);

    let words = |values: &[usize]| values.iter().flat_map(|&value| (value as u64).to_le_bytes()).collect::<Vec<_>>();
    let mut bytes = [MAGIC, &1u32.to_le_bytes(), &words(&[size, HEADER_BYTES, ENTRY_BYTES])].concat();
    let kind = if payload.starts_with(super::bitcode::MAGIC) { BITCODE_IMAGE } else { OBJECT_IMAGE };
    bytes.extend([kind, Language::OpenMp as u16, 0, 0].into_iter().flat_map(u16::to_le_bytes));
    bytes.extend(words(&[pairs_start, strings.len() / 2, start, payload.len()]));
    bytes.extend(words(&string_starts));
    bytes.extend(strings.iter().flat_map(|text| text.bytes().chain([0])));
    bytes.resize(start, 0);
    bytes.extend(payload);
    bytes.resize(size, 0);
    (bytes, start..start + payload.len())
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn version_2_holds_several_images_and_entries_without_one() {
        let (strings, pairs, entries) = (b"triple\0amdgcn\0ABCDE", 32 + 3 * 40, 32u64);
        let (text, size) = (pairs + 24, pairs + 24 + strings.len() as u64);
        let entry =
            |kind: u64, flags: u64, start, length| [2 | kind << 16 | flags << 32, pairs, 1, text + start, length];
        let header = [0xad10_ff10 | 2 << 32, size, entries, 3];
        let words = [&header[..], &entry(4, 0, 14, 3), &entry(1, 1, 0, 0), &entry(2, 0, 17, 2), &[text, text + 7, 6]];
        let bytes = Vec::from_iter(words.concat().into_iter().flat_map(u64::to_le_bytes).chain(*strings));
        let images = parse(&bytes).unwrap().into_iter().map(|image| (image.triple, image.language, image.payload));
        let expected = [("amdgcn", Some(Language::Hip), &b"ABC"[..]), ("amdgcn", Some(Language::Cuda), b"DE")];
        assert_eq!(Vec::from_iter(images), expected);
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn packed_images_parse_back(inputs in prop::collection::vec(("[a-z-]{1,9}", "[a-z:+]{0,9}", any::<Vec<u8>>()), 0..4)) {
            let mut section = Vec::new();
            for (triple, arch, payload) in &inputs {
                let (bytes, place) = pack(triple, arch, payload);
                prop_assert_eq!(&bytes[place], &payload[..]);
                section.extend(bytes);
            }
            let parsed = parse(&section).unwrap();
            let parsed: Vec<_> = parsed.iter().map(|image| (image.triple.into(), image.arch.into(), image.payload.into())).collect();
            prop_assert_eq!(parsed, inputs);
        }

        #[test]
        fn damage_is_refused_or_stays_inside_its_container(at in 0..128usize, byte: u8, length in 1..160usize) {
            let (mut bytes, _) = pack("nvptx64-nvidia-cuda", "sm_80", &[1; 40]);
            prop_assert!(parse(&bytes[..length]).is_err());
            bytes[at] = byte;
            // A wrong offset or size could otherwise reach into the next container.
            let section = [bytes, pack("amdgcn-amd-amdhsa", "gfx90a", &[0xee; 256]).0].concat();
            if let Ok([first, second]) = parse(&section).as_deref() {
                let own = section[..Fields(&section).offset(8).unwrap()].as_ptr_range();
                prop_assert!(first.payload.as_ptr_range().end <= own.end);
                prop_assert_eq!((second.arch, second.payload), ("gfx90a", &[0xee; 256][..]));
            }
        }

        #[test]
        fn an_image_cannot_reach_into_the_next_container(size in 41..=255u8) {
            const PAYLOAD_SIZE: usize = HEADER_BYTES + 32;
            let mut section = pack("nvptx64-nvidia-cuda", "sm_80", &[1; 40]).0.repeat(3);
            section[PAYLOAD_SIZE] = size;
            prop_assert!(parse(&section).is_err());
        }
    }
}
