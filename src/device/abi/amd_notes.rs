//! An AMD object describes its kernels in a note, in MessagePack.

use crate::format::elf_patch;
use crate::image::is_amd_metadata;
use object::elf::{FileHeader64, NoteHeader64, SectionHeader64};
use object::read::elf::{FileHeader, SectionHeader};
use object::{Endianness, U32, pod};
use rmpv::Value;

/// Rewrites the description in place, so `change` must not lengthen it. Other ELF objects are left as they are.
pub fn edit(object: &mut [u8], mut change: impl FnMut(&mut Value)) -> Option<()> {
    let header = *FileHeader64::<Endianness>::parse(&*object).ok()?;
    let endian = header.endian().ok()?;
    if header.e_machine(endian) != object::elf::EM_AMDGPU {
        return Some(());
    }
    let mut sections = header.section_headers(endian, &*object).ok()?.to_vec();
    for section in sections.iter_mut().filter(|section| section.sh_type(endian) == object::elf::SHT_NOTE) {
        let notes = changed_notes(section, endian, object, &mut change)?;
        elf_patch::overwrite(elf_patch::contents(object, section, endian)?, &notes)?;
        section.sh_size.set(endian, notes.len() as u64);
    }
    elf_patch::write_table(object, header.e_shoff(endian), &sections)
}

fn changed_notes(
    section: &SectionHeader64<Endianness>,
    endian: Endianness,
    object: &[u8],
    change: &mut impl FnMut(&mut Value),
) -> Option<Vec<u8>> {
    let mut notes = Vec::new();
    for note in section.notes(endian, object).ok()?? {
        let note = note.ok()?;
        let mut contents = note.desc().to_vec();
        if is_amd_metadata(&note, endian) {
            let mut metadata = rmpv::decode::read_value(&mut note.desc()).ok()?;
            change(&mut metadata);
            contents.clear();
            rmpv::encode::write_value(&mut contents, &metadata).ok()?;
        }
        let header = NoteHeader64 {
            n_namesz: U32::new(endian, note.n_namesz(endian)),
            n_descsz: U32::new(endian, contents.len() as u32),
            n_type: U32::new(endian, note.n_type(endian)),
        };
        for piece in [pod::bytes_of(&header), note.name_bytes(), &contents] {
            notes.extend(piece);
            notes.resize(notes.len().next_multiple_of(4), 0);
        }
    }
    Some(notes)
}
