//! The tables in which a host object lists its kernels and device variables for registration.
//!
//! Their sections and their layout have each changed between releases, at different times, and vendors' compilers fall
//! in between. So both are read from the object.

use crate::ffi::llvm::Module;
use crate::format::offload_binary::Language;
use anyhow::{Result, bail, ensure};
use object::{Object, ObjectSection, ObjectSymbol};
use std::collections::BTreeSet;
use std::fmt;

/// Starts the name of the symbol of each entry.
pub const ENTRY_PREFIX: &[u8] = b".offloading.entry.";

/// Holds the names that entries point to.
pub const ENTRY_NAMES_SECTION: &str = ".llvm.rodata.offloading";
pub const SHARED_ENTRIES_SECTION: &str = "llvm_offload_entries";
pub const OPENMP_ENTRIES_SECTION: &str = "omp_offloading_entries";
const OWN_SECTIONS: [(Language, &str); 3] = [
    (Language::OpenMp, OPENMP_ENTRIES_SECTION),
    (Language::Cuda, "cuda_offloading_entries"),
    (Language::Hip, "hip_offloading_entries"),
];

/// The numbers are the bytes of an entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum EntryLayout {
    Short = 32,
    /// Adds a version, the language and a second address.
    Long = 56,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct EntryTable {
    /// A C identifier, as the host linker needs to mark its bounds.
    pub section: String,
    pub layout: EntryLayout,
}

impl EntryTable {
    /// For a language of which no object has an entry.
    pub fn empty() -> EntryTable {
        EntryTable { section: "offlink_no_entries".into(), layout: EntryLayout::Long }
    }

    /// None where all languages share the table.
    pub fn language(&self) -> Option<Language> {
        OWN_SECTIONS.iter().find(|own| own.1 == self.section).map(|own| own.0)
    }

    fn new(section: &[u8], entry_bytes: u64) -> Result<EntryTable> {
        let section = String::from_utf8_lossy(section).into_owned();
        ensure!(
            section.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_'),
            "its offload entries are in the section {section:?}, for which linkers define no __start_ symbol: compile it for ELF"
        );
        match [EntryLayout::Short, EntryLayout::Long].into_iter().find(|&layout| layout as u64 == entry_bytes) {
            Some(layout) => Ok(EntryTable { section, layout }),
            None => bail!("its offload entries in {section} have a layout that offlink does not know: update offlink"),
        }
    }
}

impl fmt::Display for EntryTable {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} bytes in {}", self.layout as u32, self.section)
    }
}

/// Whether a compiler puts its entries into a section of this name.
pub fn is_entry_section(section: &[u8]) -> bool {
    section == SHARED_ENTRIES_SECTION.as_bytes() || OWN_SECTIONS.iter().any(|own| own.1.as_bytes() == section)
}

pub fn of_elf(file: &object::File) -> Result<BTreeSet<EntryTable>> {
    let mut sections: Vec<_> =
        file.sections().filter(|section| section.name_bytes().is_ok_and(is_entry_section)).collect();
    if sections.iter().all(|section| section.size() == 0) {
        let entries =
            file.symbols().filter(|symbol| symbol.name_bytes().is_ok_and(|own| own.starts_with(ENTRY_PREFIX)));
        // What `-r` has linked refers to its table's bounds, and registers that table itself.
        let registered: BTreeSet<_> =
            file.symbols().filter_map(|symbol| symbol.name_bytes().ok()?.strip_prefix(b"__start_")).collect();
        sections = entries.filter_map(|symbol| file.section_by_index(symbol.section_index()?).ok()).collect();
        sections.retain(|section| section.name_bytes().is_ok_and(|name| !registered.contains(name)));
        sections.dedup_by_key(|section| section.index());
    }
    let table = |section: &object::Section| {
        EntryTable::new(section.name_bytes()?, entry_bytes(section.data()?, file.is_little_endian()))
    };
    sections.iter().filter(|section| section.size() > 0).map(table).collect()
}

/// A long entry starts with 8 zeros and the version, 1. A short one starts with two addresses, which are zero until
/// they are relocated. Gives 0 for anything else.
fn entry_bytes(table: &[u8], is_little_endian: bool) -> u64 {
    let version = if is_little_endian { [1, 0] } else { [0, 1] };
    let fits = |layout: EntryLayout, after_zeros: [u8; 2]| {
        let mut entries = table.chunks(layout as usize);
        let is_whole = |entry: &[u8]| entry.len() == layout as usize && entry[..8] == [0; 8];
        entries.all(|entry| is_whole(entry) && entry[8..10] == after_zeros).then_some(layout as u64)
    };
    fits(EntryLayout::Long, version).or_else(|| fits(EntryLayout::Short, [0, 0])).unwrap_or(0)
}

pub fn of_bitcode(modules: &[Module]) -> Result<BTreeSet<EntryTable>> {
    let globals = modules.iter().flat_map(Module::globals).filter(|global| global.size() > 0);
    let entries =
        globals.filter(|global| is_entry_section(&global.section()) || global.name().starts_with(ENTRY_PREFIX));
    entries.map(|entry| EntryTable::new(&entry.section(), entry.size())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::seeded())]
        /// Seven short entries have the size of four long ones.
        #[test]
        fn the_layout_shows_whatever_the_count(count in 1..30usize, rest: u8, version in 2..=255u8) {
            let table = |start: &[u8], size| [start, &vec![rest; size - start.len()]].concat().repeat(count);
            let long = |version| table(&[0, 0, 0, 0, 0, 0, 0, 0, version, 0], 56);
            prop_assert_eq!(entry_bytes(&table(&[0; 16], 32), true), 32);
            prop_assert_eq!(entry_bytes(&long(1), true), 56);
            prop_assert_eq!(entry_bytes(&long(version), true), 0);
            prop_assert_eq!(entry_bytes(&long(1)[..56 * count - 8], true), 0);
        }
    }
}
