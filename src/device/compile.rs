//! Compiles one part to an object.

use super::messages::{self, Listener};
use super::plan::Part;
use super::summary::KERNEL_PREFIX;
use super::{Link, import, optimize, prune};
use crate::cli::Partition;
use crate::ffi::llvm::{Context, Llvm, TargetMachine};
use crate::session::{Session, cleanup, diagnostics, timing};
use anyhow::Result;
use std::path::PathBuf;

pub fn compile(session: &Session, llvm: &Llvm, link: &Link, index: usize) -> Result<PathBuf> {
    let part = &link.parts[index];
    let description = describe(link, index);
    if session.options.verbose || session.options.dry_run {
        diagnostics::print(format_args!(" # {description}"));
    }
    let stem = format!("{}.part{index}", link.stem);
    timing::part(&description, || {
        cleanup::doing(format!("compiling {description}"), || {
            let code = if session.options.dry_run { Vec::new() } else { generate(session, llvm, link, part, &stem)? };
            link.target.assemble(session, &stem, &code)
        })
    })
}

fn generate(session: &Session, llvm: &Llvm, link: &Link, part: &Part, stem: &str) -> Result<Vec<u8>> {
    let context = Context::new(llvm);
    context.discard_value_names();
    let listener = Listener::start(session, &context, &link.settings.optimization)?;
    let level = link.settings.optimization.code_level();
    let machine = TargetMachine::new(llvm, &link.id.triple, &link.id.processor, &link.target.features(), level)?;

    let mut module = timing::step("import", || {
        let mut module = import::import(&context, &link.graph, part)?;
        // The unsplit link stays the stock wrapper's, as the reference for all that we do differently.
        if session.options.partition != Partition::None {
            prune::prune(&mut module);
        }
        module.verify().map(|()| module)
    })?;
    session.save(&format!("{stem}.bc"), || module.to_bitcode())?;

    timing::step("optimize", || optimize::run(&machine, &mut module, &link.settings.optimization))?;
    session.save(&format!("{stem}.opt.bc"), || module.to_bitcode())?;

    let code = timing::step("generate code", || link.target.emit(&machine, module))?;
    messages::report(session, &link.id, &link.settings, listener.finish()?)?;
    Ok(code)
}

fn describe(link: &Link, index: usize) -> String {
    let (part, graph) = (&link.parts[index], &link.graph);
    let first = part.kernels.first().or(part.members.first().map(|member| &member.node));
    let origin = first.map(|&node| format!(" from {}", graph.origin(node))).unwrap_or_default();
    let kernels = diagnostics::some_of(part.kernels.iter().map(|&kernel| kernel_name(&graph.symbol(kernel).name)));
    format!("{} part {index}{origin} ({})", link.id, if kernels.is_empty() { "no kernels" } else { &kernels })
}

/// Turns `__omp_offloading_<device>_<inode>_<function>_l<line>` into what the user wrote.
fn kernel_name(symbol: &[u8]) -> String {
    let in_source = || {
        let place = str::from_utf8(symbol).ok()?.strip_prefix(KERNEL_PREFIX)?.splitn(3, '_').nth(2)?;
        let (function, line) = place.rsplit_once("_l")?;
        Some(format!("{} line {line}", diagnostics::demangle_briefly(function.as_bytes())))
    };
    in_source().unwrap_or_else(|| diagnostics::demangle_briefly(symbol))
}
