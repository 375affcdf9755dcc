//! Reads a device image: its kernels, and what each needs of the device.

mod amdgcn;
mod bottleneck;
mod callees;
mod cubin;
mod elf;
mod kernel;
mod launch;
mod name;
mod occupancy;
mod references;
mod table;

pub use amdgcn::is_metadata as is_amd_metadata;
pub use callees::KERNEL_START;
pub use cubin::function_registers;
pub use cubin::has_new_header as is_new_cubin;
pub use kernel::{Kernel, sorted};
pub use launch::{ENVIRONMENT_SUFFIX, ExecutionMode, Launch};
pub use name::{KERNEL_PREFIX, function_name, function_of, kernel_name};
pub use references::references;
pub use table::table;

use crate::toolchain::major_in;
use anyhow::{Context, Result};
use elf::{Elf, exported};
use kernel::Contents;
use object::elf::{EM_AMDGPU, EM_CUDA};
use object::read::elf::FileHeader;
use object::{Object, ObjectSection, ObjectSymbol, SymbolKind};
use rustc_hash::FxHashMap;

/// Reads an amdgcn code object, a cubin, or the image of a CPU device.
pub fn read(image: &[u8]) -> Result<Contents> {
    let read = || {
        let elf = Elf::parse(image)?;
        let mut contents = match elf.elf_header().e_machine(elf.endian()) {
            EM_AMDGPU => amdgcn::read(&elf)?,
            EM_CUDA => cubin::read(&elf)?,
            _ => Contents { kernels: cpu_kernels(&elf), ..Contents::default() },
        };
        contents.producer = contents.producer.or_else(|| producer_in_comment(&elf));
        add_from_symbols(&elf, &mut contents.kernels);
        contents.kernels.iter_mut().for_each(Kernel::find_bottleneck);
        contents.kernels = sorted(contents.kernels);
        anyhow::Ok(contents)
    };
    read().context("the device image is damaged")
}

fn cpu_kernels(elf: &Elf) -> Vec<Kernel> {
    let functions = exported(elf).filter(|symbol| symbol.kind() == SymbolKind::Text);
    let names = functions.filter_map(|symbol| symbol.name_bytes().ok());
    names.filter(|name| name.starts_with(KERNEL_PREFIX.as_bytes())).map(Kernel::named).collect()
}

/// Fills in each kernel's mode, and its code size where that is not known yet.
fn add_from_symbols(elf: &Elf, kernels: &mut [Kernel]) {
    let symbols: FxHashMap<_, _> = exported(elf).filter_map(|symbol| Some((symbol.name().ok()?, symbol))).collect();
    for kernel in kernels {
        let environment = symbols.get(&*format!("{}{ENVIRONMENT_SUFFIX}", kernel.symbol));
        kernel.mode = environment.and_then(|symbol| Launch::at(elf, symbol)).map(|launch| launch.mode);
        kernel.code_size = kernel.code_size.or_else(|| Some(symbols.get(&*kernel.symbol)?.size()));
    }
}

/// The newest compiler that `.comment` names: vendor libraries bring the name of an older one.
fn producer_in_comment(elf: &Elf) -> Option<String> {
    let comment = String::from_utf8_lossy(elf.section_by_name(".comment")?.data().ok()?);
    comment.split('\0').filter(|text| !text.is_empty()).max_by_key(|text| major_in(text)).map(str::to_owned)
}
