//! A code object's instructions, each decoded when a wave first reaches it.

use std::cell::OnceCell;

use anyhow::{Context, Result};
use object::{Object, ObjectSection, ObjectSymbol, SymbolKind};

use super::decode::{Instruction, decode};
use super::metadata::{Elf, Target};
use crate::ffi::system::disassembler::Disassembler;

pub struct Program {
    target: Target,
    /// Where the code object was loaded.
    base: u64,
    /// The address of `text`.
    start: u64,
    text: Vec<u8>,
    /// By address.
    functions: Vec<(u64, String)>,
    /// For waves of 32 and of 64 lanes, which read the same bytes differently.
    readers: [OnceCell<Reader>; 2],
}

struct Reader {
    disassembler: Disassembler,
    /// One for each four bytes.
    instructions: Vec<OnceCell<Box<Instruction>>>,
}

/// A program as waves of one size see it.
#[derive(Clone, Copy)]
pub struct Code<'a> {
    program: &'a Program,
    reader: &'a Reader,
    wave_size: usize,
}

impl Program {
    pub fn new(elf: &Elf, base: u64, target: &Target) -> Result<Self> {
        let section = elf.section_by_name(".text");
        let start = base + section.as_ref().map_or(0, |text| text.address());
        let text = section.map_or(Ok(&[][..]), |text| text.data())?.to_vec();
        let symbols = elf.symbols().chain(elf.dynamic_symbols()).filter(|symbol| symbol.kind() == SymbolKind::Text);
        let functions = symbols.map(|symbol| Ok((base + symbol.address(), symbol.name()?.to_owned())));
        let mut functions = functions.collect::<Result<Vec<_>>>()?;
        functions.sort();
        Ok(Self { target: target.clone(), base, start, text, functions, readers: Default::default() })
    }

    pub fn for_waves_of(&self, wave_size: usize) -> Result<Code<'_>> {
        let reader = get_or_make(&self.readers[wave_size / 64], || {
            let instructions = (0..self.text.len() / 4).map(|_| OnceCell::new()).collect();
            Ok(Reader { disassembler: Disassembler::new(self.target.processor, wave_size)?, instructions })
        })?;
        Ok(Code { program: self, reader, wave_size })
    }
}

#[inline]
fn get_or_make<T>(cell: &OnceCell<T>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    cell.get().map_or_else(|| make().map(|made| cell.get_or_init(|| made)), Ok)
}

impl<'a> Code<'a> {
    #[inline]
    pub fn at(self, address: u64) -> Result<&'a Instruction> {
        let offset = address.wrapping_sub(self.program.start) as usize;
        let cell = self.reader.instructions.get(offset / 4).filter(|_| offset.is_multiple_of(4));
        let cell = cell.context("jump to an address that holds no code")?;
        let make = || {
            let (text, length) = self.disassemble(address).context("invalid instruction")?;
            decode(&text, length, self.program.target.family, self.wave_size).map(Box::new)
        };
        Ok(get_or_make(cell, make)?)
    }

    fn disassemble(self, address: u64) -> Option<(String, usize)> {
        self.reader.disassembler.first(self.program.text.get(address.checked_sub(self.program.start)? as usize..)?)
    }

    /// The address is the one that llvm-objdump shows.
    pub fn describe(self, address: u64) -> String {
        let Program { base, functions, .. } = self.program;
        let Some((text, _)) = self.disassemble(address) else { return format!("{address:#x}") };
        let before = &functions[..functions.partition_point(|(start, _)| *start <= address)];
        format!("{:#x} in {} ({text})", address - base, before.last().map_or("?", |(_, name)| name))
    }
}
