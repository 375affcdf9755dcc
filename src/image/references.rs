//! Which symbols of a ready-made object refer to which, as its relocations show.

use super::elf::Elf;
use object::{Object, ObjectSection, ObjectSymbol, RelocationTarget, SymbolKind};
use std::collections::BTreeSet;

/// Pairs of a function or variable, and a symbol that it refers to. A cubin has a relocation for every call; other
/// objects may lack those within a section.
pub fn references(object: &[u8]) -> BTreeSet<(&[u8], &[u8])> {
    let Ok(elf) = Elf::parse(object) else { return BTreeSet::new() };
    let mut holders: Vec<_> = elf
        .symbols()
        .filter(|symbol| symbol.size() > 0 && symbol.kind() != SymbolKind::Section)
        .filter_map(|symbol| Some((symbol.section_index()?.0, symbol.address(), symbol.name_bytes().ok()?)))
        .collect();
    holders.sort_unstable();
    let mut pairs = BTreeSet::new();
    for section in elf.sections() {
        for (offset, relocation) in section.relocations() {
            let before =
                &holders[..holders.partition_point(|holder| (holder.0, holder.1) <= (section.index().0, offset))];
            if let Some(&(_, _, from)) = before.last().filter(|holder| holder.0 == section.index().0)
                && let RelocationTarget::Symbol(index) = relocation.target()
                && let Ok(to) = elf.symbol_by_index(index).and_then(|symbol| symbol.name_bytes())
            {
                pairs.insert((from, to));
            }
        }
    }
    pairs
}
