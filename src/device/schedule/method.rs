//! Works out how a target's parts are compiled, and what has changed about that.

use super::assembler;
use crate::cache::Key;
use crate::device::codegen::{CompileOptions, Method};
use crate::device::environment::Environment;
use crate::device::fingerprint;
use crate::device::target_link::TargetLink;
use anyhow::Result;
use std::ffi::OsStr;

pub fn of(environment: &Environment, link: &TargetLink) -> Result<Method> {
    let (cache, settings) = (environment.session.cache()?, &link.settings);
    let arguments = settings.llvm_options.iter().map(OsStr::new).chain(settings.ptxas_arguments.iter().map(OsStr::new));
    let options = CompileOptions {
        optimization: settings.optimization.clone(),
        keeps_lines: settings.debug,
        llvm: settings.llvm_options.clone(),
        ptxas: settings.ptxas_arguments.clone(),
        files: fingerprint::of_named_files(cache, arguments)?,
    };
    let own_code = fingerprint::of_own_code(environment)?;
    let tools = link.tools.as_ref().map(|tools| fingerprint::of_programs(cache, tools.programs())).transpose()?;
    let method = Method { own_code, tools, assembler: None, machine: link.machine.clone(), options };
    let assembler = link.ptxas.as_deref().map(|ptxas| assembler::key(environment, ptxas, &method, &link.stem));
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
