//! File formats: bytes in, values out.

pub mod archive;
pub mod bitcode;
pub mod bundle;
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
    Other,
}

impl Format {
    pub fn of(bytes: &[u8]) -> Format {
        let magics: [(&[u8], Format); 5] = [
            (b"\x7fELF", Format::Elf),
            (bitcode::MAGIC, Format::Bitcode),
            (b"!<arch>\n", Format::Archive),
            (archive::THIN_MAGIC, Format::Archive),
            (offload_binary::MAGIC, Format::OffloadBinary),
        ];
        magics.iter().find(|(magic, _)| bytes.starts_with(magic)).map_or(Format::Other, |(_, format)| *format)
    }
}
