//! A cubin describes its kernels in `.nv.info` sections. NVIDIA does not document them; `cuobjdump -elf` names the
//! attributes.

use super::callees::{Function, FunctionTable};
use super::elf::Elf;
use super::kernel::{Contents, Kernel};
use super::occupancy::Multiprocessor;
use anyhow::{Context, Result};
use memchr::memmem;
use object::read::elf::{FileHeader, Sym};
use object::{Object, ObjectKind, ObjectSection, ObjectSymbol, SymbolKind};
use rustc_hash::FxHashMap;
use std::ffi::CStr;

/// CUDA 13 writes this header for all GPUs, and CUDA 12 only for sm_100 and later.
const NEW_HEADER_VERSION: u8 = 8;
/// In a symbol's `st_other`.
const IS_KERNEL: u8 = 0x10;
/// The one attribute format that has a length and a body, rather than a value in place.
const SIZED_FORMAT: u8 = 4;

const MAX_THREADS: u8 = 0x05;
const REQUIRED_THREADS: u8 = 0x10;
const FRAME_SIZE: u8 = 0x11;
const STACK_SIZE: u8 = 0x12;
const REGISTER_COUNT: u8 = 0x2f;
const TOOLKIT_VERSION: u8 = 0x37;
const ANNOTATIONS: u8 = 0x55;

/// The lists of the call graph whose pairs are both symbols.
const CALLS: i32 = -1;
const ADDRESSES_TAKEN: i32 = -4;

const UNBOUNDED_STACK: u64 = u32::MAX as u64;
const SPILL_ANNOTATION: u64 = 1;
/// Older toolkits may spill without marking it.
const TOOLKIT_THAT_MARKS_SPILLS: u64 = 129;

/// An attribute's kind, and the words of its body.
type InfoRecord = (u8, Vec<u64>);

pub fn read(elf: &Elf) -> Result<Contents> {
    let sections: FxHashMap<_, _> =
        elf.sections().filter_map(|section| Some((section.name_bytes().ok()?, section))).collect();
    let section = |prefix: &str, name: &[u8]| sections.get(&*[prefix.as_bytes(), name].concat());
    let attributes_in = |prefix, name| section(prefix, name).map_or(Ok(Vec::new()), |found| attributes(found.data()?));

    let common = attributes_in(".nv.info", b"")?;
    let (by_symbol, functions) = (by_symbol(&common), functions(elf)?);
    let (sm, is_linked) = (sm_number(elf), elf.kind() != ObjectKind::Relocatable);
    let mut contents = Contents { arch: Some(format!("sm_{sm}")), producer: producer(elf), kernels: Vec::new() };

    for symbol in elf.symbols().filter(|symbol| symbol.elf_symbol().st_other().0 & IS_KERNEL != 0) {
        if symbol.is_undefined() {
            continue;
        }
        let name = symbol.name_bytes()?;
        let attributes = attributes_in(".nv.info.", name)?;
        let own = |wanted| attributes.iter().find(|(kind, _)| *kind == wanted).map(|(_, words)| &words[..]);
        let figure = |kind| by_symbol.get(&(kind, symbol.index().0 as u64)).copied();
        let size_of = |prefix| section(prefix, name).map_or(0, |section| section.size());

        // Only the device linker adds what the functions that a kernel calls need.
        let stack = figure(STACK_SIZE).filter(|_| is_linked);
        let dynamic_stack = stack == Some(UNBOUNDED_STACK);
        let stack = if dynamic_stack { figure(FRAME_SIZE) } else { stack };
        let marks_spills = own(TOOLKIT_VERSION).is_some_and(|words| words.first() >= Some(&TOOLKIT_THAT_MARKS_SPILLS));
        let mut kernel = Kernel {
            registers: figure(REGISTER_COUNT),
            spills: match own(ANNOTATIONS) {
                Some(words) => words.chunks(2).map(|mark| (mark[0] == SPILL_ANNOTATION).then_some(1)).sum(),
                None => (marks_spills || figure(FRAME_SIZE) == Some(0)).then_some(0),
            },
            scratch: stack.map(|stack| stack.saturating_add(size_of(".nv.local."))),
            dynamic_stack,
            shared_memory: is_linked.then(|| size_of(".nv.shared.")),
            max_threads: (own(REQUIRED_THREADS).or(own(MAX_THREADS)))
                .and_then(|sides| sides.iter().try_fold(1, |threads: u64, &side| threads.checked_mul(side))),
            ..Kernel::named(name)
        };
        functions.describe(&mut kernel, symbol.index().0 as u64);
        Multiprocessor::nvidia(sm).inspect(|unit| unit.describe(&mut kernel));
        contents.kernels.push(kernel);
    }
    Ok(contents)
}

