//! Reads a cubin's ELF structure. Its machine code is never looked at.

use anyhow::{Context, Result};
use object::read::elf::{ElfFile64, FileHeader};
use object::{LittleEndian, Object, ObjectSection, ObjectSymbol, elf};

type Header = elf::FileHeader64<LittleEndian>;

pub const ELF_HEADER_SIZE: usize = size_of::<Header>();

/// The length of a cubin, from its header alone. NVIDIA's tools put the two header tables last.
pub fn elf_size(header: &[u8]) -> Result<usize> {
    let header = Header::parse(header).context("the image is not a cubin")?;
    let end = |offset: u64, count: u16, size: u16| offset.saturating_add(u64::from(count) * u64::from(size));
    let sections = end(header.e_shoff(LittleEndian), header.e_shnum(LittleEndian), header.e_shentsize(LittleEndian));
    let segments = end(header.e_phoff(LittleEndian), header.e_phnum(LittleEndian), header.e_phentsize(LittleEndian));
    Ok(sections.max(segments) as usize)
}

/// For a cubin of CUDA 13, a copy that states its GPU model and address size as older ones do.
pub fn with_cuda_12_header(image: &[u8]) -> Option<Vec<u8>> {
    const OS_ABI_AND_VERSION: usize = 7;
    const FLAGS: usize = std::mem::offset_of!(Header, e_flags);
    const HAS_64_BIT_ADDRESSES: u32 = 0x400;
    let (cuda_12, cuda_13) = ([0x33, 7], [0x41, 8]);
    if Header::parse(image).is_err() || image[OS_ABI_AND_VERSION..][..2] != cuda_13 {
        return None;
    }
    let model = u32::from(image[FLAGS + 1]);
    let mut copy = image.to_vec();
    copy[OS_ABI_AND_VERSION..][..2].copy_from_slice(&cuda_12);
    copy[FLAGS..][..4].copy_from_slice(&(model | HAS_64_BIT_ADDRESSES | (model << 16)).to_le_bytes());
    Some(copy)
}

pub struct Definition<'a> {
    pub name: &'a str,
    pub is_exported: bool,
    pub is_kernel: bool,
    /// `None` for a function.
    pub variable_size: Option<usize>,
}

/// The functions and variables of a cubin, without those that ptxas adds.
pub fn definitions(cubin: &[u8]) -> Result<Vec<Definition<'_>>> {
    /// A bit of `st_other`.
    const KERNEL: u8 = 0x10;
    let file = ElfFile64::<LittleEndian>::parse(cubin).context("not a cubin")?;
    let mut definitions = Vec::new();
    for symbol in file.symbols().filter(|symbol| !symbol.is_undefined()) {
        let (name, raw) = (symbol.name()?, symbol.elf_symbol());
        let is_synthetic = name.is_empty() || ["__cuda_", ".", "$", "__U"].iter().any(|start| name.starts_with(start));
        // With -g, the shared variables that PTX declares inside a function have symbols too.
        let section = symbol.section_index().and_then(|index| file.section_by_index(index).ok());
        let is_shared = section.is_some_and(|section| {
            section.name().is_ok_and(|name| name.starts_with(".nv.shared.") || name == ".nv_debug.shared")
        });
        if !(is_synthetic || is_shared && symbol.is_local()) {
            let is_function = raw.st_type() == elf::STT_FUNC;
            definitions.push(Definition {
                name,
                is_exported: !symbol.is_local(),
                is_kernel: is_function && raw.st_other.0 & KERNEL != 0,
                variable_size: (!is_function).then_some(symbol.size() as usize),
            });
        }
    }
    Ok(definitions)
}
