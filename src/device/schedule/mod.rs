//! Gets each part's object at the least cost: from the cache, from another link that is compiling it, or by compiling.
//!
//! A part's key is the hash of its request, which holds its draft. Making a draft takes time, so a shortcut
//! leads from the hash of a recipe to the key.

mod assembler;
mod explain;
mod job;
mod llvm_options;
mod method;
mod neighbours;
mod queue;
mod ties;

pub use job::Finished;
pub use llvm_options::RefusedOptions;

use super::environment::Environment;
use super::plan::PartId;
use super::target_link::TargetLink;
use crate::input::in_order;
use crate::report::progress::Progress;
use crate::report::tally::Tally;
use crate::select::Vendor;
use anyhow::{Context, Result};
use job::Job;
use queue::QueuedTask;
use rayon::prelude::*;
use std::collections::BTreeSet;
use std::sync::OnceLock;

/// The parts of each link.
pub fn finish_parts(environment: &Environment, links: &[TargetLink]) -> Result<Vec<Vec<Finished>>> {
    links.iter().filter(|_| environment.session.options.explain).for_each(ties::explain);
    let methods: Vec<_> = links.iter().map(|link| method::of(environment, link)).collect::<Result<_>>()?;
    let places = links.iter().zip(&methods);
    let places: Vec<_> = places.flat_map(|place| place.0.plan.parts.indices().map(move |id| (place, id))).collect();
    let new_job = |((link, method), id)| Job::new(environment, link, id, method);
    let jobs = in_order(places.into_par_iter().with_max_len(1).map(new_job).collect())?;

    let finished = run(environment, &jobs)?;
    let kernels = |is_reused| {
        let alike = jobs.iter().zip(&finished).filter(|(_, finished)| finished.is_reused == is_reused);
        alike.map(|(job, _)| job.part().kernels.len()).sum()
    };
    let for_nvidia = links.iter().filter(|link| link.id.vendor() == Some(Vendor::Nvidia));
    let cubins = for_nvidia.flat_map(|link| link.program.ready_made_units()).count();
    Tally { compiled_kernels: kernels(false), reused_kernels: kernels(true), cubins, ..Tally::default() }.add();
    explain::explain(environment, &jobs, &finished)?;
    let mut finished = finished.into_iter();
    Ok(links.iter().map(|link| finished.by_ref().take(link.plan.parts.len()).collect()).collect())
}

/// A target's jobs are in a row, in the order of its parts.
fn run(environment: &Environment, jobs: &[Job]) -> Result<Vec<Finished>> {
    let results: Vec<OnceLock<Finished>> = jobs.iter().map(|_| OnceLock::new()).collect();
    let (cache, progress) = (environment.session.cache()?, Progress::start(jobs.len()));
    // LLVM holds one set of options at a time.
    for options in BTreeSet::from_iter(jobs.iter().map(|job| &job.method.options.llvm)) {
        llvm_options::apply(environment, options)?;
        let turn: Vec<_> = jobs.iter().zip(&results).filter(|(job, _)| job.method.options.llvm == *options).collect();
        let place = |at: usize, part: PartId| at - turn[at].0.id.index() + part.index();
        let task = |(at, (job, _)): (usize, &(&Job, _))| {
            let after = neighbours::parts_before(&job.link.plan, job.part()).into_iter().map(|part| place(at, part));
            QueuedTask { cost: job.part().cost, after: after.collect() }
        };
        let neighbours = |at: usize| {
            let entries_of = |part| turn[place(at, part)].1.get().map_or(&[][..], |finished| &finished.entries);
            neighbours::of(&turn[at].0.link.plan, turn[at].0.part(), entries_of)
        };
        let announce = |at: usize| {
            if turn[at].0.may_be_reused() {
                cache.prefetch(&[turn[at].0.key(&neighbours(at))]);
            }
        };
        // What another link is compiling is put off until nothing else is left.
        let work = |at: usize, waits: bool| {
            let (job, result) = turn[at];
            progress.part_started(&job.link.id);
            let Some(finished) = job.run(&neighbours(at), waits)? else { return Ok(false) };
            progress.part_done(&job.link.id);
            Ok(result.set(finished).is_ok())
        };
        queue::run(&Vec::from_iter(turn.iter().enumerate().map(task)), announce, work)?;
    }
    results
        .into_iter()
        .map(|result| result.into_inner().context("parts wait for each other: link with --partition=none"))
        .collect()
}
