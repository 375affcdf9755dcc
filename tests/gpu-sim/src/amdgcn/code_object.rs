//! Loads a code object into device memory, as the HSA runtime does.

use std::ops::Range;

use anyhow::{Context, Result, bail, ensure};
use object::{Object, ObjectSegment, ObjectSymbol, ObjectSymbolTable, RelocationFlags, RelocationTarget, SymbolKind};
use rustc_hash::FxHashMap;

use super::descriptor::{DESCRIPTOR_SIZE, Descriptor};
use super::metadata::{Elf, KernelNote, kernel_notes, target_of};
use super::program::Program;
use crate::memory::{GlobalMemory, Owner};

const R_AMDGPU_ABS64: u32 = 3;
const R_AMDGPU_RELATIVE64: u32 = 13;

pub struct Kernel {
    pub name: String,
    /// The address of its descriptor.
    pub address: u64,
    pub descriptor: Descriptor,
    pub note: KernelNote,
}

impl Kernel {
    /// Where each of the source's parameters lies.
    pub fn parameters(&self) -> impl Iterator<Item = Range<usize>> {
        let own = self.note.arguments.iter().filter(|argument| !argument.kind.starts_with("hidden_"));
        own.map(|argument| argument.place.clone())
    }
}

pub struct CodeObject {
    pub kernels: Vec<Kernel>,
    /// The address and size of each exported variable.
    pub variables: FxHashMap<String, (u64, usize)>,
    pub(super) program: Program,
}

impl CodeObject {
    pub fn load(image: &[u8], memory: &mut GlobalMemory) -> Result<Self> {
        let (elf, target) = (Elf::parse(image)?, target_of(image)?);
        let size = elf.segments().map(|segment| segment.address() + segment.size()).max().unwrap_or(0);
        let writable = elf.segments().filter(|segment| segment.permissions().writable());
        let writable = writable.map(|segment| segment.address()).min().unwrap_or(size);
        let base = memory.allocate(size as usize, Owner::CodeObject(writable as usize));
        let base = base.context("the code object does not fit in device memory")?;
        for segment in elf.segments() {
            let data = segment.data()?;
            memory.bytes(base + segment.address(), data.len())?.copy_from_slice(data);
        }
        relocate(&elf, base, memory)?;

        let (mut notes, mut kernels, mut variables) = (kernel_notes(&elf)?, Vec::new(), FxHashMap::default());
        for symbol in elf.dynamic_symbols().filter(|it| it.kind() == SymbolKind::Data && !it.is_undefined()) {
            let (name, address) = (symbol.name()?, base + symbol.address());
            if let Some(kernel) = name.strip_suffix(".kd") {
                let descriptor = Descriptor::parse(memory.bytes(address, DESCRIPTOR_SIZE)?, target.family);
                let note = notes.remove(name).with_context(|| format!("kernel {kernel} has no metadata"))?;
                kernels.push(Kernel { name: kernel.into(), address, descriptor, note });
            } else {
                variables.insert(name.into(), (address, symbol.size() as usize));
            }
        }
        Ok(Self { program: Program::new(&elf, base, &target)?, kernels, variables })
    }
}

fn relocate(elf: &Elf, base: u64, memory: &mut GlobalMemory) -> Result<()> {
    for (place, relocation) in elf.dynamic_relocations().into_iter().flatten() {
        let start = match (relocation.flags(), relocation.target()) {
            (RelocationFlags::Elf { r_type }, _) if r_type.0 == R_AMDGPU_RELATIVE64 => base,
            (RelocationFlags::Elf { r_type }, RelocationTarget::Symbol(index)) if r_type.0 == R_AMDGPU_ABS64 => {
                let symbol = elf.dynamic_symbol_table().context("no dynamic symbols")?.symbol_by_index(index)?;
                ensure!(!symbol.is_undefined(), "the code object has an undefined symbol: {}", symbol.name()?);
                base + symbol.address()
            }
            (other, _) => bail!("the code object has an unknown relocation: {other:?}"),
        };
        memory.bytes(base + place, 8)?.copy_from_slice(&start.wrapping_add_signed(relocation.addend()).to_le_bytes());
    }
    Ok(())
}
