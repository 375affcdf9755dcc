//! The device images of a linked program, read without offlink's own code.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::CStr;
use std::fs;
use std::path::Path;

use object::{Object, ObjectSection, ObjectSymbol};

const OFFLOAD_MAGIC: &[u8] = b"\x10\xff\x10\xad";
const EXEC_MODE_OFFSET: u64 = 2;

pub struct Image {
    pub triple: String,
    pub arch: String,
    pub bytes: Vec<u8>,
}

/// The images that `program` registers, in order.
pub fn images(program: impl AsRef<Path>) -> Vec<Image> {
    let program = fs::read(program).unwrap();
    let program = object::File::parse(&*program).unwrap();
    let mut images = Vec::new();
    for section in program.sections().filter(|section| section.name() == Ok(".llvm.offloading")) {
        let mut rest = section.data().unwrap();
        while !rest.is_empty() {
            assert!(rest.starts_with(OFFLOAD_MAGIC), "not an OffloadBinary");
            images.push(Image::unpack(rest));
            rest = rest.get(word(rest, 8).next_multiple_of(8)..).unwrap_or_default();
        }
    }
    images
}

pub fn only_image(program: impl AsRef<Path>) -> Image {
    let mut images = images(program);
    assert_eq!(images.len(), 1, "number of images");
    images.remove(0)
}

fn word(bytes: &[u8], at: usize) -> usize {
    usize::from_le_bytes(bytes[at..at + 8].try_into().unwrap())
}

impl Image {
    fn unpack(binary: &[u8]) -> Self {
        let text = |at| CStr::from_bytes_until_nul(&binary[word(binary, at)..]).unwrap().to_str().unwrap();
        let entry = word(binary, 16);
        let [pairs, pair_count, start, size] = [8, 16, 24, 32].map(|field| word(binary, entry + field));
        let strings: BTreeMap<_, _> =
            (0..pair_count).map(|n| pairs + 16 * n).map(|pair| (text(pair), text(pair + 8))).collect();
        let value = |key| strings.get(key).copied().unwrap_or_default().to_owned();
        Self { triple: value("triple"), arch: value("arch"), bytes: binary[start..start + size].to_vec() }
    }

    pub fn elf(&self) -> object::File<'_> {
        object::File::parse(&*self.bytes).unwrap()
    }

    /// The names that the host can look up. A cubin has no dynamic symbols: there they are the non-local ones.
    pub fn exported(&self) -> BTreeSet<String> {
        let elf = self.elf();
        let symbols = if elf.dynamic_symbol_table().is_some() { elf.dynamic_symbols() } else { elf.symbols() };
        symbols
            .filter(|symbol| symbol.is_global() && !symbol.is_undefined())
            .map(|symbol| symbol.name().unwrap().to_owned())
            .collect()
    }

    /// Each GPU kernel's execution mode: 1 generic, 2 SPMD, 3 generic turned SPMD.
    pub fn execution_modes(&self) -> BTreeMap<String, u8> {
        let elf = self.elf();
        elf.symbols()
            .filter_map(|symbol| {
                let kernel = symbol.name().ok()?.strip_suffix("_kernel_environment")?;
                let section = elf.section_by_index(symbol.section_index()?).unwrap();
                let mode = section.data_range(symbol.address() + EXEC_MODE_OFFSET, 1).unwrap().unwrap()[0];
                Some((kernel.to_owned(), mode))
            })
            .collect()
    }
}
