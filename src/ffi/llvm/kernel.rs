//! Tells GPU kernels from other functions.

use super::global::{Global, GlobalKind};
use super::library::api;
use super::module::Module;

/// LLVM's numbers for the calling conventions of kernels.
const PTX_KERNEL: u32 = 71;
pub(super) const AMDGPU_KERNEL: u32 = 91;

impl Global<'_> {
    /// Whether a function is marked as a GPU kernel.
    pub fn is_gpu_kernel(self) -> bool {
        // SAFETY: only a function is asked for its convention.
        let convention = || unsafe { api().LLVMGetFunctionCallConv(self.raw()) };
        self.kind() == GlobalKind::Function
            && (matches!(convention(), PTX_KERNEL | AMDGPU_KERNEL) || self.text_attribute("kernel").is_some())
    }
}

impl Module<'_> {
    /// The defined functions that are marked as GPU kernels.
    pub fn kernels(&self) -> impl Iterator<Item = Global<'_>> {
        self.defined_functions().filter(|function| function.is_gpu_kernel())
    }
}
