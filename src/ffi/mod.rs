//! Every foreign call and every `unsafe` block of offlink, behind safe interfaces.
#![allow(unsafe_code)]

pub mod file_system;
pub mod jobserver;
pub mod llvm;
pub mod signals;

use std::ffi::OsString;
use std::fs::File;
use std::{env, io};

/// Maps a file for the rest of the process: a link reads its inputs until it ends.
pub fn map_file(file: &File) -> io::Result<&'static [u8]> {
    // SAFETY: the mapping is read-only and never removed. Like every linker, we rely on inputs staying
    // unchanged during the link.
    let map = unsafe { memmap2::Mmap::map(file)? };
    Ok(Box::leak(Box::new(map)))
}

/// Removes a variable from the environment, and returns it. Call it only while the process has one thread.
pub fn take_variable(name: &str) -> Option<OsString> {
    // SAFETY: no other thread can be reading the environment.
    env::var_os(name).inspect(|_| unsafe { env::remove_var(name) })
}
