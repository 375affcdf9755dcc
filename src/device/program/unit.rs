//! One input of a target's link, with its summary.

use super::summary::{Summary, Symbol};
use crate::device::abi::KERNEL_START;
use crate::device::settings::Settings;
use crate::select::DeviceInput;

index_vec::define_index_type! {
    /// A unit's place in the order of the link line.
    pub struct UnitId = u32;
}

pub struct Unit {
    pub input: DeviceInput,
    pub summary: Summary,
}

impl Unit {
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

    /// Whether it is offlink's OpenMP runtime or a piece of its support library.
    pub fn is_offlinks(&self) -> bool {
        self.input.origin.starts_with("offlink's ")
    }

    /// Whether it is the OpenMP device runtime.
    pub fn is_runtime(&self) -> bool {
        let is_entry = |symbol: &Symbol| symbol.is_global_definition() && *symbol.name == *KERNEL_START.as_bytes();
        !self.summary.is_ready_made && self.summary.symbols.iter().any(is_entry)
    }
}
