//! What an image defines and exports.

use std::collections::{BTreeMap, BTreeSet};

use object::{Object, ObjectSection, ObjectSymbol, SymbolKind};

use crate::common::{Device, Image};
use crate::linked::Linked;
use crate::program::Program;

const PROMOTION_MARK: &str = "__offlink";

/// A name without what linking does to it: promotion, numbering to avoid a clash, and PTX's spelling of a dot.
pub fn source_name(symbol: &str) -> String {
    let own = symbol.split(PROMOTION_MARK).next().unwrap();
    let letters: String = own.chars().filter(char::is_ascii_alphanumeric).collect();
    letters.trim_end_matches(|c: char| c.is_ascii_digit()).into()
}

/// The value for the one kernel that is written in `function`.
pub fn of_kernel_in<'map, T>(function: &str, by_kernel: &'map BTreeMap<String, T>) -> &'map T {
    let is_wanted = |kernel: &str| {
        // __omp_offloading_<device>_<file>_<function>_l<line>
        let own = kernel.splitn(7, '_').last().unwrap();
        own.starts_with(&format!("{function}_l")) || own.starts_with(&format!("_Z{}{function}", function.len()))
    };
    let found: Vec<_> = by_kernel.iter().filter(|(kernel, _)| is_wanted(kernel)).collect();
    assert_eq!(found.len(), 1, "kernels in {function}, among {:?}", by_kernel.keys());
    found[0].1
}

/// How often each name is defined, among the symbols for whose kind and section `counts` holds.
fn definitions(image: &Image, counts: impl Fn(SymbolKind, &str) -> bool) -> BTreeMap<String, usize> {
    let elf = image.elf();
    let mut definitions = BTreeMap::new();
    for symbol in elf.symbols() {
        let Some(section) = symbol.section_index() else { continue };
        if counts(symbol.kind(), elf.section_by_index(section).unwrap().name().unwrap()) {
            *definitions.entry(source_name(symbol.name().unwrap())).or_default() += 1;
        }
    }
    definitions
}

pub fn check_defined_once(linked: &Linked, program: &Program) {
    let definitions = definitions(&linked.image, |_, _| true);
    let in_runtime = |name: &str| name.starts_with("__omp_rtl");
    for name in program.words("defined once").filter(|name| linked.target.device != Device::Cpu || !in_runtime(name)) {
        let count = definitions.get(&source_name(name)).copied().unwrap_or(0);
        assert_eq!(count, 1, "{}: definitions of {name}", linked.name);
    }
}

pub fn compare_exports(split: &Linked, unsplit: &Linked) {
    let [exports, wanted] = [split, unsplit].map(|linked| linked.image.exported());
    if split.target.device == Device::Nvidia {
        // A cubin has no hidden symbols, so what its parts share is global, and so are the helpers that ptxas adds.
        // The names of constructor entries hold a hash of their module's name.
        let must_stay = |name: &&String| !name.starts_with("__cuda_") && !name.contains("_array_object_");
        let lost = wanted.difference(&exports).filter(must_stay);
        assert_eq!(lost.collect::<BTreeSet<_>>(), BTreeSet::new(), "{}: exports lost", split.name);
    } else {
        assert_eq!(exports, wanted, "{}: exports", split.name);
    }
}

/// No mutable variable is copied or lost. One that the unsplit link optimizes away may remain, once.
pub fn compare_variables(split: &Linked, unsplit: &Linked) {
    let is_mutable = |kind, section: &str| kind == SymbolKind::Data && matches!(section, ".data" | ".bss");
    let [found, mut wanted] = [split, unsplit].map(|linked| definitions(&linked.image, is_mutable));
    for name in found.keys() {
        wanted.entry(name.clone()).or_insert(1);
    }
    assert_eq!(found, wanted, "{}: definitions of each mutable variable", split.name);
}
