//! ptxas as the cache's keys see it. A site's `ptxas` may only start the real one, as a script does. Such a file stays the same when
//! the real one is replaced.

use crate::cache::Key;
use crate::device::codegen::{self, Method, Workshop};
use crate::device::fingerprint;
use crate::ffi::llvm::{Context, FileType};
use crate::session::output_of;
use anyhow::Result;
use std::path::Path;
use std::process::Command;

const PROBE: &str = "\
define ptx_kernel void @probe(ptr %list, i64 %at) {
  %place = getelementptr float, ptr %list, i64 %at
  %old = load float, ptr %place
  %new = fdiv float 3.0, %old
  store float %new, ptr %list
  ret void
}";

/// A ptxas that only starts the real one is known by the version that it reports, and by what it makes of a small kernel.
pub fn key(workshop: &Workshop, ptxas: &Path, method: &Method) -> Result<Key> {
    let Workshop { session, llvm, ref stem, .. } = *workshop;
    let cubin = || {
        let (machine, context) = (method.target_machine(llvm)?, Context::new(llvm));
        let mut module = context.parse_text(PROBE)?;
        machine.adopt(&mut module);
        let workshop = Workshop { session, llvm, ptxas: Some(ptxas), tools: None, stem: format!("{stem}.probe") };
        codegen::assemble(&workshop, method, None, machine.emit(module, FileType::Assembly)?)
    };
    let asks = !session.options.dry_run && fingerprint::is_ptxas_indirect(session, ptxas)?;
    // Whatever fails here fails again for the parts, and is reported then.
    let behaviour = asks.then(|| (output_of(Command::new(ptxas).arg("--version")).ok(), cubin().ok()));
    Ok(Key::of(&(fingerprint::of_file(session, ptxas)?, behaviour)))
}