/// The figures that name a symbol, by their kind and its number.
fn by_symbol(attributes: &[InfoRecord]) -> FxHashMap<(u8, u64), u64> {
    attributes.iter().filter_map(|(kind, words)| Some(((*kind, *words.first()?), *words.get(1)?))).collect()
}

/// The name of each function of a cubin that is no kernel, and the registers that its own code takes.
pub fn function_registers(cubin: &[u8]) -> Result<Vec<(&[u8], u64)>> {
    let elf = Elf::parse(cubin)?;
    let common = elf.section_by_name(".nv.info").map_or(Ok(Vec::new()), |section| attributes(section.data()?))?;
    let figures = by_symbol(&common);
    let functions = elf.symbols().filter(|symbol| symbol.elf_symbol().st_other().0 & IS_KERNEL == 0);
    let registers = |number: usize| figures.get(&(REGISTER_COUNT, number as u64)).copied();
    Ok(functions.filter_map(|symbol| symbol.name_bytes().ok().zip(registers(symbol.index().0))).collect())
}

/// `.nv.callgraph` is lists of pairs of numbers. Each list starts with the pair of 0 and its kind.
fn functions<'a>(elf: &Elf<'a>) -> Result<FunctionTable<'a>> {
    let mut functions = FunctionTable::default();
    for symbol in elf.symbols().filter(|symbol| symbol.kind() == SymbolKind::Text && !symbol.is_undefined()) {
        let function = Function { name: symbol.name_bytes()?, size: symbol.size(), callees: Vec::new() };
        functions.0.insert(symbol.index().0 as u64, function);
    }
    let graph = elf.section_by_name(".nv.callgraph").map_or(Ok(&[][..]), |section| section.data())?;
    let mut list = 0;
    for pair in graph.as_chunks().0.as_chunks::<2>().0 {
        match pair.map(u32::from_le_bytes) {
            [0, kind] => list = kind as i32,
            [from, to] if list == CALLS || list == ADDRESSES_TAKEN => {
                functions.0.entry(from.into()).and_modify(|function| function.callees.push(to.into()));
            }
            _ => {}
        }
    }
    Ok(functions)
}

/// Each is a format byte, a kind byte and 16 bits; then, if those are a length, a body of 32-bit words.
fn attributes(mut bytes: &[u8]) -> Result<Vec<InfoRecord>> {
    let mut attributes = Vec::new();
    while let Some((&[format, kind, low, high], rest)) = bytes.split_first_chunk() {
        let length = if format == SIZED_FORMAT { u16::from_le_bytes([low, high]) } else { 0 };
        let (body, rest) = rest.split_at_checked(length.into()).context("a kernel attribute is cut short")?;
        attributes.push((kind, body.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word).into()).collect()));
        bytes = rest;
    }
    Ok(attributes)
}

/// The GPU's `sm` number. ABI version 8, that of CUDA 13, moved it to the second byte of the ELF flags.
fn sm_number(elf: &Elf) -> u8 {
    let header = elf.elf_header();
    header.e_flags(elf.endian()).0.to_le_bytes()[usize::from(header.e_ident().abi_version >= NEW_HEADER_VERSION)]
}

/// Whether it is a cubin with the header of CUDA 13.
pub fn has_new_header(image: &[u8]) -> bool {
    let is_new = |elf: Elf| {
        let header = elf.elf_header();
        header.e_machine(elf.endian()) == object::elf::EM_CUDA && header.e_ident().abi_version >= NEW_HEADER_VERSION
    };
    Elf::parse(image).is_ok_and(is_new)
}

fn producer(elf: &Elf) -> Option<String> {
    let note = elf.section_by_name(".note.nv.tkinfo")?.data().ok()?;
    let text = CStr::from_bytes_until_nul(&note[memmem::find(note, b"Cuda compilation tools")?..]).ok()?;
    Some(format!("CUDA {}", text.to_str().ok()?.rsplit_once(", V")?.1))
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn attributes_parse_back_and_cut_ones_are_refused(
            written in prop::collection::vec((any::<u8>(), prop::collection::vec(0..=u64::from(u32::MAX), 1..5)), 1..6)
        ) {
            let mut bytes = Vec::new();
            for (kind, words) in &written {
                bytes.extend([SIZED_FORMAT, *kind, 4 * words.len() as u8, 0]);
                bytes.extend(words.iter().flat_map(|&word| (word as u32).to_le_bytes()));
            }
            prop_assert!(attributes(&bytes[..bytes.len() - 1]).is_err());
            prop_assert_eq!(attributes(&bytes).unwrap(), written);
        }
    }
}
