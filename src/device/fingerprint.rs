//! Tools and files as the cache's keys see them: by their contents, so that keys hold on any machine.

use crate::cache::{EntryKind, Key};
use crate::cli::response;
use crate::ffi;
use crate::ffi::llvm::Llvm;
use crate::session::{Session, output_of};
use anyhow::{Context, Result};
use parking_lot::Mutex;
use rustc_hash::FxHashSet;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::collections::VecDeque;
use std::ffi::{OsStr, OsString};
use std::fs::{self, File, Metadata};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::Command;

pub const SOURCE_HASH: &str = env!("OFFLINK_SOURCE_HASH");
const PTXAS_BANNER: &[u8] = b"Ptx optimizing assembler";
/// A larger file is data, such as a profile, and is not searched for the names of others.
const LARGEST_OPTIONS_FILE: u64 = 1 << 20;
/// The most commas that one path in a comma-separated list may contain.
const MOST_COMMAS: usize = 8;

/// The code that runs in this process.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct OwnCode {
    pub offlink: Key,
    pub llvm: Key,
}

pub fn of_own_code(session: &Session, llvm: &Llvm) -> Result<OwnCode> {
    static KNOWN: Mutex<Option<OwnCode>> = Mutex::new(None);
    let mut known = KNOWN.lock();
    if let Some(code) = *known {
        return Ok(code);
    }
    let llvm = llvm.file().context("the dynamic loader does not say where libLLVM is")?;
    Ok(*known.insert(OwnCode { offlink: Key::of(&SOURCE_HASH), llvm: of_file(session, llvm)? }))
}

pub fn of_file(session: &Session, path: &Path) -> Result<Key> {
    once_per_version(session, path, "hash", Key::of(&()), |file| {
        Ok(Key(blake3::Hasher::new().update_reader(file)?.finalize().into()))
    })
}

/// The hash of the compiler's own tools. It covers their `--version` too, since a tool may be a script or leave the
/// work to a library.
pub fn of_programs<'a>(session: &Session, programs: impl Iterator<Item = &'a Path>) -> Result<Key> {
    let of_program = |program| {
        let said =
            if are_needed(session)? { output_of(Command::new(program).arg("--version"))? } else { String::new() };
        // The other lines name the folder and the host's processor.
        Ok((of_file(session, program)?, String::from_iter(said.lines().filter(|line| line.contains("version")))))
    };
    Ok(Key::of(&programs.map(of_program).collect::<Result<Vec<_>>>()?))
}

/// Whether the file only starts the real ptxas, as a script does. Its contents then do not identify the assembler.
pub fn is_ptxas_indirect(session: &Session, path: &Path) -> Result<bool> {
    once_per_version(session, path, "is launcher", false, |file| {
        let program = ffi::map_file(&file)?;
        Ok(!program.starts_with(&object::elf::ELFMAG) || memchr::memmem::find(program, PTXAS_BANNER).is_none())
    })
}

/// The hashes of the files that options name, as in `--options-file=a,b` or `@a`, and of the files that those name.
pub fn of_named_files<'a>(session: &Session, options: impl Iterator<Item = &'a OsStr>) -> Result<Vec<Key>> {
    let mut words: VecDeque<OsString> = options.map(OsStr::to_owned).collect();
    let (mut seen, mut keys) = (FxHashSet::default(), Vec::new());
    while let Some(word) = words.pop_front() {
        let values = possible_paths(word.as_bytes()).map(|value| Path::new(OsStr::from_bytes(value)));
        for (path, file) in values.filter_map(|path| Some((path, path.metadata().ok().filter(Metadata::is_file)?))) {
            if seen.insert((file.dev(), file.ino())) {
                keys.push(of_file(session, path)?);
                let text = (file.len() <= LARGEST_OPTIONS_FILE).then(|| fs::read(path).ok()).flatten();
                words.extend(
                    text.filter(|text| !text.contains(&0))
                        .and_then(|text| response::split(&text).ok())
                        .unwrap_or_default(),
                );
            }
        }
    }
    Ok(keys)
}

/// A path may itself contain `=`, `,` or `@`, so every stretch that starts after one of them and ends at a comma or at
/// the word's end is tried.
fn possible_paths(word: &[u8]) -> impl Iterator<Item = &[u8]> {
    let signs = || (0..word.len()).filter(|&at| b"=,@".contains(&word[at]));
    let ends = move |start| {
        signs().filter(move |&at| at > start && word[at] == b',').take(MOST_COMMAS + 1).chain([word.len()])
    };
    [0].into_iter().chain(signs().map(|at| at + 1)).flat_map(move |start| ends(start).map(move |end| &word[start..end]))
}

/// Hashing the tools takes time, and is needed only for the cache's keys and to compare tools with a cluster's workers.
fn are_needed(session: &Session) -> Result<bool> {
    Ok(session.shares_work() || session.cache()?.is_on())
}

/// The answer to a question about a file. The cache keeps it until the file changes.
fn once_per_version<T: Serialize + DeserializeOwned>(
    session: &Session,
    path: &Path,
    question: &str,
    if_not_needed: T,
    answer: impl FnOnce(File) -> Result<T>,
) -> Result<T> {
    if !are_needed(session)? {
        return Ok(if_not_needed);
    }
    let cache = session.cache()?;
    let read = || {
        let file = File::open(path)?;
        let own = file.metadata()?;
        let version =
            Key::of(&(question, own.dev(), own.ino(), own.len(), own.modified()?, own.ctime(), own.ctime_nsec()));
        if let Some(known) = cache.get(EntryKind::Shortcut, version) {
            return Ok(known);
        }
        answer(file).inspect(|answer| cache.put(EntryKind::Shortcut, version, answer))
    };
    read().with_context(|| {
        let purpose = match session.shares_work() {
            true => "to compare the tools of the link and its workers",
            false => "for the cache's keys (OFFLINK_CACHE=off does without)",
        };
        format!("cannot read {} {purpose}", path.display())
    })
}
