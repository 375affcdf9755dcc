//! One input of a target's link, with its summary.

use super::summary::{self, Depth, Summary, Symbol};
use crate::device::abi::{KERNEL_START, Name};
use crate::device::environment::Environment;
use crate::device::settings::Settings;
use crate::select::DeviceInput;
use anyhow::Result;
use std::env;
use std::path::Path;

index_vec::define_index_type! {
    /// A unit's place in the order of the link line.
    pub struct UnitId = u32;
}

pub struct Unit {
    pub input: DeviceInput,
    pub summary: Summary,
    pub supplier: Supplier,
}

/// Whose code an input is. All but the first kind are *fallbacks*: they come last, and a program uses little of them.
#[derive(Clone, Copy, PartialEq)]
pub enum Supplier {
    /// The program's objects and libraries, and those of its compiler, such as LLVM's OpenMP runtime.
    Build,
    /// A vendor's math library, or a file that `--builtin-bitcode` names.
    Vendor,
    /// offlink's OpenMP runtime, or a piece of its support library.
    Offlink,
}

impl Unit {
    /// Summarizes the input. Of a lazy one, only the names are read.
    pub fn read(environment: &Environment, mut input: DeviceInput, supplier: Supplier) -> Result<Unit> {
        let file = input.origin.clone();
        // Until the input is read, an error can name only the source's stem.
        input.origin = source_of_temporary(&file, "").unwrap_or(input.origin);
        let depth = if input.is_lazy { Depth::Names } else { Depth::Full };
        let mut summary = summary::summarize(environment, &input, depth)?;
        input.code = summary.lowered.take().map_or(input.code, |code| code.leak());
        input.origin = source_of_temporary(&file, &summary.source).unwrap_or(input.origin);
        Ok(Unit { input, summary, supplier })
    }

    /// The names that it defines for other inputs.
    pub fn definitions(&self) -> impl Iterator<Item = &Name> {
        self.summary.symbols.iter().filter(|symbol| symbol.is_global_definition()).map(|symbol| &symbol.name)
    }

    /// Updates the summary for options of LLVM's AMD back end that internalize or inline all functions, so that the
    /// plan allows for them.
    pub fn follow_options(&mut self, settings: &Settings) {
        let (hides, inlines) = (settings.hides_functions, settings.forbids_calls());
        let symbols = self.summary.symbols.iter_mut().filter(|_| !self.summary.is_ready_made);
        for function in symbols.filter(|symbol| symbol.is_code && !symbol.is_kernel) {
            function.is_public &= !hides;
            function.as_callee.is_always_inlined |= inlines && !function.as_callee.is_never_inlined;
        }
    }

    pub fn is_fallback(&self) -> bool {
        self.supplier != Supplier::Build
    }

    /// Whether it is the program's own: neither a fallback nor the OpenMP runtime.
    pub fn is_own(&self) -> bool {
        !self.is_fallback() && !self.is_runtime()
    }

    /// Whether it is the OpenMP device runtime.
    pub fn is_runtime(&self) -> bool {
        let is_entry = |symbol: &Symbol| symbol.is_global_definition() && *symbol.name == *KERNEL_START.as_bytes();
        !self.summary.is_ready_made && self.summary.symbols.iter().any(is_entry)
    }
}

/// What to call a temporary object in messages. A command that compiles and links gives us `/tmp/main-1f2e3d.o`, which
/// is gone when the user reads about it.
fn source_of_temporary(origin: &str, source: &str) -> Option<String> {
    let (stem, random) = origin.strip_suffix(".o")?.rsplit_once('-')?;
    let is_random = random.len() == 6 && random.bytes().all(|byte| byte.is_ascii_hexdigit());
    let stem = Path::new(stem).strip_prefix(env::temp_dir()).ok().filter(|_| is_random)?.to_str()?;
    let has_stem = Path::new(source).file_stem().and_then(|own| own.to_str()).is_some_and(|own| stem.starts_with(own));
    Some(if has_stem { source.into() } else { format!("the source file {stem}") })
}
