//! The functions that a CPU's back end may call though the bitcode does not. A program's own must be there for that.

use crate::device::abi::{is_listed, starts_with_any};

const MEMORY: &str = "memcpy memmove memset memcmp bcmp strlen";
/// Each also with `f` or `l`, for its other types.
const MATH: &str = "acos asin atan atan2 cbrt ceil copysign cos cosh exp exp10 exp2 floor fma fmax fmaximum fmaximum_num \
    fmin fminimum fminimum_num fmod frexp ldexp llrint llround log log10 log2 lrint lround modf nearbyint pow rint round \
    roundeven sin sincos sinh sqrt tan tanh trunc";
/// The compiler's support library has these after two underscores, beside those like `udivti3`.
const HELPERS: [&str; 4] = ["fix", "float", "atomic_", "stack_chk_"];

pub fn may_be_added(name: &[u8]) -> bool {
    if let Some(rest) = name.strip_prefix(b"__") {
        let is_arithmetic = matches!(rest, [word @ .., b'2'..=b'4'] if word.iter().all(u8::is_ascii_lowercase));
        return is_arithmetic || starts_with_any(rest, &HELPERS);
    }
    let is_math = |function: &str| matches!(name.strip_prefix(function.as_bytes()), Some([] | [b'f' | b'l']));
    is_listed(MEMORY, name) || MATH.split(' ').any(is_math)
}
