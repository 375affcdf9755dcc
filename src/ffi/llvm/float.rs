//! The fast-math flags of instructions.
#![allow(non_upper_case_globals)]

use super::bindings::*;
use super::library::api;
use super::value::Value;

/// LLVM's fast-math flags, as in `llvm-c/Core.h`.
pub mod fast_math {
    pub const REASSOCIATE: u32 = 1 << 0;
    pub const NO_NANS: u32 = 1 << 1;
    pub const NO_INFINITIES: u32 = 1 << 2;
    pub const NO_SIGNED_ZEROS: u32 = 1 << 3;
    pub const RECIPROCALS: u32 = 1 << 4;
    pub const CONTRACT: u32 = 1 << 5;
    pub const APPROXIMATE_FUNCTIONS: u32 = 1 << 6;
}

/// An instruction that can have fast-math flags.
#[derive(Clone, Copy)]
pub struct FloatOperation<'m>(Value<'m>);

impl<'m> FloatOperation<'m> {
    pub fn new(value: Value<'m>) -> Option<Self> {
        // SAFETY: the value is live.
        let is_one = unsafe {
            !api().LLVMIsAInstruction(value.raw).is_null() && api().LLVMCanValueUseFastMathFlags(value.raw) != 0
        };
        is_one.then_some(FloatOperation(value))
    }

    /// True for a subtraction, and for adding a constant, which is how LLVM writes subtracting one.
    pub fn may_subtract(self) -> bool {
        // SAFETY: the value is an instruction.
        match unsafe { api().LLVMGetInstructionOpcode(self.0.raw) } {
            LLVMFSub => true,
            LLVMFAdd => self.0.operands().any(Value::is_constant),
            _ => false,
        }
    }

    pub fn allows(self, flags: u32) -> bool {
        // SAFETY: the instruction can have the flags.
        unsafe { api().LLVMGetFastMathFlags(self.0.raw) & flags == flags }
    }

    pub fn allow(self, flags: u32) {
        // SAFETY: the instruction can have the flags.
        unsafe { api().LLVMSetFastMathFlags(self.0.raw, api().LLVMGetFastMathFlags(self.0.raw) | flags) };
    }
}
