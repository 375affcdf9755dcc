//! Takes the probes and stand-ins out of an AMD object, in place: no offset in the file changes.

use super::probes::{self, Probes};
use crate::device::abi::Name;
use crate::format::elf_patch;
use object::Endianness;
use object::elf::{self, FileHeader64, Sym64};
use object::read::elf::{FileHeader, SectionHeader, Sym};
use rustc_hash::{FxHashMap, FxHashSet};

/// Makes the stand-ins' symbols undefined, and drops the probes, which are in the order of `entries`.
pub fn tidy(object: &mut [u8], stand_ins: &[Name], entries: &[Name], probes: &[Probes]) -> Option<()> {
    let original = &object.to_vec()[..];
    let header = FileHeader64::<Endianness>::parse(original).ok()?;
    let endian = header.endian().ok()?;
    let table = header.sections(endian, original).ok()?;
    let old_symbols = table.symbols(endian, original, elf::SHT_SYMTAB).ok()?;
    let globals = old_symbols.iter().enumerate().filter(|(_, symbol)| !symbol.is_local());
    let places: FxHashMap<_, _> =
        globals.filter_map(|(at, symbol)| Some((old_symbols.symbol_name(endian, symbol).ok()?, at))).collect();
    let (mut symbols, mut sections) = (old_symbols.symbols().to_vec(), Vec::from_iter(table.iter().copied()));

    let undefined = |like: Sym64<Endianness>| {
        let mut symbol = Sym64 { st_name: like.st_name, st_other: like.st_other, ..Sym64::default() };
        symbol.set_st_info(elf::STB_GLOBAL, elf::STT_NOTYPE);
        symbol
    };
    for name in stand_ins {
        let at = *places.get(&**name)?;
        symbols[at] = undefined(symbols[at]);
    }
    // A symbol cannot be deleted in place, so a probe's becomes an undefined reference to the measured function.
    for (entry, probes) in entries.iter().zip(probes) {
        for name in probes.iter().flat_map(|probe| [probe.to_vec(), [&probe[..], b".kd"].concat()]) {
            symbols[*places.get(&name[..])?] = undefined(symbols[*places.get(&**entry)?]);
        }
    }
    // From LLVM 20 on, each function has symbols for its resources, such as `NAME.num_vgpr`. Those of probes and
    // stand-ins become section symbols, which lld leaves out.
    let (text_at, _) = table.section_by_name(endian, b".text")?;
    let gone: FxHashSet<_> = stand_ins.iter().chain(probes.iter().flatten()).map(|name| &**name).collect();
    for symbol in symbols.iter_mut().filter(|symbol| symbol.is_local() && symbol.is_absolute(endian)) {
        let name = old_symbols.symbol_name(endian, symbol).ok()?;
        if memchr::memrchr(b'.', name).is_some_and(|end| gone.contains(&name[..end])) {
            *symbol = Sym64::default();
            symbol.set_st_info(elf::STB_LOCAL, elf::STT_SECTION);
            symbol.st_shndx.set(endian, elf::SymbolSection::new(text_at.0 as u32));
        }
    }
    if !probes.is_empty() {
        let (probes_at, _) = table.section_by_name(endian, probes::SECTION.to_bytes())?;
        let dropped: FxHashSet<_> = table
            .enumerate()
            .filter(|(at, section)| {
                *at == probes_at || section.sh_type(endian) == elf::SHT_RELA && section.info_link(endian) == probes_at
            })
            .map(|(at, _)| at)
            .collect();
        for at in dropped {
            sections[at.0].sh_size.set(endian, 0);
            sections[at.0].sh_addralign.set(endian, 1);
        }
        // After its last symbol `.text` has a kilobyte of padding, which only the end of the image's code needs. Parts
        // with kernels are linked later and bring their own, so it is cut off here.
        let is_in_text =
            |(at, symbol): &(_, &Sym64<_>)| old_symbols.symbol_section(endian, symbol, *at) == Ok(Some(text_at));
        let ends = old_symbols
            .enumerate()
            .filter(is_in_text)
            .map(|(_, symbol)| symbol.st_value(endian) + symbol.st_size(endian));
        sections[text_at.0].sh_size.set(endian, ends.max().unwrap_or(0));
    }

    let symbols_start = table.section(old_symbols.section()).ok()?.sh_offset(endian);
    elf_patch::write_table(object, symbols_start, &symbols)?;
    elf_patch::write_table(object, header.e_shoff(endian), &sections)
}
