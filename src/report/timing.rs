//! Timed spans, for `--time` and `--time-trace`.

use anyhow::{Context, Result};
use parking_lot::Mutex;
use serde_json::json;
use std::cmp::Reverse;
use std::path::Path;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

const SLOWEST_PARTS: usize = 5;

#[derive(Clone, Copy, PartialEq, Eq)]
enum SpanKind {
    Phase,
    Part,
    Step,
}

struct Span {
    kind: SpanKind,
    name: String,
    thread: usize,
    start: Duration,
    length: Duration,
}

static START: LazyLock<Instant> = LazyLock::new(Instant::now);
static SPANS: Mutex<Vec<Span>> = Mutex::new(Vec::new());

pub fn start() {
    LazyLock::force(&START);
}

/// How long the link has run.
pub fn elapsed() -> Duration {
    START.elapsed()
}

/// Times one of the link's phases, which follow each other.
pub fn phase<T>(name: &str, work: impl FnOnce() -> T) -> T {
    record(SpanKind::Phase, name, work)
}

pub fn part<T>(name: &str, work: impl FnOnce() -> T) -> T {
    record(SpanKind::Part, name, work)
}

/// Times a step of compiling a part.
pub fn step<T>(name: &str, work: impl FnOnce() -> T) -> T {
    record(SpanKind::Step, name, work)
}

fn record<T>(kind: SpanKind, name: &str, work: impl FnOnce() -> T) -> T {
    let start = START.elapsed();
    let result = work();
    let thread = rayon::current_thread_index().unwrap_or(0);
    let span = Span { kind, name: name.to_owned(), thread, start, length: START.elapsed() - start };
    SPANS.lock().push(span);
    result
}

/// The table of `--time`.
pub fn report() -> String {
    table(&SPANS.lock())
}

pub fn write_trace(path: &Path) -> Result<()> {
    let trace = trace(&SPANS.lock());
    std::fs::write(path, trace).with_context(|| format!("cannot write the trace {}", path.display()))
}

fn table(spans: &[Span]) -> String {
    let row = |length: Duration, name: &str| format!("{:9.3} s  {name}", length.as_secs_f64());
    let of_kind = |kind| spans.iter().filter(move |span| span.kind == kind);
    let mut rows = vec!["offlink: wall time by phase".to_owned()];
    rows.extend(of_kind(SpanKind::Phase).map(|span| row(span.length, &span.name)));
    rows.push(row(START.elapsed(), "total"));

    let mut parts: Vec<_> = of_kind(SpanKind::Part).collect();
    if !parts.is_empty() {
        let mut steps = Vec::<(&str, Duration)>::new();
        for span in of_kind(SpanKind::Step) {
            match steps.iter_mut().find(|step| step.0 == span.name) {
                Some(step) => step.1 += span.length,
                None => steps.push((&span.name, span.length)),
            }
        }
        rows.push("offlink: time by step, summed over the parts".into());
        rows.extend(steps.iter().map(|step| row(step.1, step.0)));
        parts.sort_by_key(|span| Reverse(span.length));
        let usable = parts.iter().map(|span| span.length).sum::<Duration>().div_duration_f64(parts[0].length);
        rows.push(format!("offlink: usable cores: {usable:.1} (the time of all parts over that of the slowest)"));
        rows.push(format!("offlink: slowest parts, of {}", parts.len()));
        rows.extend(parts.iter().take(SLOWEST_PARTS).map(|span| row(span.length, &span.name)));
    }
    rows.join("\n")
}

/// Chrome's trace event format.
fn trace(spans: &[Span]) -> String {
    let event = |span: &Span| {
        // Phases get a track of their own.
        let track = if span.kind == SpanKind::Phase { 0 } else { span.thread + 1 };
        let [start, length] = [span.start, span.length].map(|time| time.as_micros() as u64);
        json!({"name": span.name, "ph": "X", "pid": 1, "tid": track, "ts": start, "dur": length})
    };
    json!({"traceEvents": spans.iter().map(event).collect::<Vec<_>>()}).to_string()
}
