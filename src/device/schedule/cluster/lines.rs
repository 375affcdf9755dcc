//! The lines that a link and its workers send through the cluster command's standard input and output.
//!
//! A cluster command may start several workers, give each a copy of its input, and mix their output with labels and with
//! messages of its own. So each line has a mark, and names its worker.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::io::{BufRead, Read};
use std::iter;
use std::time::Duration;

/// How often a worker reports that it is alive.
pub const HEARTBEAT: Duration = Duration::from_millis(500);
const MARK: &str = "@offlink ";
const LONGEST_LINE: u64 = 4096;

pub type WorkerId = u64;

/// Asks a worker to compile the request in a file.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct WorkOrder {
    pub worker: WorkerId,
    pub number: u64,
    pub request: String,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct WorkerReport {
    pub worker: WorkerId,
    pub news: News,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum News {
    Ready { host: String, threads: usize, memory: u64 },
    Alive,
    Compiled { number: u64, result: String },
}

pub fn write(value: &impl Serialize) -> String {
    format!("{MARK}{}\n", serde_json::to_string(value).expect("plain data"))
}

/// Each line's value, or the text of a line that has none.
pub fn read<T: DeserializeOwned>(mut source: impl BufRead) -> impl Iterator<Item = Result<T, String>> {
    iter::from_fn(move || {
        let mut line = Vec::new();
        source.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut line).ok().filter(|&length| length > 0)?;
        let line = String::from_utf8_lossy(&line);
        let value = line.rsplit_once(MARK).and_then(|(_, text)| serde_json::from_str(text).ok());
        Some(value.ok_or_else(|| line.trim().to_owned()))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn a_report_is_found_among_what_the_command_prints(noise: Vec<u8>, label in "([0-9]{1,3}: )?", worker: u64) {
            let report = WorkerReport { worker, news: News::Alive };
            let text = [&noise[..], b"\n", label.as_bytes(), write(&report).replace('\n', "\r\n").as_bytes()].concat();
            prop_assert_eq!(Vec::from_iter(read::<WorkerReport>(&text[..]).flatten()), [report]);
        }
    }
}
