//! What all images have in common: they are 64-bit ELF files.

use object::read::elf::ElfFile64;
use object::{Object, ObjectSymbol};

pub type Elf<'a> = ElfFile64<'a>;

/// The global symbols that it defines. A stripped image has only its dynamic symbols.
pub fn exported<'a, 'b>(elf: &'b Elf<'a>) -> impl Iterator<Item = impl ObjectSymbol<'a> + use<'a, 'b>> {
    let symbols = if elf.dynamic_symbol_table().is_some() { elf.dynamic_symbols() } else { elf.symbols() };
    symbols.filter(|symbol| symbol.is_global() && !symbol.is_undefined())
}
