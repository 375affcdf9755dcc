//! Works out how a target's parts are compiled, and what has changed about that.

use super::assembler;
use crate::cache::Key;
use crate::device::codegen::{CompileOptions, Machine, Method, Workshop};
use crate::device::environment::Environment;
use crate::device::fingerprint;
use crate::device::target_link::TargetLink;
use anyhow::Result;
use std::ffi::OsStr;

pub fn of(environment: &Environment, link: &TargetLink) -> Result<Method> {
    let settings = &link.settings;
    let options = CompileOptions {
        optimization: settings.optimization.clone(),
        keeps_lines: settings.debug,
        llvm: settings.llvm_options.clone(),
        ptxas: settings.ptxas_arguments.clone(),
        files: Vec::new(),
    };
    with_tools_of(&link.workshop(environment, link.stem.clone()), link.machine.clone(), options)
}

/// Adds the hashes of the workshop's tools, and of the files that the options name.
pub fn with_tools_of(workshop: &Workshop, machine: Machine, mut options: CompileOptions) -> Result<Method> {
    let session = workshop.session;
    let arguments = options.llvm.iter().map(OsStr::new).chain(options.ptxas.iter().map(OsStr::new));
    options.files = fingerprint::of_named_files(session, arguments)?;
    let own_code = fingerprint::of_own_code(session, workshop.llvm)?;
    let tools = workshop.tools.map(|tools| fingerprint::of_programs(session, tools.programs())).transpose()?;
    let method = Method { own_code, tools, assembler: None, machine, options };
    let assembler = workshop.ptxas.map(|ptxas| assembler::key(workshop, ptxas, &method));
    Ok(Method { assembler: assembler.transpose()?, ..method })
}

pub fn changes(old: &Method, new: &Method) -> Vec<&'static str> {
    let changes = [
        (new.own_code.offlink != old.own_code.offlink, "offlink changed"),
        (new.own_code.llvm != old.own_code.llvm, "libLLVM changed"),
        (new.tools != old.tools, "the compiler's tools changed"),
        (new.assembler != old.assembler, "ptxas changed"),
        (new.machine != old.machine, "the target's features changed"),
        (Key::of(&new.options) != Key::of(&old.options), "the options changed"),
    ];
    changes.into_iter().filter(|change| change.0).map(|change| change.1).collect()
}
