//! `--explain`: why each part was compiled, judged by a record of the last link of the same output.

use super::job::{Finished, PartJob};
use super::method;
use crate::cache::{EntryKind, Key};
use crate::device::abi::{Name, name_fields};
use crate::device::codegen::Method;
use crate::device::environment::Environment;
use crate::device::program::Digest;
use crate::report::diagnostics::{self, some_of};
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

#[derive(Serialize, Deserialize)]
struct Record {
    target: String,
    method: Method,
    key: Key,
    neighbours: Key,
    /// The part's kernels and the functions that it compiles for other parts, without the changing fields of names.
    kernels: Vec<Name>,
    /// The origin and the digest of each input.
    inputs: Vec<(String, Digest)>,
    runtime: Option<Digest>,
}

/// Records this link in any case, so that the next can be explained.
pub fn explain(environment: &Environment, jobs: &[PartJob], finished: &[Finished]) -> Result<()> {
    let (options, cache) = (environment.session.options, environment.session.cache()?);
    let output = Key::of(&std::path::absolute(&environment.host.output).ok().map(PathBuf::into_os_string));
    let records: Vec<_> = jobs.iter().zip(finished).map(|(job, finished)| Record::of(job, finished)).collect();
    if options.explain && !options.dry_run {
        let earlier: Vec<Record> = cache.get(EntryKind::History, output).unwrap_or_default();
        for ((job, record), _) in jobs.iter().zip(&records).zip(finished).filter(|(_, part)| !part.is_reused) {
            let reason = match () {
                () if !cache.is_on() => "the cache is off".into(),
                () if options.save_temps => "--save-temps needs its intermediate files".into(),
                () if job.watches_llvm() => "an LLVM option prints while it compiles".into(),
                () if earlier.is_empty() => "no earlier link of this output is on record".into(),
                () => record.changes_since(&earlier),
            };
            diagnostics::print(format_args!("offlink: compiled {}: {reason}", job.description));
        }
        let reused = finished.iter().filter(|part| part.is_reused).count();
        diagnostics::print(format_args!("offlink: {reused} of {} parts came from the cache", jobs.len()));
    }
    cache.put(EntryKind::History, output, &records);
    Ok(())
}

impl Record {
    fn of(job: &PartJob, finished: &Finished) -> Record {
        let program = &job.link.program;
        let units = || job.part().units.iter().map(|&unit| &program.units[unit]);
        let inputs = units().filter(|unit| !unit.is_runtime());
        Record {
            target: job.link.id.to_string(),
            method: job.method.clone(),
            key: finished.key,
            neighbours: finished.neighbours,
            kernels: job
                .part()
                .kernels
                .iter()
                .chain(&job.part().calls.entries)
                .map(|&kernel| name_fields::stable(&program.symbol(kernel).name))
                .collect(),
            inputs: inputs.map(|unit| (unit.input.origin.clone(), unit.summary.digest)).collect(),
            runtime: units().find(|unit| unit.is_runtime()).map(|unit| unit.summary.digest),
        }
    }

    fn changes_since(&self, earlier: &[Record]) -> String {
        let of_target = || earlier.iter().filter(|old| old.target == self.target);
        if of_target().next().is_none() {
            return "the target is new".into();
        }
        if of_target().any(|old| old.key == self.key) {
            return "nothing changed, but it is no longer in the cache".into();
        }
        let Some(old) = of_target().filter(|old| self.likeness(old).0 > 0).max_by_key(|old| self.likeness(old)) else {
            return if self.kernels.is_empty() { "it is new" } else { "its code is new" }.into();
        };
        let mut changes: Vec<String> = method::changes(&old.method, &self.method).into_iter().map(Into::into).collect();
        let has = |record: &Record, origin: &str| record.inputs.iter().any(|input| input.0 == origin);
        let differing = || self.inputs.iter().filter(|input| !old.inputs.contains(input)).map(|input| &input.0);
        let dropped = old.inputs.iter().map(|input| &input.0).filter(|origin| !has(self, origin));
        let lists = [
            ("", some_of(differing().filter(|origin| has(old, origin))), " changed"),
            ("it now takes code from ", some_of(differing().filter(|origin| !has(old, origin))), ""),
            ("it no longer takes code from ", some_of(dropped), ""),
        ];
        let lists = lists.into_iter().filter(|(_, origins, _)| !origins.is_empty());
        changes.extend(lists.map(|(before, origins, after)| format!("{before}{origins}{after}")));
        changes.extend((self.runtime != old.runtime).then(|| "the device runtime changed".into()));
        changes.extend((self.kernels != old.kernels).then(|| "it holds other kernels or functions than before".into()));
        changes.extend(
            (self.neighbours != old.neighbours)
                .then(|| "a function that it calls in another part now uses other registers, stack or memory".into()),
        );
        if changes.is_empty() {
            return "other code changed how its variables or functions are shared".into();
        }
        changes.join("; ")
    }

    /// How many kernels they have in common, and then how many inputs.
    fn likeness(&self, old: &Record) -> (usize, usize) {
        let kernels = self.kernels.iter().filter(|kernel| old.kernels.contains(kernel)).count();
        let inputs = self.inputs.iter().filter(|input| old.inputs.iter().any(|other| other.0 == input.0)).count();
        (kernels + usize::from(self.kernels.is_empty() && old.kernels.is_empty()), inputs)
    }
}
