//! What LLVM says about a part. Messages are values, so that a cached part shows the same as a fresh one.

mod record;

use super::optimize::Optimization;
use super::settings::Settings;
use crate::cli::controls::Remarks;
use crate::ffi::llvm::{Context, Location, Remark};
use crate::image::kernel_name;
use crate::report::diagnostics;
use crate::select::TargetId;
use crate::session::Session;
use anyhow::Result;
use regex::Regex;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

/// The inliner's figures depend on how many other calls a part holds.
const FIGURES_OF_THE_PART: [&str; 2] = ["Cost", "Threshold"];

#[derive(Clone, Serialize, Deserialize)]
pub enum Message {
    Warning(String),
    Remark(Remark),
}

impl Message {
    pub fn map_text(self, change: impl Fn(&str) -> String) -> Message {
        match self {
            Message::Warning(text) => Message::Warning(change(&text)),
            Message::Remark(mut remark) => {
                remark.function = change(&remark.function);
                remark.pieces.iter_mut().for_each(|piece| piece.text = change(&piece.text));
                Message::Remark(remark)
            }
        }
    }
}

/// Which remarks the user wants, and where.
struct Filter {
    printed: [Option<Regex>; 3],
    recorded: Option<Regex>,
}

impl Filter {
    fn new(remarks: &Remarks) -> Result<Filter> {
        let compile = |pattern: &Option<String>| pattern.as_deref().map(Regex::new).transpose();
        let [passed, missed, analysis] = remarks.printed.each_ref().map(compile);
        Ok(Filter { printed: [passed?, missed?, analysis?], recorded: compile(&remarks.recorded)? })
    }

    fn prints(&self, remark: &Remark) -> bool {
        self.printed[remark.kind as usize].as_ref().is_some_and(|passes| passes.is_match(&remark.pass))
    }

    fn records(&self, remark: &Remark) -> bool {
        self.recorded.as_ref().is_some_and(|passes| passes.is_match(&remark.pass))
    }
}

pub struct Listener<'c> {
    context: &'c Context,
    filter: Filter,
}

impl<'c> Listener<'c> {
    pub fn start(context: &'c Context, optimization: &Optimization) -> Result<Self> {
        Ok(Listener { context, filter: Filter::new(&optimization.code.remarks)? })
    }

    pub fn finish(self) -> Result<Vec<Message>> {
        let (warnings, mut remarks) = self.context.take_warnings_and_remarks();
        remarks.retain(|remark| self.filter.prints(remark) || self.filter.records(remark));
        Ok(warnings.into_iter().map(Message::Warning).chain(remarks.into_iter().map(Message::Remark)).collect())
    }
}

/// Shows the messages of all of a target's parts, which come in the order of the parts.
pub fn report(session: &Session, target: &TargetId, settings: &Settings, messages: Vec<Message>) -> Result<()> {
    let mut remarks = Vec::new();
    for message in messages {
        match message {
            Message::Warning(text) => diagnostics::warning(format_args!("{target}: {text}")),
            Message::Remark(remark) => remarks.push(remark),
        }
    }
    let (remarks, filter) = (once_each_in_order(remarks), Filter::new(&settings.optimization.code.remarks)?);

    let printed: Vec<_> = remarks.iter().filter(|remark| filter.prints(remark)).collect();
    // Remarks may differ only in what is not printed.
    printed.iter().for_each(|remark| diagnostics::print_once(diagnostics::printable(&line(target, remark))));
    if !printed.is_empty() && printed.iter().all(|remark| remark.location.is_none()) {
        diagnostics::note("to see where in the source these remarks apply, compile with -gline-tables-only");
    }
    if filter.recorded.is_some() && !session.options.dry_run {
        let path = record::path(session.options, target, &settings.reports);
        record::write(&path, remarks.iter().filter(|remark| filter.records(remark)))?;
    }
    Ok(())
}

/// By place in the source, and then as LLVM made them. Each part that holds a function remarks on it again.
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
