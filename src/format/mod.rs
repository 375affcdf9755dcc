//! Readers and writers of file formats. They work on bytes in memory, and open no file.

pub mod archive;
pub mod bitcode;
pub mod bundle;
pub mod elf_patch;
pub mod fat_binary;
pub mod fields;
pub mod offload_binary;
pub mod script;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Elf,
    Bitcode,
    Archive,
    OffloadBinary,
    Bundle,
    Other,
}

impl Format {
    pub fn of(bytes: &[u8]) -> Format {
        let magics: [(&[u8], Format); 7] = [
            (b"\x7fELF", Format::Elf),
            (bitcode::MAGIC, Format::Bitcode),
            (b"!<arch>\n", Format::Archive),
            (archive::THIN_MAGIC, Format::Archive),
            (offload_binary::MAGIC, Format::OffloadBinary),
            (bundle::MAGIC, Format::Bundle),
            (bundle::COMPRESSED_MAGIC, Format::Bundle),
        ];
        magics.iter().find(|(magic, _)| bytes.starts_with(magic)).map_or(Format::Other, |(_, format)| *format)
    }
}
