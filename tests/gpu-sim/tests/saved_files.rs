//! Finding an image's PTX among saved files, and refusing any other.

mod common;

use std::fs;

use anyhow::Result;
use common::{Gpu, assert_fails, kernel};
use gpu_sim::Device;
use object::write::{Object, StandardSection, Symbol, SymbolSection};
use object::{Architecture, BinaryFormat, Endianness, SymbolFlags, SymbolKind, SymbolScope};

const STEM: &str = "app.nvptx64-nvidia-cuda.sm_80";

/// An ELF file with a cubin's symbols. A size of 0 makes a kernel.
fn cubin(symbols: &[(&str, u64)]) -> Vec<u8> {
    let mut file = Object::new(BinaryFormat::Elf, Architecture::X86_64, Endianness::Little);
    let section = SymbolSection::Section(file.section_id(StandardSection::Data));
    for &(name, size) in symbols {
        let kind = if size == 0 { SymbolKind::Text } else { SymbolKind::Data };
        let (scope, flags) = (SymbolScope::Dynamic, SymbolFlags::None);
        let id =
            file.add_symbol(Symbol { name: name.into(), value: 0, size, kind, scope, weak: false, section, flags });
        if let (0, SymbolFlags::Elf { st_other, .. }) = (size, file.symbol_flags_mut(id)) {
            st_other.0 = 0x10;
        }
    }
    file.write().unwrap()
}

/// In a file name, `@` stands for offlink's stem.
fn load(image: &[u8], files: &[(&str, &[u8])]) -> Result<Gpu> {
    let folder = tempfile::tempdir()?;
    for (name, contents) in files {
        fs::write(folder.path().join(name.replace('@', STEM)), contents)?;
    }
    let mut device = Device::new(0);
    let module = device.load_image(image, folder.path())?;
    Ok(Gpu { device, module })
}

fn reader() -> Vec<u8> {
    kernel("k", "ld.global.u32 %r0, [v]; st.u32 [%mine], %r0;").into()
}

#[test]
fn parts_load_in_numeric_order_and_other_links_are_left_alone() {
    let image = cubin(&[("k", 0), ("v", 4)]);
    let gpu = load(
        &image,
        &[
            ("@.img", &image),
            ("@.part0.ptx", &reader()),
            ("@.part2.ptx", b".weak .global .u32 v = 2;"),
            ("@.part10.ptx", b".weak .global .u32 v = 10;"),
            ("another.nvptx64-nvidia-cuda.sm_80.img", &cubin(&[("j", 0), ("v", 4)])),
            ("another.nvptx64-nvidia-cuda.sm_80.part0.ptx", b".visible .global .u32 v = 99;"),
        ],
    );
    assert_eq!(gpu.unwrap().run("k", 1, 1).unwrap(), [2]);
}

#[test]
fn a_ready_made_cubin_is_traced_to_its_ptx() {
    let (image, ready_made) = (cubin(&[("k", 0), ("v", 4)]), cubin(&[("v", 4)]));
    let files: [(&str, &[u8]); 5] = [
        ("@.img", &image),
        ("@.part0.ptx", &reader()),
        ("@.input0.cubin", &ready_made),
        ("data-openmp-nvptx64-nvidia-cuda-sm_80.o", &ready_made),
        ("data-openmp-nvptx64-nvidia-cuda-sm_80.s", b".visible .global .u32 v = 7;"),
    ];
    assert_eq!(load(&image, &files).unwrap().run("k", 1, 1).unwrap(), [7]);
    assert_fails(load(&image, &files[..3]), &["input0.cubin", "with -save-temps"]);
}

#[test]
fn files_of_an_older_link_are_refused() {
    let (image, older) = (cubin(&[("k", 0)]), cubin(&[("j", 0)]));
    assert_fails(load(&image, &[("@.img", &older), ("@.part0.ptx", &reader())]), &["no .img file", "--save-temps"]);
    assert_fails(load(&image, &[("@.img", &image)]), &["no PTX was saved"]);
}

#[test]
fn ptx_with_other_symbols_is_refused() {
    let image = cubin(&[("k", 0), ("v", 4)]);
    let with = |second: &[u8]| load(&image, &[("@.img", &image), ("@.part0.ptx", &reader()), ("@.part1.ptx", second)]);
    assert_fails(with(b""), &["does not belong", "the image defines v, which the PTX lacks"]);
    assert_fails(with(b".visible .global .u64 v;"), &["does not belong", "v has another size"]);
    assert_fails(
        with(b".visible .global .u32 v; .entry extra() {}"),
        &["does not belong", "part1.ptx defines kernel extra"],
    );
}
