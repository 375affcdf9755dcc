//! All that decides a part's object besides its bitcode. Files count by their contents, so keys hold on any machine.

use crate::cache::{Cache, Key, Kind};
use crate::device::{Environment, Link};
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use std::ffi::OsStr;
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::Mutex;

/// Words in the names of LLVM's options that make it print as it works.
const WATCHING: [&str; 7] = ["print", "debug", "stats", "time-", "verbose", "dump", "view"];

#[derive(Clone, Hash, Serialize, Deserialize)]
pub struct Identity {
    programs: Programs,
    assembler: Option<Key>,
    machine: Key,
    options: Key,
    pub(super) watches_llvm: bool,
}

#[derive(Clone, Copy, Hash, Serialize, Deserialize)]
pub struct Programs {
    offlink: Key,
    llvm: Key,
}

impl Identity {
    pub(super) fn of(environment: &Environment, link: &Link) -> Result<Identity> {
        let (cache, settings) = (environment.session.cache()?, &link.settings);
        let llvm_options = &settings.llvm_options;

        let arguments = llvm_options.iter().map(OsStr::new).chain(settings.ptxas_arguments.iter().map(OsStr::new));
        let values = arguments.flat_map(|argument| argument.as_bytes().split(|byte| b"=,@".contains(byte)));
        let files = values.map(|value| Path::new(OsStr::from_bytes(value))).filter(|path| path.is_file());
        let files = files.map(|file| digest(cache, file)).collect::<Result<Vec<_>>>()?;
        Ok(Identity {
            programs: of_programs(environment)?,
            assembler: link.target.assembler().map(|assembler| digest(cache, assembler.program)).transpose()?,
            machine: Key::of(&(
                &link.id.triple,
                &link.id.processor,
                link.target.features(),
                environment.session.options.embed_bitcode,
            )),
            options: Key::of(&(&settings.optimization, settings.debug, &settings.ptxas_arguments, llvm_options, files)),
            watches_llvm: llvm_options.iter().any(|option| WATCHING.iter().any(|word| option.contains(word))),
        })
    }

    pub(super) fn changes_since(&self, old: &Identity) -> Vec<&'static str> {
        let changes = [
            (self.programs.offlink != old.programs.offlink, "offlink changed"),
            (self.programs.llvm != old.programs.llvm, "libLLVM changed"),
            (self.assembler != old.assembler, "ptxas changed"),
            (self.machine != old.machine, "the target's features changed"),
            (self.options != old.options, "the options changed"),
        ];
        changes.into_iter().filter(|change| change.0).map(|change| change.1).collect()
    }
}

pub fn of_programs(environment: &Environment) -> Result<Programs> {
    static KNOWN: Mutex<Option<Programs>> = Mutex::new(None);
    let mut known = KNOWN.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
    if let Some(programs) = *known {
        return Ok(programs);
    }
    let cache = environment.session.cache()?;
    let llvm = environment.toolchain.llvm.file().context("the dynamic loader does not say where libLLVM is")?;
    // The running file, even if an upgrade has replaced it since.
    Ok(*known.insert(Programs { offlink: digest(cache, "/proc/self/exe".as_ref())?, llvm: digest(cache, llvm)? }))
}

/// Hashes a file once for each version of it.
fn digest(cache: &Cache, path: &Path) -> Result<Key> {
    if !cache.is_on() {
        return Ok(Key::of(&()));
    }
    let read = || {
        let file = File::open(path)?;
        let own = file.metadata()?;
        let version = Key::of(&(own.dev(), own.ino(), own.len(), own.modified()?, own.ctime(), own.ctime_nsec()));
        if let Some(known) = cache.get(Kind::Shortcut, version) {
            return Ok(known);
        }
        let digest = Key(blake3::Hasher::new().update_reader(file)?.finalize().into());
        cache.put(Kind::Shortcut, version, &digest);
        std::io::Result::Ok(digest)
    };
    read().with_context(|| {
        format!("cannot read {} for the cache's keys (OFFLINK_CACHE=off does without)", path.display())
    })
}
