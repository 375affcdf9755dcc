//! The fields of symbols' names that change though the code does not.
//!
//! A kernel's name holds its file's device and inode numbers and its line. A new checkout changes them all, and one
//! added line changes many.

use crate::image::KERNEL_PREFIX;
use memchr::memmem;
use regex::bytes::{Captures, Regex};
use std::sync::LazyLock;

/// What the names that we promote hold before their field.
pub const PROMOTED_MARK: &str = "__offlink";
/// What CUDA and HIP put before the hash of a path.
const HASH_MARKS: [&str; 5] = ["__hip_cuid_", ".static.", ".intern.", "__static__", "__intern__"];

/// Each alternative has two groups: the text before a field, and the field.
static FIELD: LazyLock<Regex> = LazyLock::new(|| {
    let patterns = [
        format!("({KERNEL_PREFIX})([0-9a-f]{{1,8}}_[0-9a-f]{{1,8}})"),
        // Lines, and whatever else looks like one: any field may be replaced, since all are put back.
        "(_l)([0-9]{1,17})".into(),
        format!("({PROMOTED_MARK})([0-9]{{1,8}}_[0-9]{{1,8}})"),
        format!("({})([0-9a-f]{{1,16}})", HASH_MARKS.map(regex::escape).join("|")),
    ];
    Regex::new(&patterns.join("|")).expect("the patterns are valid")
});

/// The name with each field replaced by what `replacement` makes of it.
pub fn replace(name: &[u8], mut replacement: impl FnMut(&[u8]) -> String) -> Box<[u8]> {
    let is_of_kernel = memmem::find(name, KERNEL_PREFIX.as_bytes()).is_some();
    let replace_one = |found: &Captures| match found.extract() {
        (whole, [b"_l", _]) if !is_of_kernel => whole.to_vec(),
        (_, [before, field]) => [before, replacement(field).as_bytes()].concat(),
    };
    // Names of templates are long, and the pattern is slow. No field comes before the first mark.
    let marks = [KERNEL_PREFIX, PROMOTED_MARK].into_iter().chain(HASH_MARKS);
    let start = marks.filter_map(|mark| memmem::find(name, mark.as_bytes())).min();
    let Some((plain, rest)) = start.map(|start| name.split_at(start)) else { return name.into() };
    [plain, &FIELD.replace_all(rest, replace_one)].concat().into()
}

/// The name without its fields, to sort by.
pub fn stable(name: &[u8]) -> Box<[u8]> {
    replace(name, |_| String::new())
}
