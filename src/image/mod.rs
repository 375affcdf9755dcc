//! Reads a device image: its kernels, and what each needs of the device.

mod amdgcn;
mod callees;
mod cubin;
mod launch;
mod limit;
mod name;
mod occupancy;
mod references;
mod table;

pub use cubin::function_registers;
pub use cubin::has_new_header as is_new_cubin;
pub use launch::Launch;
pub use limit::Bottleneck;
pub use name::{KERNEL_PREFIX, function_name, function_of, kernel_name};
pub use references::references;
pub use table::table;

use anyhow::{Context, Result};
use object::read::elf::{ElfFile64, FileHeader};
use object::{Object, ObjectSection, ObjectSymbol, SymbolKind, elf};
use rustc_hash::FxHashMap;
use serde::Serialize;
use std::fmt;

type Elf<'a> = ElfFile64<'a>;

const ENVIRONMENT_SUFFIX: &str = "_kernel_environment";
const MODE_OFFSET: u64 = 2;

#[derive(Default)]
pub struct Contents {
    /// Such as `sm_80` or `gfx90a:xnack+`. None for a CPU.
    pub arch: Option<String>,
    /// The tool that generated the code.
    pub producer: Option<String>,
    /// In the order of their names.
    pub kernels: Vec<Kernel>,
}

/// A figure that the image does not hold is `None`, and is left out of JSON.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Kernel {
    pub symbol: String,
    /// As the source spells it; for OpenMP, the function and the line.
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mode: Option<ExecutionMode>,
    /// For each thread. On amdgcn, the vector registers, with those for accumulation.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub registers: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scalar_registers: Option<u64>,
    /// In the kernel's own body: spilled registers on amdgcn, spill and refill instructions on NVIDIA.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub spills: Option<u64>,
    /// Bytes for each thread. With `dynamic_stack`, a lower bound.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scratch: Option<u64>,
    /// Recursion, a call through a pointer or `alloca` leaves the stack without a known bound.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub dynamic_stack: bool,
    /// Bytes for each block, without what a launch adds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shared_memory: Option<u64>,
    /// Bytes, with the functions that it calls or takes the address of.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code_size: Option<u64>,
    /// How many of those functions there are.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub callees: Option<u64>,
    #[serde(skip)]
    calls_runtime: bool,
    /// The largest block that it may be launched with.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_threads: Option<u64>,
    /// The estimated percentage of the device's wave slots that it can fill.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub occupancy: Option<u64>,
    /// What most holds it back.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limit: Option<Bottleneck>,
    /// What is most likely to lift that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub advice: Option<&'static str>,
}

/// How an OpenMP kernel uses the threads of a team.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum ExecutionMode {
    Bare,
    Generic,
    Spmd,
    /// Written as generic, and turned SPMD by OpenMPOpt.
    GenericSpmd,
    /// SPMD with a thread for each iteration.
    NoLoop,
}

/// Reads an amdgcn code object, a cubin, or the image of a CPU device.
pub fn read(image: &[u8]) -> Result<Contents> {
    let read = || {
        let elf = Elf::parse(image)?;
        let mut contents = match elf.elf_header().e_machine(elf.endian()) {
            elf::EM_AMDGPU => amdgcn::read(&elf)?,
            elf::EM_CUDA => cubin::read(&elf)?,
            _ => Contents { kernels: cpu_kernels(&elf), ..Contents::default() },
        };
        contents.producer = contents.producer.or_else(|| producer_in_comment(&elf));
        add_from_symbols(&elf, &mut contents.kernels);
        contents.kernels = sorted(contents.kernels);
        anyhow::Ok(contents)
    };
    read().context("the device image is damaged")
}

/// By name, with line 9 before line 10. Symbols hold inode numbers, which differ between checkouts, so they only order
/// kernels of one name.
pub fn sorted(mut kernels: Vec<Kernel>) -> Vec<Kernel> {
    kernels.sort_by_cached_key(|kernel| {
        let stem = kernel.name.trim_end_matches(|c: char| c.is_ascii_digit());
        (stem.to_owned(), kernel.name.len(), kernel.name.clone(), kernel.symbol.clone())
    });
    kernels
}

impl Kernel {
    /// A kernel without figures.
    pub fn named(symbol: &[u8]) -> Kernel {
        Kernel { symbol: String::from_utf8_lossy(symbol).into_owned(), name: kernel_name(symbol), ..Kernel::default() }
    }
}

/// A stripped image has only its dynamic symbols.
fn exported<'a, 'b>(elf: &'b Elf<'a>) -> impl Iterator<Item = impl ObjectSymbol<'a> + use<'a, 'b>> {
    let symbols = if elf.dynamic_symbol_table().is_some() { elf.dynamic_symbols() } else { elf.symbols() };
    symbols.filter(|symbol| symbol.is_global() && !symbol.is_undefined())
}

fn cpu_kernels(elf: &Elf) -> Vec<Kernel> {
    let functions = exported(elf).filter(|symbol| symbol.kind() == SymbolKind::Text);
    let names = functions.filter_map(|symbol| symbol.name_bytes().ok());
    names.filter(|name| name.starts_with(KERNEL_PREFIX.as_bytes())).map(Kernel::named).collect()
}

fn add_from_symbols(elf: &Elf, kernels: &mut [Kernel]) {
    let symbols: FxHashMap<_, _> = exported(elf).filter_map(|symbol| Some((symbol.name().ok()?, symbol))).collect();
    let mode_of = |kernel: &str| {
        let environment = symbols.get(&*format!("{kernel}{ENVIRONMENT_SUFFIX}"))?;
        let section = elf.section_by_index(environment.section_index()?).ok()?;
        ExecutionMode::numbered(*section.data_range(environment.address().checked_add(MODE_OFFSET)?, 1).ok()??.first()?)
    };
    for kernel in kernels {
        kernel.mode = mode_of(&kernel.symbol);
        kernel.code_size = kernel.code_size.or_else(|| Some(symbols.get(&*kernel.symbol)?.size()));
        kernel.limit = Bottleneck::of(kernel, kernel.limit);
        kernel.advice = kernel.limit.map(Bottleneck::advice);
    }
}

/// The newest compiler that `.comment` names: vendor libraries bring the name of an older one.
fn producer_in_comment(elf: &Elf) -> Option<String> {
    let comment = String::from_utf8_lossy(elf.section_by_name(".comment")?.data().ok()?);
    let major = |text: &&str| text.split_once("lang version ")?.1.split('.').next()?.parse::<u32>().ok();
    comment.split('\0').filter(|text| !text.is_empty()).max_by_key(major).map(str::to_owned)
}

impl ExecutionMode {
    fn numbered(number: u8) -> Option<ExecutionMode> {
        match number {
            0 => Some(ExecutionMode::Bare),
            1 => Some(ExecutionMode::Generic),
            2 => Some(ExecutionMode::Spmd),
            3 => Some(ExecutionMode::GenericSpmd),
            6 => Some(ExecutionMode::NoLoop),
            _ => None,
        }
    }
}

impl fmt::Display for ExecutionMode {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            ExecutionMode::Bare => "bare",
            ExecutionMode::Generic => "generic",
            ExecutionMode::Spmd => "SPMD",
            ExecutionMode::GenericSpmd => "generic-SPMD",
            ExecutionMode::NoLoop => "no-loop",
        })
    }
}
