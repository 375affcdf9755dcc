//! The `offlink cache` command: `stats`, `prune` and `clear`.

use super::evict::{self, Allowance, FileKind, Pruned};
use super::key::EntryKind;
use super::ledger::Counts;
use super::settings::{self, CacheSettings};
use super::store::Store;
use crate::report::print;
use anyhow::{Context, Result};
use bytesize::ByteSize;
use serde::Serialize;
use std::fmt::{self, Display};
use std::io::{self, ErrorKind};
use std::path::Path;
use std::time::Duration;

#[derive(clap::Args)]
pub struct CacheCommand {
    #[command(subcommand)]
    action: CacheAction,
    /// Print one JSON object
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum CacheAction {
    /// Show the cache's size, hits and misses
    Stats,
    /// Remove the least recently used entries until the cache is within its limit
    Prune {
        /// The size to shrink to, such as 500M [default: OFFLINK_CACHE_SIZE, or 5 GB]
        #[arg(long, value_name = "SIZE", value_parser = settings::parse_size)]
        max_size: Option<u64>,
        /// Also remove what has not been used for this many days
        #[arg(long, value_name = "DAYS")]
        older_than: Option<u32>,
    },
    /// Remove every entry, and reset the statistics
    Clear,
}

impl CacheCommand {
    pub fn run(self) -> Result<()> {
        let folder = settings::folder().context("there is no cache folder: set OFFLINK_CACHE_DIR or HOME")?;
        let report = self.report(&folder, CacheSettings::from_environment()?);
        let report = report.with_context(|| format!("cannot use the cache in {}", folder.display()))?;
        print(report + "\n")
    }

    fn report(&self, folder: &Path, settings: CacheSettings) -> Result<String> {
        let store = match Store::open(folder) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            store => Some(store?),
        };
        let prune = |bytes, age| match &store {
            Some(store) => store.prune(|_| Allowance { bytes, age }),
            None => evict::prune(evict::runtime_files(folder)?, |_| Allowance { bytes, age }),
        };
        match self.action {
            CacheAction::Stats => self.format(Statistics::new(folder, settings, store.as_ref())?),
            CacheAction::Prune { max_size, older_than } => {
                let age = older_than.map_or(Duration::MAX, |days| Duration::from_secs(24 * 3600) * days);
                self.format(prune(max_size.unwrap_or(settings.limit), age)?)
            }
            CacheAction::Clear => {
                if let Some(store) = &store {
                    store.ledger()?.update(|totals| totals.counts = Counts::default());
                }
                self.format(prune(0, Duration::ZERO)?)
            }
        }
    }

    fn format(&self, report: impl Serialize + Display) -> Result<String> {
        Ok(if self.json { serde_json::to_string_pretty(&report)? } else { report.to_string() })
    }
}

#[derive(Serialize)]
struct Statistics {
    folder: String,
    enabled: bool,
    size_bytes: u64,
    limit_bytes: u64,
    entries: usize,
    parts: usize,
    #[serde(flatten)]
    counts: Counts,
    team_url: Option<String>,
    team_read_only: bool,
}

impl Statistics {
    fn new(folder: &Path, settings: CacheSettings, store: Option<&Store>) -> io::Result<Statistics> {
        let entries = store.map_or_else(|| evict::runtime_files(folder), Store::entries)?;
        let totals = store.and_then(|store| store.ledger().ok()?.update(|_| {}));
        Ok(Statistics {
            folder: folder.display().to_string(),
            enabled: settings.is_on,
            size_bytes: entries.iter().map(|entry| entry.size).sum(),
            limit_bytes: settings.limit,
            entries: entries.iter().filter(|entry| entry.kind != FileKind::Unfinished).count(),
            parts: entries.iter().filter(|entry| entry.kind == FileKind::Entry(EntryKind::Part)).count(),
            counts: totals.unwrap_or_default().counts,
            team_read_only: settings.server.as_ref().is_some_and(|server| server.is_read_only),
            team_url: settings.server.map(|server| server.url),
        })
    }
}

impl Display for Statistics {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Counts { hits, team_hits, misses, uploads } = self.counts;
        let rate = (100 * hits).checked_div(hits + misses).map(|rate| format!(" ({rate}%)")).unwrap_or_default();
        writeln!(f, "Folder      {}{}", self.folder, if self.enabled { "" } else { " (turned off by OFFLINK_CACHE)" })?;
        writeln!(f, "Size        {} of {}", size(self.size_bytes), size(self.limit_bytes))?;
        writeln!(f, "Entries     {}, of which compiled parts: {}", self.entries, self.parts)?;
        writeln!(f, "Hits        {hits}{rate}")?;
        writeln!(f, "Misses      {misses}")?;
        let mode = if self.team_read_only { " (read-only)" } else { "" };
        writeln!(f, "Team cache  {}{mode}", self.team_url.as_deref().unwrap_or("none"))?;
        write!(f, "Team hits   {team_hits}\nUploads     {uploads}")
    }
}

impl Display for Pruned {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let entries = if self.removed_entries == 1 { "entry" } else { "entries" };
        let [removed, left] = [self.removed_bytes, self.size_bytes].map(size);
        write!(f, "Removed {} {entries} ({removed}). The cache holds {left}.", self.removed_entries)
    }
}

fn size(bytes: u64) -> impl Display {
    ByteSize(bytes).display().si()
}
