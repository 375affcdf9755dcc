//! The forms that device code takes.

use crate::format::Format;
use object::{Endianness, elf, read::elf::FileHeader};
use serde::Serialize;

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Bitcode,
    Ptx,
    Cubin,
    /// AMD's.
    CodeObject,
    /// A CPU's, before its link.
    Object,
    SharedObject,
    Unknown,
}

impl Kind {
    pub fn of(bytes: &[u8]) -> Kind {
        let header = elf::FileHeader64::<Endianness>::parse(bytes).and_then(|header| Ok((header, header.endian()?)));
        match header.map(|(header, endian)| (header.e_machine(endian), header.e_type(endian))) {
            Ok((elf::EM_CUDA, _)) => Kind::Cubin,
            Ok((elf::EM_AMDGPU, _)) => Kind::CodeObject,
            Ok((_, elf::ET_REL)) => Kind::Object,
            Ok(_) => Kind::SharedObject,
            Err(_) if Format::of(bytes) == Format::Bitcode => Kind::Bitcode,
            Err(_) if memchr::memmem::find(bytes, b"\n.target sm_").is_some() => Kind::Ptx,
            Err(_) => Kind::Unknown,
        }
    }

    pub fn is_machine_code(self) -> bool {
        !matches!(self, Kind::Bitcode | Kind::Ptx | Kind::Unknown)
    }

    pub fn name_and_extension(self) -> (&'static str, &'static str) {
        match self {
            Kind::Bitcode => ("bitcode", "bc"),
            Kind::Ptx => ("PTX", "ptx"),
            Kind::Cubin => ("cubin", "cubin"),
            Kind::CodeObject => ("code object", "hsaco"),
            Kind::Object => ("object", "o"),
            Kind::SharedObject => ("shared object", "so"),
            Kind::Unknown => ("image", "img"),
        }
    }
}
