//! Gets each part's object at the least cost: from the cache, from another link that is compiling it, or by compiling.
//!
//! A part's key is the hash of its request, which holds its draft. Making a draft takes time, so a *shortcut*
//! leads from the hash of a recipe to the hash of its draft.

mod assembler;
mod batch;
mod cluster;
mod estimate;
mod explain;
mod job;
mod llvm_options;
mod method;
mod neighbours;
mod queue;
mod ties;

pub use cluster::run_worker;
pub use job::Finished;
pub use llvm_options::RefusedOptions;

use super::environment::Environment;
use super::target_link::TargetLink;
use crate::report::diagnostics::OWN_FAULT;
use crate::report::progress::Progress;
use crate::report::tally::Tally;
use crate::select::Vendor;
use crate::session::in_order;
use anyhow::{Context, Result};
use batch::Batch;
use cluster::Cluster;
use job::{PartJob, Venue};
use queue::{Capacity, Queue};
use rayon::prelude::*;
use std::collections::BTreeSet;
use std::sync::OnceLock;

/// Returns the finished parts of each of `links`.
pub fn finish_parts(environment: &Environment, links: &[TargetLink]) -> Result<Vec<Vec<Finished>>> {
    links.iter().filter(|_| environment.session.options.explain).for_each(ties::explain);
    let methods: Vec<_> = links.iter().map(|link| method::of(environment, link)).collect::<Result<_>>()?;
    let places = links.iter().zip(&methods);
    let places: Vec<_> = places.flat_map(|place| place.0.plan.parts.indices().map(move |id| (place, id))).collect();
    let new_job = |((link, method), id)| PartJob::new(environment, link, id, method);
    // All recipes first, so that the team cache is asked for their shortcuts while the first drafts are made.
    let jobs = in_order(places.into_par_iter().with_max_len(1).map(new_job).collect())?;
    let jobs = in_order(jobs.into_par_iter().with_max_len(1).map(PartJob::with_key).collect())?;

    let finished = run(environment, &jobs, Cluster::new(environment, links, &methods))?;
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

/// Each target's jobs must be adjacent in `jobs`, in the order of its parts.
fn run(environment: &Environment, jobs: &[PartJob], cluster: Option<Cluster>) -> Result<Vec<Finished>> {
    let results: Vec<OnceLock<Finished>> = jobs.iter().map(|_| OnceLock::new()).collect();
    let (session, progress) = (environment.session, Progress::start(jobs.len()));
    let here = Capacity::here(session.memory_for_parts());
    // LLVM holds one set of options at a time.
    for options in BTreeSet::from_iter(jobs.iter().map(|job| &job.method.options.llvm)) {
        llvm_options::apply(environment, options)?;
        let alike = jobs.iter().zip(&results).filter(|(job, _)| job.method.options.llvm == *options);
        let batch = Batch::new(alike.collect(), session.cache()?, &progress);
        let tasks = batch.tasks();
        let queue = Queue::new(&tasks, &batch);
        // A thread that waits for the jobserver must not keep a part from the cluster meanwhile.
        let slot = || cluster.is_some().then(|| session.job_slot());
        let serve = || queue.serve(&here, || true, slot, |at, waits| batch.work(at, waits, Venue::Here));
        let work_here = || _ = rayon::broadcast(|_| serve());
        match &cluster {
            Some(cluster) => cluster.assist(&batch, &queue, work_here),
            None => work_here(),
        }
        queue.outcome()?;
    }
    results
        .into_iter()
        .map(|result| result.into_inner().with_context(|| format!("parts wait for each other. {OWN_FAULT}")))
        .collect()
}
