//! The device link: from each target's inputs to its image.

mod compile;
mod draft;
mod extract;
mod graph;
mod import;
mod libraries;
mod llvm_options;
mod messages;
mod neutral;
mod optimize;
mod plan;
mod prune;
mod recipe;
mod resources;
mod reuse;
pub mod runtime;
mod settings;
mod summary;
mod target;
mod undefined;

use crate::cli::Line;
use crate::ffi::llvm::{Llvm, TargetMachine};
use crate::image::kernel_name;
use crate::input::in_order;
use crate::report::{diagnostics, timing};
use crate::select::{Group, TargetId};
use crate::session::{Session, ToolFailure};
use crate::toolchain::{HostLinker, Toolchain};
use anyhow::{Context, Result, anyhow};
use graph::Graph;
use libraries::Libraries;
use plan::Part;
use rayon::prelude::*;
use reuse::Finished;
use settings::Settings;
use target::Target;

pub struct LinkedImage {
    pub target: TargetId,
    pub bytes: Vec<u8>,
}

/// What the steps of a device link draw on.
pub struct Environment<'a> {
    pub session: &'a Session<'a>,
    pub toolchain: &'a Toolchain,
    pub line: &'a Line<'a>,
    pub host_linker: &'a HostLinker,
    /// Linker arguments for the OpenMP libraries that the line lacks.
    pub host_runtime: &'a [std::ffi::OsString],
}

/// The link for one target, planned.
struct Link {
    id: TargetId,
    /// Starts the names of its intermediate files.
    stem: String,
    settings: Settings,
    target: Box<dyn Target>,
    graph: Graph,
    parts: Vec<Part>,
}

pub fn link(environment: &Environment, groups: &[Group]) -> Result<Vec<LinkedImage>> {
    if !environment.session.options.overriding_images.is_empty() {
        let finished = |group: &Group| LinkedImage { target: group.target.clone(), bytes: group.inputs[0].code.into() };
        return Ok(groups.iter().map(finished).collect());
    }
    let for_target = |id: &TargetId| format!("linking for {id}");
    let plan = |group: &Group| Link::plan(environment, group).with_context(|| for_target(&group.target));
    let links = timing::phase("plan parts", || in_order(groups.par_iter().map(plan).collect()))?;
    Settings::warn_of_absent_targets(environment.session.options, links.iter().map(|link| &link.id));
    for Link { id, settings, graph, .. } in &links {
        let ready_made = graph.units.iter().filter(|unit| unit.summary.is_ready_made);
        settings.warn_of_ready_made(id, ready_made.map(|unit| &*unit.input.origin));
        optimize::explain(environment, id, settings)?;
    }
    let parts = timing::phase("compile parts", || reuse::finish_parts(environment, &links))?;
    // In turn, so that the messages keep their order.
    links.iter().zip(&parts).try_for_each(|(link, parts)| link.report(environment.session, parts))?;
    let finish =
        |(link, parts): (&Link, &Vec<_>)| link.finish(environment.session, parts).with_context(|| for_target(&link.id));
    let images = timing::phase("link images", || in_order(links.par_iter().zip(&parts).map(finish).collect()))?;
    for (link, image) in links.iter().zip(&images) {
        resources::check(environment.session, &link.id, &link.settings, &image.bytes)
            .with_context(|| for_target(&link.id))?;
    }
    Ok(images)
}

impl Link {
    fn plan(environment: &Environment, group: &Group) -> Result<Link> {
        let (session, id) = (environment.session, &group.target);
        let mut settings = Settings::new(session.options, id);
        let libraries = Libraries { environment, target: id, settings: &settings };
        let (units, for_nvlink) = libraries.complete(group.inputs.clone())?;
        settings.linker_arguments.extend(for_nvlink.into_iter().map(Into::into));
        let graph = Graph::new(units)?;
        let target = target::for_id(environment, id, &settings, &graph)?;
        let parts = plan::plan(&graph, session.options.partition);

        let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-+.".contains(c);
        let stem = format!("{}.{}", id.triple, id.arch()).replace(|c| !is_plain(c), "_");
        ["part", "input"].iter().try_for_each(|kind| session.remove_saved(&format!("{stem}.{kind}")))?;
        Ok(Link { id: id.clone(), stem, settings, target, graph, parts })
    }

    fn machine(&self, llvm: &Llvm) -> Result<TargetMachine> {
        let level = self.settings.optimization.code_level();
        TargetMachine::new(llvm, &self.id.triple, &self.id.processor, &self.target.features(), level)
    }

    fn describe(&self, index: usize) -> String {
        let (part, graph) = (&self.parts[index], &self.graph);
        let origin = part.kernels.first().map(|&node| format!(" from {}", graph.origin(node))).unwrap_or_default();
        let kernels = diagnostics::some_of(part.kernels.iter().map(|&kernel| kernel_name(&graph.symbol(kernel).name)));
        format!("{} part {index}{origin} ({})", self.id, if kernels.is_empty() { "no kernels" } else { &kernels })
    }

    /// Shows what LLVM and the assembler said, now or when the parts were cached.
    fn report(&self, session: &Session, parts: &[Finished]) -> Result<()> {
        let messages = parts.iter().flat_map(|part| part.messages.iter().cloned()).collect();
        messages::report(session, &self.id, &self.settings, messages)?;
        parts.iter().for_each(|part| diagnostics::relay(part.tool_messages.clone()));
        Ok(())
    }

    fn finish(&self, session: &Session, parts: &[Finished]) -> Result<LinkedImage> {
        let mut objects: Vec<_> = parts.iter().map(|part| part.path.clone()).collect();
        let ready_made = self.graph.units.iter().filter(|unit| unit.summary.is_ready_made);
        let mut origins = Vec::from_iter(
            objects.iter().enumerate().map(|(index, path)| (path.display().to_string(), self.describe(index))),
        );
        for (index, unit) in ready_made.enumerate() {
            let path = session
                .write(&format!("{}.input{index}.{}", self.stem, self.target.object_extension()), unit.input.code)?;
            origins.push((path.display().to_string(), unit.input.origin.clone()));
            objects.push(path);
        }
        // The linker speaks of our copies, which the user has never seen.
        let in_users_terms =
            |text: &str| origins.iter().fold(text.to_owned(), |text, (path, origin)| text.replace(path, origin));

        let image = session.file(&format!("{}.img", self.stem))?;
        let linker = self.target.link(&objects, &image, parts.iter().any(|part| part.is_for_debugger));
        let messages = session.run_tool(linker).map_err(|error| {
            let Some(failure) = error.downcast_ref::<ToolFailure>() else { return error };
            anyhow!(
                undefined::explain(&self.graph, &failure.messages)
                    .unwrap_or_else(|| in_users_terms(&failure.to_string()))
            )
        })?;
        diagnostics::relay(in_users_terms(&messages));
        let bytes = session.read(&image)?;
        Ok(LinkedImage { target: self.id.clone(), bytes })
    }
}
