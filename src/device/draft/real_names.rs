//! Puts real names into an object. They are never longer than neutral ones, so nothing has to move.

use super::placeholders::{Placeholders, has_placeholder};
use crate::device::abi::amd_notes;
use crate::format::elf_patch;
use object::elf::{self, FileHeader64, Sym64};
use object::read::elf::{FileHeader, SectionHeader};
use object::{Endianness, U32, pod};

/// None if the object holds a name in a place that we cannot rewrite.
pub fn restore_object(placeholders: &Placeholders, object: Vec<u8>) -> Option<Vec<u8>> {
    if placeholders.is_empty() {
        return Some(object);
    }
    restore(placeholders, &object).filter(|restored| !has_placeholder(restored))
}

fn restore(placeholders: &Placeholders, old: &[u8]) -> Option<Vec<u8>> {
    let header = FileHeader64::<Endianness>::parse(old).ok()?;
    let endian = header.endian().ok()?;
    let old_sections = header.section_headers(endian, old).ok()?;
    let strings = |index: u32| old_sections.get(index as usize)?.data(endian, old).ok();
    let section_names = strings(header.shstrndx(endian, old).ok()?)?;
    let move_name = |name: &mut U32<Endianness>, table: &[u8]| {
        moved(placeholders, table, name.get(endian) as usize).map(|offset| name.set(endian, offset as u32))
    };

    let (mut new, mut sections) = (old.to_vec(), old_sections.to_vec());
    for section in &mut sections {
        let name = section_names.get(section.sh_name(endian) as usize..)?;
        // This section holds hashes of the names, which cannot be patched in place.
        if name.starts_with(b".debug_names\0") {
            return None;
        }
        move_name(&mut section.sh_name, section_names)?;
        let Some(contents) = elf_patch::contents(&mut new, section, endian) else { continue };
        match section.sh_type(endian) {
            // `.debug_str` stores no string as the tail of another, so offsets into it stay valid.
            kind if kind == elf::SHT_STRTAB || name.starts_with(b".debug_str\0") => {
                for string in contents.split_mut(|&byte| byte == 0).filter(|string| has_placeholder(string)) {
                    elf_patch::overwrite(string, &placeholders.restore(string))?;
                }
            }
            elf::SHT_SYMTAB => {
                let names = strings(section.sh_link(endian))?;
                let symbols = pod::slice_from_all_bytes_mut::<Sym64<Endianness>>(contents).ok()?;
                symbols.iter_mut().try_for_each(|symbol| move_name(&mut symbol.st_name, names))?;
            }
            _ => {}
        }
    }
    elf_patch::write_table(&mut new, header.e_shoff(endian), &sections)?;
    amd_notes::edit(&mut new, |metadata| restore_strings(placeholders, metadata))?;
    Some(new)
}

/// The offset of the name at `offset` once real names are restored. It moves if it is stored as the tail of a longer
/// name. None if the tail starts inside a placeholder.
fn moved(placeholders: &Placeholders, table: &[u8], offset: usize) -> Option<usize> {
    let (before, after) = table.split_at_checked(offset)?;
    let head = before.rsplit(|&byte| byte == 0).next()?;
    if head.is_empty() {
        return Some(offset);
    }
    let tail = after.split(|&byte| byte == 0).next()?;
    let new_head = placeholders.restore(head);
    let is_cut_cleanly =
        [&new_head[..], &placeholders.restore(tail)].concat() == placeholders.restore(&[head, tail].concat());
    is_cut_cleanly.then(|| offset - head.len() + new_head.len())
}

fn restore_strings(placeholders: &Placeholders, value: &mut rmpv::Value) {
    match value {
        rmpv::Value::String(text) => {
            if let Some(neutral) = text.as_str() {
                *text = placeholders.restore_text(neutral).into();
            }
        }
        rmpv::Value::Array(items) => items.iter_mut().for_each(|item| restore_strings(placeholders, item)),
        rmpv::Value::Map(pairs) => pairs.iter_mut().for_each(|(_, item)| restore_strings(placeholders, item)),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_inside_another_moves_with_it() {
        let mut neutralizer = crate::device::draft::placeholders::Neutralizer::default();
        let table = [b"\0", &neutralizer.neutralize(b"x__offlink1_2.kd")[..], b"\0"].concat();
        let placeholders = neutralizer.placeholders;
        assert_eq!(moved(&placeholders, &table, 1), Some(1));
        assert_eq!(moved(&placeholders, &table, table.len() - 3), Some(b"\0x__offlink1_2.".len()));
        assert_eq!(moved(&placeholders, &table, table.len() - 5), None);
    }
}
