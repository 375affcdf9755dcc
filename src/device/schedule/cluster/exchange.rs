//! The files that a link and its workers pass through the shared folder.
//!
//! A network file system may remember that a name was absent, and show old contents. So no name is used twice, nobody
//! looks for a file before being told that it is closed, and its name holds the hash of its contents.

use crate::device::codegen::{CompileRequest, Method};
use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::thread;
use std::time::Duration;

/// The pauses before each further try to read a file.
const PAUSES_MS: [u64; 6] = [10, 50, 200, 500, 1000, 2000];

/// What a worker must find on its machine.
#[derive(Serialize, Deserialize)]
pub struct WorkerSetup {
    pub current_folder: OsString,
    pub libllvm: OsString,
    pub targets: Vec<TargetSetup>,
}

#[derive(Serialize, Deserialize)]
pub struct TargetSetup {
    pub method: Method,
    pub ptxas: Option<OsString>,
    /// The compiler's own programs, if they compile the parts.
    pub programs: Vec<OsString>,
}

#[derive(Serialize, Deserialize)]
pub struct Parcel<R> {
    /// A position among the targets of the setup.
    pub target: usize,
    pub request: R,
}

pub type ReceivedParcel<'a> = Parcel<CompileRequest<'a>>;

/// Returns the file's name, which starts with `stem`.
pub fn write(folder: &Path, stem: &str, value: &impl Serialize) -> Result<String> {
    let bytes = postcard::to_stdvec(value)?;
    let name = format!("{stem}-{}", blake3::hash(&bytes));
    let written = File::create_new(folder.join(&name)).and_then(|mut file| file.write_all(&bytes));
    written.with_context(|| format!("cannot write to {}", folder.display()))?;
    Ok(name)
}

pub fn read(folder: &Path, name: &str) -> Result<Vec<u8>> {
    let (path, mut pauses) = (folder.join(name), PAUSES_MS.into_iter());
    let try_it = || {
        let bytes = fs::read(&path)?;
        ensure!(name.ends_with(&*blake3::hash(&bytes).to_hex()), "it is damaged");
        Ok(bytes)
    };
    loop {
        match (try_it(), pauses.next()) {
            (Err(_), Some(pause)) => {
                thread::sleep(Duration::from_millis(pause));
                // Makes an NFS client ask its server about the folder.
                let _ = fs::read_dir(folder);
            }
            (result, _) => return result.with_context(|| format!("cannot read {}", path.display())),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_shows_late_and_in_pieces_is_read_whole() {
        let folder = tempfile::tempdir().unwrap();
        let name = write(folder.path(), "request", &"some text").unwrap();
        let path = folder.path().join(&name);
        let bytes = fs::read(&path).unwrap();
        fs::remove_file(&path).unwrap();
        thread::scope(|scope| {
            let reader = scope.spawn(|| read(folder.path(), &name).unwrap());
            for length in [3, bytes.len()] {
                thread::sleep(Duration::from_millis(40));
                fs::write(&path, &bytes[..length]).unwrap();
            }
            assert_eq!(reader.join().unwrap(), bytes);
        });
    }
}
