//! The forms that device code takes.

use crate::format::Format;
use object::{Endianness, elf, read::elf::FileHeader};
use serde::Serialize;

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum CodeForm {
    Bitcode,
    Ptx,
    Cubin,
    /// Machine code for an AMD GPU.
    CodeObject,
    /// Machine code for a CPU, before its link.
    Object,
    /// The same after its link.
    SharedObject,
    Unknown,
}

impl CodeForm {
    pub fn of(bytes: &[u8]) -> CodeForm {
        let header = elf::FileHeader64::<Endianness>::parse(bytes).and_then(|header| Ok((header, header.endian()?)));
        match header.map(|(header, endian)| (header.e_machine(endian), header.e_type(endian))) {
            Ok((elf::EM_CUDA, _)) => CodeForm::Cubin,
            Ok((elf::EM_AMDGPU, _)) => CodeForm::CodeObject,
            Ok((_, elf::ET_REL)) => CodeForm::Object,
            Ok(_) => CodeForm::SharedObject,
            Err(_) if Format::of(bytes) == Format::Bitcode => CodeForm::Bitcode,
            Err(_) if memchr::memmem::find(bytes, b"\n.target sm_").is_some() => CodeForm::Ptx,
            Err(_) => CodeForm::Unknown,
        }
    }

    pub fn is_machine_code(self) -> bool {
        !matches!(self, CodeForm::Bitcode | CodeForm::Ptx | CodeForm::Unknown)
    }

    pub fn name_and_extension(self) -> (&'static str, &'static str) {
        match self {
            CodeForm::Bitcode => ("bitcode", "bc"),
            CodeForm::Ptx => ("PTX", "ptx"),
            CodeForm::Cubin => ("cubin", "cubin"),
            CodeForm::CodeObject => ("code object", "hsaco"),
            CodeForm::Object => ("object", "o"),
            CodeForm::SharedObject => ("shared object", "so"),
            CodeForm::Unknown => ("image", "img"),
        }
    }
}
