//! Shows on a terminal how far a long link has come.

use super::timing;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use parking_lot::Mutex;
use std::collections::BTreeSet;
use std::fmt::Display;
use std::io::{self, IsTerminal};
use std::thread;
use std::time::Duration;

/// The bar appears only once the link has run this long.
const DELAY: Duration = Duration::from_secs(2);
const TICK: Duration = Duration::from_millis(250);
const TEMPLATE: &str = "offlink: [{bar:24}] {pos}/{len} parts, {elapsed}, {wide_msg}";

struct Shown {
    bar: ProgressBar,
    targets: BTreeSet<String>,
}

static SHOWN: Mutex<Option<Shown>> = Mutex::new(None);

/// Removes the bar when it is dropped.
pub struct Progress(());

impl Progress {
    pub fn start(parts: usize) -> Progress {
        if parts > 0 && io::stderr().is_terminal() {
            let style = ProgressStyle::with_template(TEMPLATE).expect("a valid template").progress_chars("=> ");
            let bar = ProgressBar::with_draw_target(Some(parts as u64), ProgressDrawTarget::hidden());
            let bar = bar.with_style(style).with_elapsed(timing::elapsed());
            *SHOWN.lock() = Some(Shown { bar, targets: BTreeSet::new() });
            // A link can do without its bar.
            let _ = thread::Builder::new().spawn(|| {
                thread::sleep(DELAY.saturating_sub(timing::elapsed()));
                if let Some(Shown { bar, .. }) = &*SHOWN.lock() {
                    bar.set_draw_target(ProgressDrawTarget::stderr());
                    bar.enable_steady_tick(TICK);
                }
            });
        }
        Progress(())
    }

    pub fn part_started(&self, target: impl Display) {
        if let Some(Shown { bar, targets }) = &mut *SHOWN.lock() {
            targets.insert(target.to_string());
            bar.set_message(Vec::from_iter(targets.iter().map(String::as_str)).join(" "));
        }
    }

    pub fn part_done(&self, target: impl Display) {
        self.part_started(target);
        SHOWN.lock().iter().for_each(|shown| shown.bar.inc(1));
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        clear();
    }
}

pub fn clear() {
    SHOWN.lock().take().inspect(|shown| shown.bar.finish_and_clear());
}

/// Runs `print` with the bar off the screen.
pub(super) fn out_of_the_way<T>(print: impl FnOnce() -> T) -> T {
    match &*SHOWN.lock() {
        Some(Shown { bar, .. }) => bar.suspend(print),
        None => print(),
    }
}
