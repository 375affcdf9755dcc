//! `offlink inspect --diff`: which kernels need more or less than before.

use super::find;
use crate::image::{self, Kernel};
use crate::report::{diagnostics, print, print_json};
use anyhow::{Result, ensure};
use serde::Serialize;
use serde_json::json;
use std::collections::BTreeMap;
use std::path::Path;

type Figure = fn(&Kernel) -> Option<u64>;

const FIGURES: [(&str, Figure); 6] = [
    ("registers", |kernel| kernel.registers),
    ("scalar registers", |kernel| kernel.scalar_registers),
    ("spills", |kernel| kernel.spills),
    ("scratch", |kernel| kernel.scratch),
    ("shared memory", |kernel| kernel.shared_memory),
    ("occupancy", |kernel| kernel.occupancy),
];

/// By target and function, in the order of their lines.
type Kernels = BTreeMap<(String, String), Vec<Kernel>>;

/// A kernel in either file, or in both.
#[derive(Serialize)]
struct Pair<'a> {
    target: &'a str,
    name: &'a str,
    old: Option<&'a Kernel>,
    new: Option<&'a Kernel>,
}

pub fn run(old: &Path, new: &Path, as_json: bool) -> Result<()> {
    let (old, new) = (kernels_in(old)?, kernels_in(new)?);
    let (same, different): (Vec<_>, Vec<_>) = pairs(&old, &new).into_iter().partition(|pair| pair.changes().is_empty());
    if as_json {
        return print_json(&json!({ "different": different, "unchanged": same.len() }));
    }
    let line = |pair: &Pair| format!("{}: {}: {}", pair.target, pair.name, pair.changes().join(", "));
    let lines: String = different.iter().map(|pair| diagnostics::printable(&line(pair)) + "\n").collect();
    print(format!("{lines}{} different, {} unchanged\n", diagnostics::count(different.len(), "kernel"), same.len()))
}

fn kernels_in(file: &Path) -> Result<Kernels> {
    let mut kernels = Kernels::new();
    let images: Vec<_> = find::images_in(file)?.into_iter().filter(|found| found.kind.is_machine_code()).collect();
    ensure!(!images.is_empty(), "{} has no compiled device code: compare linked programs or libraries", file.display());
    for found in images {
        for kernel in found.kernels.into_iter().flatten() {
            kernels.entry((found.target.clone(), image::function_of(&kernel.symbol).into())).or_default().push(kernel);
        }
    }
    Ok(kernels)
}

/// A kernel's name holds its line, which edits change. So a function's kernels are paired by their order, and by
/// their names only if their number has changed.
fn pairs<'a>(old: &'a Kernels, new: &'a Kernels) -> Vec<Pair<'a>> {
    let mut pairs = Vec::new();
    for key in old.keys().chain(new.keys().filter(|key| !old.contains_key(key))) {
        let [before, mut after] = [old, new].map(|all| all.get(key).into_iter().flatten().collect::<Vec<_>>());
        let is_in_step = before.len() == after.len();
        for kernel in before {
            let new = after.iter().position(|other| is_in_step || other.name == kernel.name).map(|at| after.remove(at));
            pairs.push(Pair { target: &key.0, name: &new.unwrap_or(kernel).name, old: Some(kernel), new });
        }
        pairs.extend(after.into_iter().map(|new| Pair { target: &key.0, name: &new.name, old: None, new: Some(new) }));
    }
    pairs.sort_by_key(|pair| pair.target);
    pairs
}

impl Pair<'_> {
    fn changes(&self) -> Vec<String> {
        let (Some(old), Some(new)) = (self.old, self.new) else {
            return vec![if self.old.is_some() { "removed" } else { "added" }.into()];
        };
        let change = |(name, figure): (&str, Figure)| {
            let (old, new) = figure(old).zip(figure(new)).filter(|(old, new)| old != new)?;
            Some(format!("{name} {old} -> {new} ({:+})", i128::from(new) - i128::from(old)))
        };
        let mut changes: Vec<_> = FIGURES.into_iter().filter_map(change).collect();
        if old.dynamic_stack != new.dynamic_stack {
            changes.push(format!("the stack is now {}", if new.dynamic_stack { "unbounded" } else { "bounded" }));
        }
        changes
            .extend(old.mode.zip(new.mode).filter(|(old, new)| old != new).map(|(old, new)| format!("{old} -> {new}")));
        if old.limit != new.limit {
            let [old, new] = [old, new].map(|kernel| kernel.limit.map_or("none".into(), |limit| limit.to_string()));
            changes.push(format!("limit {old} -> {new}"));
        }
        changes
    }
}
