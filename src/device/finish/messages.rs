//! Shows what LLVM said about a target's parts.

use super::record;
use crate::cli::controls::Remarks;
use crate::device::codegen::{Message, RemarkFilter, in_users_terms};
use crate::device::environment::Environment;
use crate::device::settings::Settings;
use crate::ffi::llvm::{Location, Remark};
use crate::image::kernel_name;
use crate::report::diagnostics;
use crate::select::TargetId;
use anyhow::Result;
use rustc_hash::FxHashSet;

/// The inliner's figures depend on how many other calls a part holds.
const FIGURES_OF_THE_PART: [&str; 2] = ["Cost", "Threshold"];

/// Shows the messages of all of a target's parts, which come in the order of the parts.
pub fn report(environment: &Environment, target: &TargetId, settings: &Settings, messages: Vec<Message>) -> Result<()> {
    let mut remarks = Vec::new();
    for message in messages {
        match message {
            Message::Warning(text) => diagnostics::warning(format_args!("{target}: {}", in_users_terms(&text))),
            Message::Remark(remark) => remarks.push(remark),
        }
    }
    let (remarks, filter) = (once_each_in_order(remarks), RemarkFilter::new(&settings.optimization.code.remarks)?);

    let printed: Vec<_> = remarks.iter().filter(|remark| filter.prints(remark)).collect();
    // Remarks may differ only in what is not printed.
    printed.iter().for_each(|remark| diagnostics::print_once(diagnostics::printable(&line(target, remark))));
    if !printed.is_empty() && printed.iter().all(|remark| remark.location.is_none()) {
        diagnostics::note("to see where in the source these remarks apply, compile with -gline-tables-only");
    }
    if filter.recorded.is_some() && !environment.session.options.dry_run {
        let path = record::path(&environment.host.output, target, &settings.reports);
        record::write(&path, remarks.iter().filter(|remark| filter.records(remark)))?;
    }
    Ok(())
}

/// Sorts by place in the source, and then in LLVM's order. Drops repeats, since each part that holds a function remarks
/// on it again.
fn once_each_in_order(mut remarks: Vec<Remark>) -> Vec<Remark> {
    let mut seen = FxHashSet::default();
    remarks.retain(|remark| {
        let pieces = remark.pieces.iter().filter(|piece| !FIGURES_OF_THE_PART.contains(&&*piece.key));
        let names = [&remark.pass, &remark.function].into_iter().chain(pieces.map(|piece| &piece.text));
        seen.insert((
            remark.kind,
            remark.location.clone(),
            names.map(|name| without_copy_number(name)).collect::<String>(),
        ))
    });
    remarks.sort_by_cached_key(|remark| {
        (remark.location.is_none(), remark.location.clone(), function_name(&remark.function))
    });
    remarks
}

/// LLVM tells static functions of one name apart as `name.1`, with numbers that differ between parts.
fn without_copy_number(name: &str) -> &str {
    let is_number = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    let is_name = |text: &str| text.starts_with(|first: char| first == '_' || first.is_alphabetic());
    name.rsplit_once('.').filter(|(own, number)| is_name(own) && is_number(number)).map_or(name, |(own, _)| own)
}

fn function_name(symbol: &str) -> String {
    kernel_name(without_copy_number(symbol).as_bytes())
}

/// As clang prints a remark, so that editors find its place.
fn line(target: &TargetId, remark: &Remark) -> String {
    let place = match &remark.location {
        Some(Location { file, line, column }) => format!("{file}:{line}:{column}"),
        None => "offlink".into(),
    };
    let pieces = remark.pieces.iter().filter(|piece| piece.is_printed);
    let text: String = pieces
        .map(|piece| if piece.key == "String" { piece.text.clone() } else { function_name(&piece.text) })
        .collect();
    let (function, kind, pass) =
        (function_name(&remark.function), Remarks::SUFFIXES[remark.kind as usize], &remark.pass);
    format!("{place}: remark: {target}: in {function}: {} [-Rpass{kind}={pass}]", text.trim().replace('\n', "; "))
}
