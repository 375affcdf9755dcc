//! The simulated GPU, as the host sees it.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result};

use crate::link::{Program, link};
use crate::load::{ParsedFile, PtxFile, check_belongs, find_ptx};
use crate::memory::Owner;
use crate::run::{self, Counts, Launch, Machine};

#[derive(Clone, Copy, Debug)]
pub struct ModuleId(pub(crate) usize);

#[derive(Clone, Copy, Debug)]
pub struct KernelId {
    pub(crate) module: usize,
    pub(crate) function: usize,
}

pub struct Device {
    machine: Machine,
    modules: Vec<Program>,
    counts: BTreeMap<String, Counts>,
}

impl Device {
    /// Seed 0 runs threads in ascending order.
    pub fn new(seed: u64) -> Self {
        let shuffler = (seed != 0).then(|| fastrand::Rng::with_seed(seed));
        Self { machine: Machine { shuffler, ..Machine::default() }, modules: Vec::new(), counts: BTreeMap::new() }
    }

    /// Loads the PTX that the link of `image` saved in `folder`.
    pub fn load_image(&mut self, image: &[u8], folder: &Path) -> Result<ModuleId> {
        let files = find_ptx(folder, image)?;
        let parsed = files.iter().map(PtxFile::parse).collect::<Result<Vec<_>>>()?;
        check_belongs(&parsed, image).context("the saved PTX does not belong to the program's image")?;
        self.add_module(&parsed)
    }

    /// Links and loads PTX files for which there is no image.
    pub fn load_ptx(&mut self, files: &[PtxFile]) -> Result<ModuleId> {
        self.add_module(&files.iter().map(PtxFile::parse).collect::<Result<Vec<_>>>()?)
    }

    fn add_module(&mut self, files: &[ParsedFile]) -> Result<ModuleId> {
        self.modules.push(link(files, &mut self.machine.memory)?);
        Ok(ModuleId(self.modules.len() - 1))
    }

    pub fn kernel(&self, module: ModuleId, name: &str) -> Option<KernelId> {
        Some(KernelId { module: module.0, function: *self.modules.get(module.0)?.kernels.get(name)? })
    }

    /// A variable's address and size.
    pub fn variable(&self, module: ModuleId, name: &str) -> Option<(u64, usize)> {
        self.modules.get(module.0)?.variables.get(name).map(|symbol| (symbol.address, symbol.size))
    }

    pub fn max_threads(&self, kernel: KernelId) -> u64 {
        run::thread_limit(&self.modules[kernel.module].functions[kernel.function])
    }

    /// Where each parameter lies in a launch's arguments.
    pub fn parameters(&self, kernel: KernelId) -> impl Iterator<Item = Range<usize>> {
        let function = &self.modules[kernel.module].functions[kernel.function];
        function.parameters.iter().map(|slot| slot.offset..slot.offset + slot.size)
    }

    pub fn allocate(&mut self, size: usize) -> Option<u64> {
        self.machine.memory.allocate(size, Owner::Host)
    }

    pub fn free(&mut self, address: u64) -> Result<()> {
        self.machine.memory.free(address, Owner::Host)
    }

    pub fn memory(&mut self, address: u64, length: usize) -> Result<&mut [u8]> {
        self.machine.memory.bytes(address, length)
    }

    /// Returns when the kernel has finished.
    pub fn launch(&mut self, kernel: KernelId, launch: &Launch) -> Result<()> {
        let program = &self.modules[kernel.module];
        let counts = self.counts.entry(program.functions[kernel.function].name.clone()).or_default();
        run::run(program, kernel.function, launch, &mut self.machine, counts)
    }

    /// What kernels have printed since the last call.
    pub fn take_output(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.machine.output)
    }

    /// By kernel name.
    pub fn counts(&self) -> &BTreeMap<String, Counts> {
        &self.counts
    }
}
