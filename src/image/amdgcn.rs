//! An AMD code object describes its kernels in MessagePack notes: one for each part that it was linked from.

use super::callees::{Function, FunctionTable};
use super::elf::Elf;
use super::kernel::{Contents, Kernel};
use super::occupancy::Multiprocessor;
use anyhow::{Context, Result};
use object::elf::{FileHeader64, NoteType};
use object::read::elf::{ElfSymbol64, Note, SectionHeader};
use object::{Endianness, Object, ObjectSection, ObjectSymbol, SymbolKind};
use rmpv::Value;
use rustc_hash::FxHashMap;

const METADATA_NOTE: NoteType = NoteType(32);
/// Real notes nest 5 deep, and the decoder counts some levels twice.
const DEEPEST_METADATA: usize = 64;

/// The encodings of `s_getpc_b64` on gfx8 and gfx9, on gfx10, and since gfx11.
const GET_PC: [u32; 3] = [0xbe80_1c00, 0xbe80_1f00, 0xbe80_4700];
const ADD_LITERAL: u32 = 0x8000_ff00;
const DESTINATION: u32 = 0x7f << 16;
const FIRST_SOURCE: u32 = 0xff;

/// Whether this is the note that describes kernels.
pub fn is_metadata(note: &Note<FileHeader64<Endianness>>, endian: Endianness) -> bool {
    note.name() == b"AMDGPU" && note.n_type(endian) == METADATA_NOTE
}

pub fn read(elf: &Elf) -> Result<Contents> {
    let mut contents = Contents::default();
    for section in elf.elf_section_table().iter() {
        for note in section.notes(elf.endian(), elf.data())?.into_iter().flatten() {
            let note = note?;
            if is_metadata(&note, elf.endian()) {
                add_kernels(
                    &rmpv::decode::read_value_with_max_depth(&mut note.desc(), DEEPEST_METADATA)?,
                    &mut contents,
                )?;
            }
        }
    }
    // Until it is linked, its addresses are not filled in.
    if elf.kind() != object::ObjectKind::Relocatable {
        let functions = functions(elf);
        let addresses: FxHashMap<_, _> =
            functions.0.iter().map(|(&address, function)| (function.name, address)).collect();
        for kernel in &mut contents.kernels {
            addresses.get(kernel.symbol.as_bytes()).inspect(|&&address| functions.describe(kernel, address));
        }
    }
    Ok(contents)
}

/// A stripped image names only its kernels.
fn functions<'a>(elf: &Elf<'a>) -> FunctionTable<'a> {
    let read = |symbol: ElfSymbol64<'a, '_>| {
        let (address, size) = (symbol.address(), symbol.size());
        let code = elf.section_by_index(symbol.section_index()?).ok()?.data_range(address, size).ok()??;
        Some((address, Function { name: symbol.name_bytes().ok()?, size, callees: addresses_in(code, address) }))
    };
    let symbols = elf.dynamic_symbols().chain(elf.symbols());
    FunctionTable(symbols.filter(|symbol| symbol.kind() == SymbolKind::Text).filter_map(read).collect())
}

/// Code finds a function by `s_getpc_b64`, and then `s_add_u32` with a literal. gfx12 has a word or two in between.
/// Other bytes that look so are harmless, since they do not lead to the start of a function.
fn addresses_in(code: &[u8], start: u64) -> Vec<u64> {
    let words: Vec<_> = code.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
    let is_get_pc = |word: u32| GET_PC.contains(&(word & !DESTINATION));
    let adds_literal = |pair: &&[u32]| pair[0] & !(DESTINATION | FIRST_SOURCE) == ADD_LITERAL;
    let target = |at: usize| {
        let literal = words[at + 1..].windows(2).take(3).find(adds_literal)?[1];
        Some(start.wrapping_add(4 * (at as u64 + 1)).wrapping_add_signed((literal as i32).into()))
    };
    (0..words.len()).filter(|&at| is_get_pc(words[at])).filter_map(target).collect()
}

fn add_kernels(metadata: &Value, contents: &mut Contents) -> Result<()> {
    // The triple has four fields, of which the last is empty, or since LLVM 23 "unknown".
    if let Some(arch) = metadata["amdhsa.target"].as_str().and_then(|target| target.splitn(5, '-').nth(4)) {
        contents.arch = Some(arch.to_owned());
    }
    let processor = contents.arch.as_deref().and_then(|arch| arch.split(':').next()).unwrap_or_default();
    for entry in metadata["amdhsa.kernels"].as_array().into_iter().flatten() {
        let number = |key: &str| entry[key].as_u64().and_then(|number| u32::try_from(number).ok()).map(u64::from);
        let mut kernel = Kernel {
            registers: number(".vgpr_count"),
            scalar_registers: number(".sgpr_count"),
            spills: [".vgpr_spill_count", ".sgpr_spill_count"].into_iter().map(number).sum(),
            scratch: number(".private_segment_fixed_size"),
            dynamic_stack: entry[".uses_dynamic_stack"].as_bool() == Some(true),
            shared_memory: number(".group_segment_fixed_size"),
            max_threads: number(".max_flat_workgroup_size"),
            ..Kernel::named(entry[".name"].as_slice().context("a kernel has no name")?)
        };
        let unit = number(".wavefront_size").and_then(|wave_size| Multiprocessor::amd(processor, wave_size));
        unit.inspect(|unit| unit.describe(&mut kernel));
        contents.kernels.push(kernel);
    }
    Ok(())
}
