//! How to compile and link for one target, from the flags that apply to it.

mod forwarded;
mod optimization;

pub use optimization::Optimization;

use crate::cli::Options;
use crate::cli::controls::{self, Code, Controls, Reports};
use crate::device::abi::Name;
use crate::report::diagnostics;
use crate::select::TargetId;
use forwarded::Forwarded;
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::PathBuf;

#[derive(Default)]
pub struct Settings {
    pub optimization: Optimization,
    pub reports: Reports,
    pub debug: bool,
    /// Whether the image exports no function but its kernels.
    pub hides_functions: bool,
    /// For the target machine, beside those that the target's name and its code call for.
    pub features: Vec<String>,
    pub cuda_path: Option<PathBuf>,
    pub ptxas: Option<PathBuf>,
    pub ptxas_arguments: Vec<OsString>,
    /// The user's options, after those that the controls stand for.
    pub llvm_options: Vec<String>,
    /// The files, `-l` and `-L` for a GPU's linker. We read them ourselves, since they may hold bitcode.
    pub linker_inputs: Vec<OsString>,
    pub linker_arguments: Vec<OsString>,
    /// The symbols that the device linker's `-u` options name.
    pub kept_symbols: Vec<Name>,
    /// The user's controls that act only on code that is still to be compiled.
    compiler_controls: BTreeSet<&'static str>,
}

impl Settings {
    pub fn new(options: &Options, target: &TargetId) -> Settings {
        let choices = options.choices_for(&names_of(target).each_ref().map(String::as_str));
        let (drivers, users): (Vec<_>, Vec<_>) = choices.into_iter().partition(|choice| choice.is_drivers);
        let Forwarded {
            mut controls,
            cuda_path,
            ptxas,
            linker_inputs,
            linker_arguments,
            kept_symbols,
            features,
            unsupported,
        } = Forwarded::read(options, target, &drivers);
        unsupported.iter().for_each(diagnostics::unsupported);
        let mut compiler_controls = BTreeSet::new();
        for choice in users {
            choice.apply(&mut controls);
            let mut alone = Controls::default();
            choice.apply(&mut alone);
            let tunes_tools = !(alone.ptxas_arguments.is_empty() && alone.llvm_options.is_empty());
            if tunes_tools || alone.code != Code::default() {
                compiler_controls.insert(choice.name);
            }
        }

        let Controls { code, reports, debug, hides_functions, ptxas_arguments, llvm_options } = controls;
        let optimization = Optimization::new(code, target);
        Settings {
            llvm_options: [optimization.llvm_options(), llvm_options].concat(),
            cuda_path: options.cuda_path.clone().or(cuda_path),
            optimization,
            reports,
            debug,
            hides_functions,
            features,
            ptxas_arguments,
            ptxas,
            linker_inputs,
            linker_arguments,
            kept_symbols,
            compiler_controls,
        }
    }

    /// Describes the first option for the target's tools that offlink would ignore.
    pub fn unsupported_option(options: &Options, target: &TargetId) -> Option<String> {
        Forwarded::read(options, target, &[]).unsupported.into_iter().next()
    }

    /// Whether LLVM is told to inline every function that does not forbid it, as hipcc tells it.
    pub fn forbids_calls(&self) -> bool {
        self.llvm_options.iter().rev().find_map(|option| controls::switch(option, "amdgpu-function-calls"))
            == Some(false)
    }

    pub fn warn_of_absent_targets<'t>(options: &Options, targets: impl Iterator<Item = &'t TargetId> + Clone) {
        for choice in options.choices.iter().filter(|choice| !choice.is_drivers) {
            let Some(wanted) = &choice.target else { continue };
            if !targets.clone().any(|target| names_of(target).contains(wanted)) {
                let (name, all) = (choice.name, diagnostics::some_of(targets.clone()));
                diagnostics::warning(format_args!("{name} is meant for {wanted}, but this link is for {all}"));
            }
        }
    }

    pub fn warn_of_idle_controls(&self, target: &TargetId) {
        self.optimization.idle_controls().iter().for_each(|why| diagnostics::warning(format_args!("{target}: {why}")));
    }

    /// `origins` name the inputs whose code was finished when they were compiled.
    pub fn warn_of_ready_made<'o>(&self, target: &TargetId, origins: impl Iterator<Item = &'o str>) {
        let (controls, origins) = (diagnostics::some_of(&self.compiler_controls), diagnostics::some_of(origins));
        if !controls.is_empty() && !origins.is_empty() {
            diagnostics::warning(format_args!(
                "{target}: {controls} cannot apply to the ready-made code in {origins}: compile it with -foffload-lto"
            ));
        }
    }
}

/// What `--target-option` may call a target: `gfx90a:xnack+`, `gfx90a`, `amdgcn-amd-amdhsa` or `amdgcn`.
fn names_of(target: &TargetId) -> [String; 4] {
    let architecture = target.triple.split('-').next().unwrap_or_default();
    [target.arch(), target.processor.clone(), target.triple.clone(), architecture.into()]
}
