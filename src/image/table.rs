//! Kernels as a table for people.

use super::kernel::Kernel;
use crate::report::diagnostics::printable;
use std::collections::BTreeSet;

type Cell = fn(&Kernel) -> Option<String>;

const COLUMNS: [(&str, Cell); 9] = [
    ("mode", |kernel| kernel.mode.map(|mode| mode.to_string())),
    ("registers", |kernel| number(kernel.registers, "")),
    ("scalar", |kernel| number(kernel.scalar_registers, "")),
    ("spills", |kernel| number(kernel.spills, "")),
    ("scratch", |kernel| number(kernel.scratch, if kernel.dynamic_stack { "+" } else { "" })),
    ("shared", |kernel| number(kernel.shared_memory, "")),
    ("code", |kernel| number(kernel.code_size, "")),
    ("occupancy", |kernel| number(kernel.occupancy, "%")),
    ("limit", |kernel| kernel.limit.map(|limit| limit.to_string())),
];

fn number(figure: Option<u64>, suffix: &str) -> Option<String> {
    figure.map(|figure| format!("{figure}{suffix}"))
}

/// A heading, a line for each kernel and one for each of their limits, indented. Names come last, since C++ makes them
/// of any length.
pub fn table(kernels: &[Kernel]) -> String {
    let mut lines = vec![String::from("  "); kernels.len() + 1];
    for (heading, cell) in COLUMNS {
        let cells: Vec<_> = kernels.iter().map(cell).collect();
        let Some(width) = cells.iter().flatten().map(|cell| cell.len().max(heading.len())).max() else { continue };
        let texts = [heading].into_iter().chain(cells.iter().map(|cell| cell.as_deref().unwrap_or("-")));
        lines.iter_mut().zip(texts).for_each(|(line, text)| *line += &format!("{text:>width$}  "));
    }
    let names = ["kernel"].into_iter().chain(kernels.iter().map(|kernel| &*kernel.name));
    let rows = lines.iter().zip(names).map(|(line, name)| format!("{line}{}\n", printable(name)));
    let limits: BTreeSet<_> = kernels.iter().filter_map(|kernel| kernel.limit).collect();
    rows.chain(limits.into_iter().map(|limit| format!("  limit \"{limit}\": {}\n", limit.advice()))).collect()
}
