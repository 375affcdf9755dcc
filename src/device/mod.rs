//! The device link: from each target's inputs to its image.

mod compile;
mod extract;
mod graph;
mod import;
mod libraries;
mod llvm_options;
mod messages;
mod optimize;
mod plan;
mod prune;
mod resources;
pub mod runtime;
mod settings;
mod summary;
mod target;
mod undefined;

use crate::host::HostLinker;
use crate::input::{Line, in_order};
use crate::select::{Group, TargetId};
use crate::session::{Session, ToolFailure, diagnostics, timing};
use crate::toolchain::Toolchain;
use anyhow::{Context, Result, anyhow};
use graph::Graph;
use libraries::Libraries;
use plan::Part;
use rayon::prelude::*;
use settings::Settings;
use std::cmp::Reverse;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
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
    let for_target = |id: &TargetId| format!("linking for {id}");
    let plan = |group: &Group| Link::plan(environment, group).with_context(|| for_target(&group.target));
    let links = timing::phase("plan parts", || in_order(groups.par_iter().map(plan).collect()))?;
    llvm_options::apply(environment, links.iter().map(|link| &link.settings))?;
    let objects = timing::phase("compile parts", || compile_all(environment, &links))?;
    let finish =
        |(link, objects): (&Link, _)| link.finish(environment.session, objects).with_context(|| for_target(&link.id));
    timing::phase("link images", || in_order(links.par_iter().zip(objects).map(finish).collect()))
}

/// Compiles the parts of all targets, the largest first so that none is left running alone at the end.
fn compile_all(environment: &Environment, links: &[Link]) -> Result<Vec<Vec<PathBuf>>> {
    let results: Vec<Vec<OnceLock<_>>> =
        links.iter().map(|link| link.parts.iter().map(|_| OnceLock::new()).collect()).collect();
    let mut queue: Vec<_> = links
        .iter()
        .zip(&results)
        .flat_map(|(link, slots)| slots.iter().enumerate().map(move |(index, slot)| (link, index, slot)))
        .collect();
    queue.sort_by_key(|(link, index, _)| Reverse(link.parts[*index].cost));
    let has_failed = AtomicBool::new(false);
    queue.into_iter().take_while(|_| !has_failed.load(Ordering::Relaxed)).par_bridge().for_each(
        |(link, index, slot)| {
            let result =
                slot.get_or_init(|| compile::compile(environment.session, environment.toolchain.llvm, link, index));
            has_failed.fetch_or(result.is_err(), Ordering::Relaxed);
        },
    );
    results.into_iter().map(|slots| slots.into_iter().filter_map(OnceLock::into_inner).collect()).collect()
}

impl Link {
    fn plan(environment: &Environment, group: &Group) -> Result<Link> {
        let (session, id) = (environment.session, &group.target);
        let settings = Settings::new(session.options, id);
        let libraries = Libraries { environment, target: id, settings: &settings };
        let graph = Graph::new(libraries.complete(group.inputs.clone())?)?;
        let target = target::for_id(environment, id, &settings, &graph)?;
        let parts = plan::plan(&graph, session.options.partition);

        let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-+.".contains(c);
        let stem = format!("{}.{}", id.triple, id.arch()).replace(|c| !is_plain(c), "_");
        ["part", "input"].iter().try_for_each(|kind| session.remove_saved(&format!("{stem}.{kind}")))?;
        Ok(Link { id: id.clone(), stem, settings, target, graph, parts })
    }

    fn finish(&self, session: &Session, mut objects: Vec<PathBuf>) -> Result<LinkedImage> {
        let ready_made = self.graph.units.iter().filter(|unit| unit.summary.is_ready_made);
        let mut origins = Vec::new();
        for (index, unit) in ready_made.enumerate() {
            let path = session
                .write(&format!("{}.input{index}.{}", self.stem, self.target.object_extension()), unit.input.code)?;
            origins.push((path.display().to_string(), &unit.input.origin));
            objects.push(path);
        }
        // The linker speaks of our copies, which the user has never seen.
        let in_users_terms =
            |text: &str| origins.iter().fold(text.to_owned(), |text, (path, origin)| text.replace(path, origin));

        let image = session.file(&format!("{}.img", self.stem))?;
        let messages = session.run_tool(self.target.link(&objects, &image)).map_err(|error| {
            let Some(failure) = error.downcast_ref::<ToolFailure>() else { return error };
            anyhow!(
                undefined::explain(&self.graph, &failure.messages)
                    .unwrap_or_else(|| in_users_terms(&failure.to_string()))
            )
        })?;
        diagnostics::relay(in_users_terms(&messages));
        let bytes = if session.options.dry_run { Ok(Vec::new()) } else { std::fs::read(&image) };
        let bytes = bytes.with_context(|| format!("cannot read {}", image.display()))?;
        resources::check(session, &self.id, &self.settings, &bytes)?;
        Ok(LinkedImage { target: self.id.clone(), bytes })
    }
}
