//! How links and compiles tell `offlink run` what they did. It names a file in the environment, and each appends lines.

use serde::{Deserialize, Serialize};
use std::io::{self, Write};
use std::iter::Sum;
use std::path::{Path, PathBuf};
use std::{env, fs};

const VARIABLE: &str = "OFFLINK_RUN_TALLY";

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Tally {
    pub links: usize,
    /// Those of the links that went to clang-linker-wrapper or lld.
    pub handed_over: usize,
    /// Those of the links that ended in an error. One that crashed, or that became another program, cannot say.
    pub failed: usize,
    pub compiled_kernels: usize,
    pub reused_kernels: usize,
    /// Ready-made inputs for NVIDIA.
    pub cubins: usize,
    /// Compiles that were made to write bitcode for NVIDIA.
    pub bitcode_compiles: usize,
    /// Compiles that were given `-nogpulib`.
    pub nogpulib_compiles: usize,
    /// The time that the links took.
    pub seconds: f64,
}

impl Tally {
    /// Appends this to the file, if the environment names one. It is one write, so that parallel links do not mix their
    /// lines. A lost line is no reason to fail a link.
    pub fn add(self) {
        let Some(path) = env::var_os(VARIABLE) else { return };
        if let (Ok(mut file), Ok(line)) = (fs::File::options().append(true).open(path), serde_json::to_string(&self)) {
            let _ = file.write_all((line + "\n").as_bytes());
        }
    }
}

/// Passes on a link's result, and counts it if it is a failure.
pub fn count_failure<E>(result: Result<(), E>) -> Result<(), E> {
    result.inspect_err(|_| Tally { failed: 1, ..Tally::default() }.add())
}

/// The file in which child processes leave their tallies.
pub struct TallyFile(PathBuf);

impl TallyFile {
    pub fn create_in(folder: &Path) -> io::Result<TallyFile> {
        let path = folder.join("tally");
        fs::write(&path, "")?;
        Ok(TallyFile(path))
    }

    /// The environment variable that names it to the children, and its value.
    pub fn variable(&self) -> (&'static str, &Path) {
        (VARIABLE, &self.0)
    }

    pub fn total(&self) -> Tally {
        let lines = fs::read_to_string(&self.0).unwrap_or_default();
        lines.lines().filter_map(|line| serde_json::from_str::<Tally>(line).ok()).sum()
    }
}

impl Sum for Tally {
    fn sum<I: Iterator<Item = Tally>>(tallies: I) -> Tally {
        tallies.fold(Tally::default(), |total, more| Tally {
            links: total.links + more.links,
            handed_over: total.handed_over + more.handed_over,
            failed: total.failed + more.failed,
            compiled_kernels: total.compiled_kernels + more.compiled_kernels,
            reused_kernels: total.reused_kernels + more.reused_kernels,
            cubins: total.cubins + more.cubins,
            bitcode_compiles: total.bitcode_compiles + more.bitcode_compiles,
            nogpulib_compiles: total.nogpulib_compiles + more.nogpulib_compiles,
            seconds: total.seconds + more.seconds,
        })
    }
}
