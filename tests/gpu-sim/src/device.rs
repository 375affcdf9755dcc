//! The simulated GPU, as the host sees it.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result};

use crate::amdgcn::{self, CodeObject, Kernel, Packet};
use crate::link::{Program, link};
use crate::load::{ParsedFile, PtxFile, check_belongs, find_ptx};
use crate::machine::{Counts, Launch, Machine};
use crate::memory::{Owner, pinned, unified};
use crate::run;

#[derive(Clone, Copy, Debug)]
pub struct ModuleId(pub(crate) usize);

#[derive(Clone, Copy, Debug)]
pub struct KernelId {
    pub(crate) module: usize,
    pub(crate) function: usize,
}

enum Module {
    Ptx(Program),
    Amdgcn(Box<CodeObject>),
}

pub struct Device {
    machine: Machine,
    modules: Vec<Module>,
    counts: BTreeMap<String, Counts>,
}

impl Device {
    /// The seed shuffles the order of threads. With 0, they run in ascending order.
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
        self.modules.push(Module::Ptx(link(files, &mut self.machine.memory)?));
        Ok(ModuleId(self.modules.len() - 1))
    }

    pub fn load_code_object(&mut self, image: &[u8]) -> Result<ModuleId> {
        self.modules.push(Module::Amdgcn(CodeObject::load(image, &mut self.machine.memory)?.into()));
        Ok(ModuleId(self.modules.len() - 1))
    }

    pub fn kernel(&self, module: ModuleId, name: &str) -> Option<KernelId> {
        let function = match self.modules.get(module.0)? {
            Module::Ptx(program) => *program.kernels.get(name)?,
            Module::Amdgcn(object) => object.kernels.iter().position(|kernel| kernel.name == name)?,
        };
        Some(KernelId { module: module.0, function })
    }

    pub(crate) fn amdgcn_kernel(&self, kernel: KernelId) -> Option<&Kernel> {
        if let Module::Amdgcn(object) = &self.modules[kernel.module] {
            object.kernels.get(kernel.function)
        } else {
            None
        }
    }

    /// A variable's address and size.
    pub fn variable(&self, module: ModuleId, name: &str) -> Option<(u64, usize)> {
        match self.modules.get(module.0)? {
            Module::Ptx(program) => program.variables.get(name).map(|symbol| (symbol.address, symbol.size)),
            Module::Amdgcn(object) => object.variables.get(name).copied(),
        }
    }

    pub fn max_threads(&self, kernel: KernelId) -> u64 {
        match &self.modules[kernel.module] {
            Module::Ptx(program) => run::thread_limit(&program.functions[kernel.function]),
            Module::Amdgcn(object) => object.kernels[kernel.function].note.max_threads,
        }
    }

    /// Where each parameter lies in a launch's arguments.
    pub fn parameters(&self, kernel: KernelId) -> Vec<Range<usize>> {
        match &self.modules[kernel.module] {
            Module::Ptx(program) => {
                let slots = &program.functions[kernel.function].parameters;
                slots.iter().map(|slot| slot.offset..slot.offset + slot.size).collect()
            }
            Module::Amdgcn(object) => object.kernels[kernel.function].parameters().collect(),
        }
    }

    /// With unified memory the host may use the block too, so it must be the host's.
    pub fn allocate(&mut self, size: usize) -> Option<u64> {
        if unified::is_on() { pinned().allocate(size) } else { self.machine.memory.allocate(size, Owner::Host) }
    }

    pub fn free(&mut self, address: u64) -> Result<()> {
        if unified::covers(address) { pinned().free(address) } else { self.machine.memory.free(address, Owner::Host) }
    }

    pub fn memory(&mut self, address: u64, length: usize) -> Result<&mut [u8]> {
        self.machine.memory.bytes(address, length)
    }

    /// Returns when the kernel has finished.
    pub fn launch(&mut self, kernel: KernelId, launch: &Launch) -> Result<()> {
        match &self.modules[kernel.module] {
            Module::Ptx(program) => {
                let counts = self.counts.entry(program.functions[kernel.function].name.clone()).or_default();
                run::run(program, kernel.function, launch, &mut self.machine, counts)
            }
            Module::Amdgcn(object) => {
                let (packet, arguments) = amdgcn::hip_launch(&object.kernels[kernel.function], launch)?;
                self.dispatch(&packet, Some(arguments))
            }
        }
    }

    /// Launches an AMD kernel. Unless they are given, its arguments lie where the packet says.
    pub(crate) fn dispatch(&mut self, packet: &Packet, arguments: Option<Vec<u8>>) -> Result<()> {
        let found = self.modules.iter().find_map(|module| {
            let Module::Amdgcn(object) = module else { return None };
            Some((&**object, object.kernels.iter().find(|kernel| kernel.address == packet.descriptor_address())?))
        });
        let (object, kernel) = found.context("launch of something that is not a kernel")?;
        let from_packet = || {
            let mut bytes = vec![0; kernel.descriptor.arguments_size as usize];
            if bytes.is_empty() {
                Ok(bytes)
            } else {
                pinned().read(packet.arguments_address(), &mut bytes).map(|()| bytes)
            }
        };
        let (arguments, counts) =
            (arguments.map_or_else(from_packet, Ok), self.counts.entry(kernel.name.clone()).or_default());
        arguments
            .and_then(|arguments| amdgcn::dispatch((object, kernel), packet, &arguments, &mut self.machine, counts))
            .with_context(|| format!("kernel {}", kernel.name))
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
