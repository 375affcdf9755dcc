//! Runs programs of clang 23 under libomptarget 22. `programs/launch_23.h` does the rest.

use crate::common::project::Project;
use crate::common::{only_image, repository};
use object::{Object, ObjectSection, ObjectSymbol};

pub const LINK_FLAG: &str = "-Wl,--wrap=__tgt_target_kernel";
const SYMBOL_BYTES: usize = 24;
const SIZE_OFFSET: usize = 16;

pub fn compile_flag() -> String {
    format!("-include{}", repository("tests/runtime/programs/launch_23.h").display())
}

/// libomptarget 22 insists that a kernel's environment has 48 bytes, and 23's has 40. The fields that it then uses
/// lie where it expects them.
pub fn adapt(project: &Project) {
    let image = only_image(project.join("app"));
    let (elf, mut adapted) = (image.elf(), image.bytes.clone());
    for (table, symbols) in [(".symtab", elf.symbols()), (".dynsym", elf.dynamic_symbols())] {
        for symbol in symbols.filter(|symbol| symbol.name().unwrap().ends_with("_kernel_environment")) {
            assert_eq!(symbol.size(), 40);
            let start = elf.section_by_name(table).unwrap().file_range().unwrap().0 as usize;
            adapted[start + SYMBOL_BYTES * symbol.index().0 + SIZE_OFFSET] = 48;
        }
    }
    // The simulator finds NVIDIA's code by the saved copy of the image, and compares the sizes with the PTX.
    for file in project.files().into_iter().filter(|name| name.ends_with(".ptx")) {
        let ptx = String::from_utf8(project.read(&file)).unwrap();
        project.write(&file, ptx.replace("_kernel_environment[5]", "_kernel_environment[6]"));
    }
    for file in project.files().into_iter().filter(|name| name == "app" || name.ends_with(".img")) {
        let mut bytes = project.read(&file);
        let at = memchr::memmem::find(&bytes, &image.bytes).unwrap();
        bytes[at..at + adapted.len()].copy_from_slice(&adapted);
        project.write(&file, bytes);
    }
}
