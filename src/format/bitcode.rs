//! What the C API does not tell about a bitcode file: which release wrote it, where its modules lie, and
//! whether attributes name its variables' sections.

use super::fields::Fields;
use std::borrow::Cow;

pub const MAGIC: &[u8] = b"BC\xc0\xde";

const ENTER_BLOCK: u64 = 1;
const DEFINE_ABBREVIATION: u64 = 2;
const PLAIN_RECORD: u64 = 3;
const FIRST_ABBREVIATION: u64 = 4;
const IDENTIFICATION_BLOCK: u64 = 13;
const MODULE_BLOCK: u64 = 8;
const ATTRIBUTES_BLOCK: u64 = 10;
const STRING_TABLE_BLOCK: u64 = 23;
const CHAR6: &[u8; 64] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";

/// The name and version of the compiler that wrote the file, such as `LLVM19.1.7`.
pub fn producer(bitcode: &[u8]) -> Option<String> {
    read_producer(&mut Bits { bytes: bitcode.strip_prefix(MAGIC)?, position: 0 })
}

pub fn llvm_major(bitcode: &[u8]) -> Option<u32> {
    producer(bitcode)?.strip_prefix("LLVM")?.split('.').next()?.parse().ok()
}

/// What to tell the user when the libLLVM of this version has refused the file.
pub fn why_unreadable(bitcode: &[u8], library: [u32; 3]) -> String {
    let producer = producer(bitcode).unwrap_or_default();
    let own = producer.trim_start_matches("LLVM");
    let numbers: Vec<u32> =
        own.split(|c: char| !c.is_ascii_digit()).take(3).map_while(|text| text.parse().ok()).collect();
    let [major, minor, patch] = library;
    let advice = "use the libLLVM of its compiler; offlink doctor says how to get it";
    match numbers[..] {
        // Releases that differ only in their last number read each other's files.
        [own_major, own_minor, _] if (own_major, own_minor) > (major, minor) => {
            format!("it is from LLVM {own}, which is newer than this library ({major}.{minor}.{patch}): {advice}")
        }
        [own_major, 0, _] if own_major == major => format!(
            "it is from a snapshot of LLVM ({own}), which may be newer than this library ({major}.{minor}.{patch}) or \
             have a vendor's additions: {advice}"
        ),
        _ => "the bitcode is damaged; rebuild it".into(),
    }
}

/// Each module as a file of its own. `-fsplit-lto-unit` writes two into one file, which the C API does not open.
pub fn modules(bitcode: &[u8]) -> Vec<Cow<'_, [u8]>> {
    let (mut modules, mut strings) = (Vec::new(), &[][..]);
    let (mut position, mut module_start) = (MAGIC.len(), MAGIC.len());
    while let Some((id, block)) = block_at(Fields(bitcode), position) {
        match id {
            IDENTIFICATION_BLOCK => module_start = position,
            MODULE_BLOCK => modules.push(&bitcode[module_start..position + block.len()]),
            STRING_TABLE_BLOCK => strings = block,
            _ => {}
        }
        position += block.len();
    }
    if modules.len() != 2 {
        return vec![bitcode.into()];
    }
    modules.into_iter().map(|module| [MAGIC, module, strings].concat().into()).collect()
}

/// Whether there is an attribute such as `"data-section"`, which `#pragma clang section` gives to variables.
pub fn has_section_attributes(bitcode: &[u8]) -> bool {
    let numbers = attribute_numbers(&mut Bits { bytes: bitcode, position: 8 * MAGIC.len() }).unwrap_or_default();
    memchr::memmem::find(&numbers, b"-section\0").is_some()
}

/// The low byte of each number in the first module's block of attributes. The writer puts that block before any record
/// with an abbreviation, and uses none in it.
fn attribute_numbers(bits: &mut Bits) -> Option<Vec<u8>> {
    let (mut id_width, mut block, mut numbers) = (2, None, Vec::new());
    loop {
        match bits.fixed(id_width)? {
            ENTER_BLOCK => {
                let (id, width) = (bits.variable(8)?, bits.variable(4).filter(|width| (2..=32).contains(width))?);
                bits.position = bits.position.next_multiple_of(32);
                let words = bits.fixed(32)? as usize;
                if matches!((block, id), (None, MODULE_BLOCK) | (Some(MODULE_BLOCK), ATTRIBUTES_BLOCK)) {
                    (id_width, block) = (width as usize, Some(id));
                } else {
                    bits.position += 32 * words;
                }
            }
            PLAIN_RECORD => {
                let _code = bits.variable(6)?;
                for _ in 0..bits.variable(6)? {
                    numbers.push(bits.variable(6)? as u8);
                }
            }
            _ => return (block == Some(ATTRIBUTES_BLOCK)).then_some(numbers),
        }
    }
}

