//! An AMD code object describes its kernels in MessagePack notes: one for each part that it was linked from.

use super::occupancy::Multiprocessor;
use super::{Contents, Elf, Kernel};
use anyhow::{Context, Result};
use object::elf::NoteType;
use object::read::elf::SectionHeader;
use rmpv::Value;

const METADATA_NOTE: NoteType = NoteType(32);
/// Real notes nest 5 deep, and the decoder counts some levels twice.
const DEEPEST_METADATA: usize = 64;

pub fn read(elf: &Elf) -> Result<Contents> {
    let mut contents = Contents::default();
    for section in elf.elf_section_table().iter() {
        for note in section.notes(elf.endian(), elf.data())?.into_iter().flatten() {
            let note = note?;
            if note.name() == b"AMDGPU" && note.n_type(elf.endian()) == METADATA_NOTE {
                add(&rmpv::decode::read_value_with_max_depth(&mut note.desc(), DEEPEST_METADATA)?, &mut contents)?;
            }
        }
    }
    Ok(contents)
}

fn add(metadata: &Value, contents: &mut Contents) -> Result<()> {
    if let Some((_triple, arch)) = metadata["amdhsa.target"].as_str().and_then(|target| target.split_once("--")) {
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
        kernel.occupancy = unit.and_then(|unit| unit.occupancy(&kernel));
        contents.kernels.push(kernel);
    }
    Ok(())
}
