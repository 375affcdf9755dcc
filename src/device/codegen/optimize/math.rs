//! `--device-math`: sets fast-math flags on the program's own operations.

use crate::cli::controls::Math;
use crate::device::abi::is_in_math_library;
use crate::ffi::llvm::fast_math::*;
use crate::ffi::llvm::{FloatOperation, Global, Module};

pub fn relax(module: &Module, math: Math) {
    let flags_if = |is_wanted, flags| if is_wanted { flags } else { 0 };
    let flags = flags_if(math.contracts, CONTRACT)
        | flags_if(math.is_finite, NO_NANS | NO_INFINITIES)
        | flags_if(math.is_unsafe, REASSOCIATE | NO_SIGNED_ZEROS | RECIPROCALS | APPROXIMATE_FUNCTIONS);
    if flags == 0 {
        return;
    }
    // The vendors' math libraries depend on exact rounding.
    let is_user_code = |function: &Global| !is_in_math_library(&function.name());
    let instructions = module.defined_functions().filter(is_user_code).flat_map(Global::instructions);
    for operation in instructions.filter_map(FloatOperation::new) {
        // Most library code was inlined when it was compiled. It rounds with `(x + c) - c` and finds rounding errors
        // with `(a + b) - a`, which reassociation would cancel.
        operation.allow(flags & !flags_if(operation.may_subtract(), REASSOCIATE));
    }
}
