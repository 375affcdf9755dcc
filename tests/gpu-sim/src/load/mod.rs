//! Finds a program's images, and the PTX that a cubin was made from.

mod belonging;
mod bundle;
mod cubin;
mod fat_binary;
mod ptx_file;
mod saved_files;

pub(crate) use belonging::check_belongs;
pub(crate) use bundle::code_objects;
pub(crate) use cubin::{ELF_HEADER_SIZE, elf_size, with_cuda_12_header};
pub(crate) use fat_binary::{FAT_BINARY_HEADER_SIZE, cubin_for_sm_80, fat_binary_size};
pub(crate) use ptx_file::ParsedFile;
pub use ptx_file::PtxFile;
pub(crate) use saved_files::find_ptx;
