//! What the planner knows about one device input: its symbols, and what each refers to.

mod assembly;
mod bitcode;
mod bounds;
mod faulty_scans;
mod known;
mod large;
mod library_calls;
mod lowering;
mod ready_made;
mod symbols;
mod uses;

pub use lowering::ADAPTOR_PREFIX;
pub use symbols::*;

use crate::cache::{EntryKind, Key};
use crate::device::environment::Environment;
use crate::device::fingerprint;
use crate::ffi::llvm::Llvm;
use crate::format::{self, Format};
use crate::select::DeviceInput;
use crate::session::cleanup;
use anyhow::{Result, bail, ensure};

pub fn summarize(environment: &Environment, input: &DeviceInput, depth: Depth) -> Result<Summary> {
    let llvm = environment.toolchain.llvm;
    if depth == Depth::Names {
        return read(llvm, input, depth);
    }
    let (cache, digest) = (environment.session.cache()?, *blake3::hash(input.code).as_bytes());
    let key = Key::of(&(fingerprint::of_own_code(environment.session, llvm)?, digest));
    if let Some(summary) = cache.get(EntryKind::Summary, key) {
        return Ok(summary);
    }
    let summary = {
        let _slot = environment.session.job_slot();
        Summary { digest, ..read(llvm, input, depth)? }
    };
    cache.put(EntryKind::Summary, key, &summary);
    Ok(summary)
}

fn read(llvm: &Llvm, input: &DeviceInput, depth: Depth) -> Result<Summary> {
    cleanup::doing(format!("reading the device code of {}", input.origin), || match Format::of(input.code) {
        Format::Bitcode => {
            let major = format::bitcode::llvm_major(input.code).unwrap_or(llvm.major);
            ensure!(
                major <= llvm.major,
                "it is from LLVM {major}, which LLVM {} cannot read: use one clang for all",
                llvm.major
            );
            bitcode::summarize(llvm, input.code, depth)
        }
        Format::Elf => ready_made::summarize(input.code),
        _ => bail!("it is neither bitcode nor an object; rebuild it"),
    })
}
