//! From a target's compiled parts to its image, and what the user is told about them.

mod advice;
mod descriptors;
mod linker;
mod messages;
mod record;
mod references;
pub mod resources;
mod solo_teams;
mod undefined;
pub mod warnings;

pub use linker::find as find_linker;

use super::environment::Environment;
use super::schedule::Finished;
use super::target_link::TargetLink;
use crate::report::diagnostics;
use crate::session::ToolFailure;
use anyhow::{Result, anyhow};
use linker::ImageFiles;
use std::path::Path;

/// Shows what LLVM and the assembler said, now or when the parts were cached.
pub fn report(environment: &Environment, link: &TargetLink, parts: &[Finished]) -> Result<()> {
    let messages = parts.iter().flat_map(|part| part.messages.iter().cloned()).collect();
    messages::report(environment, &link.id, &link.settings, messages)?;
    parts.iter().for_each(|part| diagnostics::pass_on(part.tool_messages.clone()));
    Ok(())
}

pub fn link_image(environment: &Environment, link: &TargetLink, linker: &Path, parts: &[Finished]) -> Result<Vec<u8>> {
    let session = environment.session;
    let mut origins = Vec::from_iter(parts.iter().map(|part| (part.path.display().to_string(), &part.description)));
    // An AMD image's code must end with padding. Parts of functions compiled apart lack it, so they go first.
    let mut ordered: Vec<_> = parts.iter().zip(&link.plan.parts).collect();
    ordered.sort_by_key(|(_, part)| part.calls.entries.is_empty());
    let mut objects: Vec<_> = ordered.into_iter().map(|(part, _)| part.path.clone()).collect();
    for (index, unit) in link.program.ready_made_units().enumerate() {
        let name = format!("{}.input{index}.{}", link.stem, link.machine.back_end.object_extension());
        let path = session.write(&name, unit.input.code)?;
        origins.push((path.display().to_string(), &unit.input.origin));
        objects.push(path);
    }
    // The linker's messages name our temporary files, which the user has never seen.
    let with_origins =
        |text: &str| origins.iter().fold(text.to_owned(), |text, (path, origin)| text.replace(path, origin));

    let image = &session.file(&format!("{}.img", link.stem))?;
    let files = ImageFiles { objects: &objects, image, is_for_debugger: parts.iter().any(|part| part.is_for_debugger) };
    let messages = session.run_tool(linker::command(environment, link, linker, files)).map_err(|error| {
        let Some(failure) = error.downcast_ref::<ToolFailure>() else { return error };
        let explained = undefined::explain(environment, link, &failure.messages);
        anyhow!(explained.unwrap_or_else(|| with_origins(&failure.to_string())))
    })?;
    diagnostics::pass_on(with_origins(&messages));
    let mut bytes = session.read(image)?;
    // Needs are recorded only for AMD kernels that may reach functions compiled apart.
    if parts.iter().any(|part| !part.kernel_needs.is_empty()) {
        descriptors::check(&bytes, parts, &link.machine.processor)?;
        warnings::of_oversized_kernels(&bytes)?;
    }
    if !session.options.dry_run && solo_teams::impose(link, &mut bytes) {
        session.save(&format!("{}.img", link.stem), || bytes.clone())?;
    }
    warnings::of_missing_kernels(environment, link, &bytes);
    Ok(bytes)
}
