//! How AMD's GPUs count registers.

/// The scalar registers of the stack pointer and the frame pointer. Every callee gives them back.
pub const STACK_POINTERS: [u64; 2] = [32, 33];

/// Whether the rules below have been checked against this GPU's.
pub fn are_known(processor: &str) -> bool {
    ["gfx9", "gfx10", "gfx11", "gfx120"].iter().any(|family| processor.starts_with(family))
        && !processor.contains("generic")
}

/// Whether the accumulation registers follow the vector registers in one file, so that a kernel's count is their sum.
pub fn are_in_one_file(processor: &str) -> bool {
    processor == "gfx90a" || processor.starts_with("gfx94") || processor.starts_with("gfx95")
}

/// The special scalar registers that count towards a kernel's total, and the least that they add to it.
pub fn special(processor: &str, with_flat_scratch: bool) -> (Vec<String>, u64) {
    if with_flat_scratch && processor.starts_with("gfx9") {
        (vec!["vcc".into(), "flat_scratch".into()], 6)
    } else {
        (vec!["vcc".into()], 2)
    }
}

/// Whether the calling convention of every release has a callee preserve this register of the bank `v`, `a` or `s`.
/// They come in stripes of eight.
pub fn is_preserved(bank: char, number: u64) -> bool {
    match bank {
        'v' => number >= 40 && !(number / 8).is_multiple_of(2),
        's' => (34..40).contains(&number) || number >= 48 && (number / 8).is_multiple_of(2),
        _ => false,
    }
}