/// An outermost block starts with a word that holds its ID, and one that counts the words after it.
fn block_at(file: Fields<'_>, start: usize) -> Option<(u64, &[u8])> {
    let block = file.bytes(start, 8 + 4 * file.integer(start + 4, 4).ok()? as usize).ok()?;
    let mut bits = Bits { bytes: block, position: 0 };
    (bits.fixed(2)? == ENTER_BLOCK).then_some((bits.variable(8)?, block))
}

/// The writer starts with an abbreviation for `[code, array of char6]`, and uses it if the string allows.
fn read_producer(bits: &mut Bits) -> Option<String> {
    (bits.fixed(2)? == ENTER_BLOCK && bits.variable(8)? == IDENTIFICATION_BLOCK).then_some(())?;
    let id_width = bits.variable(4).filter(|&width| width <= 32)? as usize;
    bits.position = bits.position.next_multiple_of(32) + 32;
    (bits.fixed(id_width)? == DEFINE_ABBREVIATION).then_some(())?;
    for _ in 0..bits.variable(5)? {
        let is_literal = bits.fixed(1)? == 1;
        if is_literal {
            bits.variable(8)?
        } else {
            bits.fixed(3)?
        };
    }
    if bits.fixed(id_width)? == FIRST_ABBREVIATION {
        (0..bits.variable(6)?).map(|_| Some(char::from(CHAR6[bits.fixed(6)? as usize]))).collect()
    } else {
        let _code = bits.variable(6)?;
        (0..bits.variable(6)?).map(|_| Some(char::from(bits.variable(6)? as u8))).collect()
    }
}

struct Bits<'a> {
    bytes: &'a [u8],
    position: usize,
}

impl Bits<'_> {
    fn fixed(&mut self, width: usize) -> Option<u64> {
        let start = self.position;
        self.position += width;
        (start..start + width)
            .try_rfold(0, |high, bit| Some(high << 1 | u64::from(self.bytes.get(bit / 8)? >> (bit % 8) & 1)))
    }

    /// Chunks whose top bit says that another follows.
    fn variable(&mut self, width: usize) -> Option<u64> {
        let more = 1 << (width - 1);
        let mut value = 0;
        for shift in (0..64).step_by(width - 1) {
            let chunk = self.fixed(width)?;
            value |= (chunk & !more) << shift;
            if chunk & more == 0 {
                return Some(value);
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    /// The first bytes of a file from clang 19.1.7.
    const START: &[u8] = b"\x42\x43\xc0\xde\x35\x14\x00\x00\x05\x00\x00\x00\x62\x0c\x30\x24\
        \x4a\x59\xbe\x66\xdd\xfb\xb5\xbf\x0b\x51\x80\x4c\x01\x00\x00\x00";

    #[test]
    fn reads_the_release() {
        assert_eq!(llvm_major(START), Some(19));
    }

    #[test]
    fn a_file_is_called_damaged_only_by_a_library_that_should_read_it() {
        assert!(why_unreadable(START, [19, 0, 0]).contains("19.1.7, which is newer than this library (19.0.0)"));
        assert!([[19, 1, 0], [22, 0, 0]].iter().all(|&library| why_unreadable(START, library).contains("damaged")));
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn a_cut_or_damaged_start_is_no_other_fault(length in 0..20usize, at in 4..START.len(), byte: u8) {
            prop_assert_eq!(llvm_major(&START[..length]), None);
            let mut damaged = START.to_vec();
            damaged[at] = byte;
            prop_assert!(!has_section_attributes(&damaged));
            prop_assert_eq!(modules(&damaged), [&damaged[..]]);
            prop_assert!(llvm_major(&damaged).is_none_or(|major| major < 1_000_000));
        }
    }
}
