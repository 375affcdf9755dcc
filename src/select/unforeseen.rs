//! Finds archive members that the host linker took though we did not expect it to, as for a symbol that only a
//! linker script's expression names. Their kernels would be lost, so the link is done again with them.

use crate::cli::Line;
use crate::input::{ENTRY_NAMES_SECTION, HostObject, Inclusion, members_of};
use anyhow::Result;
use object::{Object, ObjectSection};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

/// Where the host keeps the names of its kernels and device variables, even after stripping.
const NAME_SECTIONS: [&str; 2] = [ENTRY_NAMES_SECTION, ".rodata"];

/// The members that were left out, by the names that only they would bring.
pub struct Unforeseen(FxHashMap<Box<[u8]>, usize>);

impl Unforeseen {
    pub fn new(objects: &[HostObject], inclusions: &[Inclusion], line: &Line) -> Result<Unforeseen> {
        let with_images = || objects.iter().enumerate().filter(|(_, object)| !object.images.is_empty());
        let mut members = FxHashMap::default();
        for (index, object) in with_images().filter(|&(index, _)| inclusions[index] == Inclusion::Left) {
            object.offload_entries(line)?.into_iter().for_each(|name| _ = members.entry(name).or_insert(index));
        }
        if !members.is_empty() {
            for (_, object) in with_images().filter(|&(index, _)| inclusions[index] != Inclusion::Left) {
                object.offload_entries(line)?.iter().for_each(|name| _ = members.remove(name));
            }
        }
        // A plain C name could also be in the output as one of the program's own strings.
        members.retain(|name, _| name.starts_with(b"_"));
        Ok(Unforeseen(members))
    }

    pub fn are_possible(&self) -> bool {
        !self.0.is_empty()
    }

    /// The members whose names appear in the link's output, and which the host linker therefore took.
    pub fn in_output(&self, line: &Line) -> Result<BTreeSet<usize>> {
        let is_readable = self.are_possible() && line.output().is_file();
        let file = if is_readable { members_of(line.output())?.pop() } else { None };
        let Some(output) = file.and_then(|file| object::File::parse(file.bytes).ok()) else {
            return Ok(BTreeSet::new());
        };
        let sections = NAME_SECTIONS.iter().filter_map(|name| output.section_by_name(name)?.data().ok());
        let strings = sections.flat_map(|bytes| bytes.split(|&byte| byte == 0));
        Ok(strings.filter_map(|name| self.0.get(name).copied()).collect())
    }
}
