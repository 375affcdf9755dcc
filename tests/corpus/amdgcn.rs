//! Checks on the metadata and the constructor lists of amdgcn images.

use std::collections::BTreeMap;

use object::{Object, ObjectSection, ObjectSymbol};

use crate::linked::Linked;
use crate::program::Program;
use crate::symbols::{of_kernel_in, source_name};

/// These follow from the code, and a part may be optimized a little differently from the whole.
const RESOURCE_FIELDS: [&str; 8] = [
    "kernarg_segment_size",
    "agpr_count",
    "sgpr_count",
    "sgpr_spill_count",
    "vgpr_count",
    "vgpr_spill_count",
    "private_segment_fixed_size",
    "group_segment_fixed_size",
];

/// The lines of each kernel's metadata, by the kernel's name. An image has one note for each part.
fn kernels(linked: &Linked) -> BTreeMap<String, Vec<String>> {
    let notes = linked.inspect("llvm-readelf", "--notes", &linked.image_file());
    let mut kernels = BTreeMap::new();
    for entry in notes.split("\n  - .").skip(1) {
        let own_lines = entry.lines().enumerate().take_while(|(n, line)| *n == 0 || line.starts_with("    "));
        let lines: Vec<_> = own_lines.map(|(_, line)| line.strip_prefix("    .").unwrap_or(line).to_owned()).collect();
        let name = field(&lines, "name").to_owned();
        assert!(kernels.insert(name, lines).is_none(), "{}: two entries for one kernel in {notes}", linked.name);
    }
    kernels
}

fn field<'lines>(lines: &'lines [String], name: &str) -> &'lines str {
    let value = lines.iter().find_map(|line| line.strip_prefix(name)?.strip_prefix(':'));
    value.unwrap_or_else(|| panic!("no {name} in {lines:#?}")).trim()
}

pub fn check_minimums(linked: &Linked, program: &Program) {
    for expectation in program.directives("amdgcn at least") {
        let [function, name, least] = expectation.split(' ').collect::<Vec<_>>()[..] else {
            panic!("expected `amdgcn at least: FUNCTION FIELD NUMBER`")
        };
        let found: u32 = field(of_kernel_in(function, &kernels(linked)).as_slice(), name).parse().unwrap();
        assert!(found >= least.parse().unwrap(), "{}: {name} of {function} is {found}, below {least}", linked.name);
    }
}

/// Drops the resource counts, and the hidden arguments, which are listed only where the code may read them.
fn keep_interface(lines: &mut Vec<String>) {
    let items = lines.chunk_by(|_, next| next.starts_with("        "));
    let is_hidden_argument = |item: &[String]| item.iter().any(|line| line.contains(" hidden_"));
    let is_resource = |item: &[String]| RESOURCE_FIELDS.iter().any(|name| item[0].starts_with(name));
    *lines = items.filter(|item| !is_hidden_argument(item) && !is_resource(item)).flatten().cloned().collect();
}

pub fn compare(split: &Linked, unsplit: &Linked) {
    let [found, wanted] = [split, unsplit].map(|linked| {
        let mut kernels = kernels(linked);
        kernels.values_mut().for_each(keep_interface);
        kernels
    });
    assert!(!wanted.is_empty(), "{}: no kernels", unsplit.name);
    assert!(found.keys().eq(wanted.keys()), "{}: kernels {:?}, not {:?}", split.name, found.keys(), wanted.keys());
    for (kernel, lines) in &found {
        assert_eq!(lines, &wanted[kernel], "{}: metadata of {kernel}", split.name);
    }
    for array in [".init_array", ".fini_array"] {
        assert_eq!(functions_in(split, array), functions_in(unsplit, array), "{}: {array}", split.name);
    }
}

/// The names of the functions in an array of pointers, in order.
fn functions_in(linked: &Linked, section: &str) -> Vec<String> {
    let elf = linked.image.elf();
    let Some(section) = elf.section_by_name(section) else { return Vec::new() };
    let pointers: BTreeMap<_, _> = elf.dynamic_relocations().into_iter().flatten().collect();
    let name_at = |address| elf.symbols().find(|symbol| symbol.address() == address).unwrap().name().unwrap();
    pointers
        .range(section.address()..section.address() + section.size())
        .map(|(_, pointer)| source_name(name_at(pointer.addend() as u64)))
        .collect()
}
