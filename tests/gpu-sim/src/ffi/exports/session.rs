//! The process's one device, its settings from the environment, and how a fault ends the run.

use std::path::PathBuf;
use std::sync::{LazyLock, Mutex};
use std::{env, fs};

use anyhow::{Context, Result};
use rustc_hash::FxHashMap;

use crate::device::{Device, KernelId, ModuleId};
use crate::ffi::system::{floats, stdio};
use crate::machine::Launch;

/// `EX_SOFTWARE`, which sets a fault apart from a program's own failure.
const FAULT_STATUS: i32 = 70;

pub struct Session {
    pub device: Device,
    pub saved_files: PathBuf,
    /// A kernel's handle is one more than its index here.
    pub kernels: Vec<KernelId>,
    /// The kernels and variables of CUDA and HIP programs, by the addresses of their host counterparts.
    pub registered: FxHashMap<usize, (ModuleId, String)>,
    stats_file: Option<PathBuf>,
}

impl Session {
    fn from_environment() -> Result<Self> {
        let setting = |name| env::var_os(name).filter(|value| !value.is_empty());
        let seed = setting("GPU_SIM_SEED").map_or(Ok(0), |seed| {
            seed.to_string_lossy().parse().with_context(|| format!("GPU_SIM_SEED is {seed:?}, not a whole number"))
        })?;
        // Absolute paths stay right if the program changes its folder.
        let session = Self {
            device: Device::new(seed),
            saved_files: std::path::absolute(setting("GPU_SIM_DIR").unwrap_or(".".into()))?,
            kernels: Vec::new(),
            registered: FxHashMap::default(),
            stats_file: setting("GPU_SIM_STATS").map(std::path::absolute).transpose()?,
        };
        session.write_stats()?;
        Ok(session)
    }

    pub fn launch(&mut self, kernel: KernelId, launch: &Launch) -> Result<()> {
        let outcome = self.device.launch(kernel, launch);
        self.finish(outcome)
    }

    /// Shows what a launch has printed, even if it failed.
    pub fn finish(&mut self, outcome: Result<()>) -> Result<()> {
        stdio::print(&self.device.take_output());
        outcome.and(self.write_stats())
    }

    /// Done after every launch, since a program need not shut the driver down.
    fn write_stats(&self) -> Result<()> {
        let Some(path) = &self.stats_file else { return Ok(()) };
        let json = serde_json::to_string_pretty(self.device.counts())? + "\n";
        fs::write(path, json).with_context(|| format!("cannot write {}", path.display()))
    }
}

/// Runs `action` with the device to itself. An error ends the process: libomptarget would bury it, or carry on.
pub fn with_session<T>(action: impl FnOnce(&mut Session) -> Result<T>) -> T {
    static SESSION: LazyLock<Mutex<Session>> =
        LazyLock::new(|| Mutex::new(Session::from_environment().unwrap_or_else(|error| stop(error))));
    let mut session = SESSION.lock().expect("a panic in the driver aborts");
    floats::with_usual_modes(|| action(&mut session)).unwrap_or_else(|error| stop(error))
}

pub fn stop(error: anyhow::Error) -> ! {
    stdio::flush();
    eprintln!("gpu-sim: {error:#}");
    stdio::exit_now(FAULT_STATUS)
}
