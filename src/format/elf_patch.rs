//! Changes a 64-bit ELF file in place, so that no offset in it moves. Each function gives None if the change does not
//! fit.

use object::elf::SectionHeader64;
use object::read::elf::SectionHeader;
use object::{Endianness, Pod, pod};

/// None also for a section that takes no room in the file.
pub fn contents<'a>(
    file: &'a mut [u8],
    section: &SectionHeader64<Endianness>,
    endian: Endianness,
) -> Option<&'a mut [u8]> {
    let (start, size) = section.file_range(endian)?;
    file.get_mut(start as usize..)?.get_mut(..size as usize)
}

/// Fills the rest of `place` with zeros.
pub fn overwrite(place: &mut [u8], shorter: &[u8]) -> Option<()> {
    let (used, rest) = place.split_at_mut_checked(shorter.len())?;
    used.copy_from_slice(shorter);
    rest.fill(0);
    Some(())
}

/// Writes back a table of sections or symbols.
pub fn write_table(file: &mut [u8], start: u64, rows: &[impl Pod]) -> Option<()> {
    let bytes = pod::bytes_of_slice(rows);
    file.get_mut(start as usize..)?.get_mut(..bytes.len())?.copy_from_slice(bytes);
    Some(())
}
