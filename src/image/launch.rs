//! Changes how libomptarget launches a kernel, which it reads from the kernel's environment in the image.

use super::{ENVIRONMENT_SUFFIX, Elf, ExecutionMode, MODE_OFFSET, exported};
use object::{Object, ObjectSection, ObjectSymbol};

/// Where the least and the most threads of a team are, as two 32-bit numbers.
const THREADS_OFFSET: usize = 4;

/// An OpenMP kernel's environment, by its place in the image.
pub struct Launch {
    start: usize,
    pub mode: ExecutionMode,
}

impl Launch {
    pub fn of(image: &[u8], kernel: &[u8]) -> Option<Launch> {
        let (elf, name) = (Elf::parse(image).ok()?, [kernel, ENVIRONMENT_SUFFIX.as_bytes()].concat());
        let symbol = exported(&elf).find(|symbol| symbol.name_bytes().is_ok_and(|own| own == name))?;
        let section = elf.section_by_index(symbol.section_index()?).ok()?;
        let start = section.file_range()?.0.checked_add(symbol.address().checked_sub(section.address())?)? as usize;
        let head = image.get(start..)?.get(..THREADS_OFFSET + 8)?;
        Some(Launch { start, mode: ExecutionMode::numbered(head[MODE_OFFSET as usize])? })
    }

    pub fn keep_to_one_thread(&self, image: &mut [u8]) {
        image[self.start + THREADS_OFFSET..][..8].copy_from_slice([1i32.to_le_bytes(); 2].as_flattened());
    }
}
