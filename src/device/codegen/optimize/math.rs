//! `--device-math`: sets fast-math flags on the program's own operations.

use crate::cli::controls::Math;
use crate::ffi::llvm::fast_math::*;
use crate::ffi::llvm::{FloatOperation, Global, Module};

/// The vendors' math libraries, which depend on exact rounding.
const LIBRARY_PREFIXES: [&str; 4] = ["__ocml_", "__ocmlpriv_", "__nv_", "__internal_"];

pub fn relax(module: &Module, math: Math) {
    let flags_if = |is_wanted, flags| if is_wanted { flags } else { 0 };
    let flags = flags_if(math.contracts, CONTRACT)
        | flags_if(math.is_finite, NO_NANS | NO_INFINITIES)
        | flags_if(math.is_unsafe, REASSOCIATE | NO_SIGNED_ZEROS | RECIPROCALS | APPROXIMATE_FUNCTIONS);
    if flags == 0 {
        return;
    }
    let is_user_code = |function: &Global| !LIBRARY_PREFIXES.iter().any(|prefix| function.name_starts_with(prefix));
    let instructions = module.defined_functions().filter(is_user_code).flat_map(Global::instructions);
    for operation in instructions.filter_map(FloatOperation::new) {
        // Most library code was inlined when it was compiled. It rounds with `(x + c) - c` and finds rounding errors
        // with `(a + b) - a`, which reassociation would cancel.
        operation.allow(flags & !flags_if(operation.may_subtract(), REASSOCIATE));
    }
}
