//! What the flags of a link ask for.

use super::controls::Controls;
use super::triple::TargetArguments;
use anyhow::Result;
use std::ffi::{OsStr, OsString};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

/// The most threads or jobs that a flag may ask for.
pub const MAX_COUNT: usize = 4096;

/// None unless `value` is a number from 1 to `MAX_COUNT`.
pub fn parse_count(value: &OsStr) -> Option<NonZeroUsize> {
    value.to_str()?.parse().ok().filter(|count: &NonZeroUsize| count.get() <= MAX_COUNT)
}

/// How offlink was called.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    /// Called by the clang driver as `clang-linker-wrapper`.
    Wrapper,
    /// Called by a compiler as the host linker. The real one is named `real`.
    Ld { real: &'static str },
    /// Called by HIP's default driver as `lld`, to link one GPU's code.
    Lld,
    /// `offlink link`.
    #[default]
    Direct,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Partition {
    #[default]
    Auto,
    Kernel,
    Function,
    None,
}

/// Which OpenMP device runtime a GPU's code is linked with.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum DeviceRuntime {
    #[default]
    Auto,
    Toolchain,
    Bundled,
    Path(PathBuf),
}

/// What optimizes the parts and generates their code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum CodeGenerator {
    #[default]
    Auto,
    Library,
    Tools,
}

/// What to print instead of linking.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topic {
    Help,
    Version,
    LlvmOptions,
}

/// How parts are compiled on other machines.
#[derive(Debug)]
pub struct ClusterOptions {
    /// The command that starts a worker, such as `srun -c 32`. Empty if the link uses no cluster.
    pub command: Vec<OsString>,
    pub folder: Option<PathBuf>,
    pub most_jobs: usize,
    /// How long the waiting parts must be expected to take before a job is worth starting.
    pub patience: Duration,
}

impl Default for ClusterOptions {
    fn default() -> ClusterOptions {
        ClusterOptions { command: Vec::new(), folder: None, most_jobs: 4, patience: Duration::from_secs(10) }
    }
}

#[derive(Debug, Default)]
pub struct Options {
    pub mode: Mode,
    pub topic: Option<Topic>,
    pub linker_path: Option<PathBuf>,
    pub host_triple: Option<String>,
    pub cuda_path: Option<PathBuf>,
    pub keeps_prefixes: bool,
    pub choices: Vec<Choice>,
    pub partition: Partition,
    pub threads: Option<NonZeroUsize>,
    pub wrapper_jobs: Option<OsString>,
    pub cluster: ClusterOptions,
    pub device_runtime: DeviceRuntime,
    pub code_generator: CodeGenerator,
    pub allows_cuda_13: bool,
    pub explain: bool,
    pub compress: bool,
    pub compression_level: Option<i32>,
    pub emit_fatbin_only: bool,
    pub embed_bitcode: bool,
    pub bitcode_libraries: Vec<OsString>,
    pub builtin_bitcode: TargetArguments,
    pub overriding_images: Vec<OsString>,
    pub device_compiler: TargetArguments,
    pub device_linker: TargetArguments,
    pub requested_archs: Vec<String>,
    pub save_temps: bool,
    pub verbose: bool,
    pub dry_run: bool,
    pub print_wrapped_module: bool,
    pub time: bool,
    pub time_trace: Option<PathBuf>,
    pub reproduce: Option<PathBuf>,
    /// The program that the user is building. It is set when the line's output is only a temporary file of the
    /// compiler's.
    pub program: Option<PathBuf>,
    /// Each of offlink's flags, joined with its value into one word, in order.
    pub own_arguments: Vec<OsString>,
    /// All other arguments, unchanged and in order.
    pub host_arguments: Vec<OsString>,
    /// The whole line, without the flags that the stock wrapper does not know.
    pub stock_arguments: Vec<OsString>,
}

/// Applies a control's value.
pub type Control = fn(&mut Controls, &OsStr) -> Result<()>;

/// One occurrence of a control on the command line.
#[derive(Debug)]
pub struct Choice {
    pub name: &'static str,
    pub(super) control: Control,
    pub(super) value: OsString,
    /// None for all targets.
    pub target: Option<String>,
    /// Whether the compiler driver derived it from a flag of its own, such as `-O3`.
    pub is_drivers: bool,
    /// Whether it is among the `stock_arguments`.
    pub is_stock: bool,
}

impl Choice {
    pub fn apply(&self, controls: &mut Controls) {
        (self.control)(controls, &self.value).expect("the parser has tried the value");
    }
}

impl Options {
    /// The choices that apply to a target with these names, in the order in which to apply them. The user's override
    /// the driver's, and those for one target override those for all.
    pub fn choices_for(&self, names: &[&str]) -> Vec<&Choice> {
        let applies = |choice: &&Choice| choice.target.as_deref().is_none_or(|target| names.contains(&target));
        let mut choices: Vec<_> = self.choices.iter().filter(applies).collect();
        choices.sort_by_key(|choice| (!choice.is_drivers, choice.target.is_some()));
        choices
    }
}
