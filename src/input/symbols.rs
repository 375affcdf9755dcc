//! The symbols of a host object, as far as they decide which archive members are linked.

use crate::ffi::llvm::{Linkage, Module};
use anyhow::{Context, Result};
use memchr::memmem;
use object::{Object, ObjectKind, ObjectSymbol, SymbolKind};
use std::borrow::Cow;

pub const DAMAGED: &str = "the object is damaged; rebuild it";

#[derive(Default)]
pub struct Symbols {
    pub defined: Vec<(Cow<'static, [u8]>, Strength)>,
    /// The references that pull in archive members, which weak ones do not.
    pub undefined: Vec<Cow<'static, [u8]>>,
    /// We cannot read the symbols of GCC's LTO objects, or of bitcode that is newer than our libLLVM.
    pub is_opaque: bool,
    pub is_shared: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Strength {
    Data,
    Code,
    Weak,
    Common,
}

impl Strength {
    fn new(is_common: bool, is_weak: bool, is_code: bool) -> Strength {
        match () {
            () if is_common => Strength::Common,
            () if is_weak => Strength::Weak,
            () if is_code => Strength::Code,
            () => Strength::Data,
        }
    }

    pub fn is_strong(self) -> bool {
        matches!(self, Strength::Data | Strength::Code)
    }
}

impl Symbols {
    pub fn of_elf(file: &object::File<'static>) -> Result<Symbols> {
        let mut symbols = Symbols { is_shared: file.kind() == ObjectKind::Dynamic, ..Symbols::default() };
        let table = if symbols.is_shared { file.dynamic_symbols() } else { file.symbols() };
        let versions = match file {
            object::File::Elf64(elf) => elf.elf_section_table().versions(elf.endian(), elf.data())?,
            _ => None,
        };
        // A symbol's old versions, such as glibc's `step`, serve only programs that were linked against them.
        let is_old =
            |index| versions.as_ref().is_some_and(|table| table.version_index(file.endianness(), index).is_hidden());
        for symbol in table.filter(|symbol| symbol.is_global()) {
            let name = symbol.name_bytes().context(DAMAGED)?;
            symbols.is_opaque |= name == b"__gnu_lto_slim";
            if !symbol.is_undefined() {
                // `name@@version` is the default version of `name`.
                let name = &name[..memmem::find(name, b"@@").unwrap_or(name.len())];
                let strength = Strength::new(symbol.is_common(), symbol.is_weak(), symbol.kind() == SymbolKind::Text);
                symbols.defined.extend((!is_old(symbol.index())).then_some((name.into(), strength)));
            } else if !symbol.is_weak() {
                symbols.undefined.push(name.into());
            }
        }
        Ok(symbols)
    }

    pub fn of_bitcode(modules: &[Module]) -> Symbols {
        let mut symbols = Symbols::default();
        for global in modules.iter().flat_map(Module::globals) {
            let name = global.name().into_vec().into();
            match global.linkage() {
                Linkage::Internal | Linkage::Private | Linkage::ExternalWeak => {}
                Linkage::AvailableExternally => symbols.undefined.push(name),
                _ if global.is_declaration() => symbols.undefined.push(name),
                linkage => {
                    let strength =
                        Strength::new(linkage == Linkage::Common, linkage != Linkage::External, global.is_code());
                    symbols.defined.push((name, strength));
                }
            }
        }
        symbols
    }
}
