//! How GNU ld, gold, lld and mold cut a command line into options, values and files.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Argument<'a> {
    File(&'a OsStr),
    /// An option without a value. Its name has no dashes.
    Switch(&'a [u8]),
    Valued(&'a [u8], &'a OsStr),
}

const VALUED_LETTERS: &[u8] = b"AFGILOPRTYabcefhlmouyz";

/// Long options whose value may be the next word.
const VALUED_NAMES: &str = "Map Tbss Tdata Tldata-segment Trodata-segment Ttext Ttext-segment architecture assert audit \
    auxiliary call-graph-ordering-file compress-debug-sections dT default-script defsym depaudit dependency-file \
    dynamic-linker dynamic-list entry error-handling-script error-limit exclude-libs export-dynamic-symbol \
    export-dynamic-symbol-list filter fini flavor format gpsize hash-style image-base init just-symbols keep-unique \
    library library-path mllvm mri-script oformat opt-remarks-filename opt-remarks-format opt-remarks-passes \
    orphan-handling out-implib output pack-dyn-relocs plugin plugin-opt reproduce require-defined retain-symbols-file \
    rpath rpath-link script section-start soname sort-section spare-dynamic-tags symbol-ordering-file sysroot \
    task-link thinlto-cache-policy thread-count trace-symbol undefined undefined-glob unresolved-symbols \
    version-script wrap";

/// Splits `name=value`.
pub fn split_value(word: &[u8]) -> (&[u8], Option<&OsStr>) {
    match memchr::memchr(b'=', word) {
        Some(equals) => (&word[..equals], Some(OsStr::from_bytes(&word[equals + 1..]))),
        None => (word, None),
    }
}

/// A flag and its value as one word.
pub fn joined(flag: &str, value: impl AsRef<OsStr>) -> OsString {
    OsString::from_iter([flag.as_ref(), value.as_ref()])
}

/// Each argument, and the words that it takes.
pub fn arguments(mut words: &[OsString]) -> impl Iterator<Item = (Argument<'_>, &[OsString])> {
    std::iter::from_fn(move || {
        let (argument, length) = (!words.is_empty()).then(|| first_argument(words))?;
        Some((argument, words.split_off(..length)?))
    })
}

/// The argument that `words` starts with, and how many words it takes.
pub fn first_argument(words: &[OsString]) -> (Argument<'_>, usize) {
    let word = words[0].as_bytes();
    let (body, is_long) = match word {
        [b'-', b'-', body @ ..] => (body, true),
        [b'-', body @ ..] if !body.is_empty() => (body, false),
        _ => return (Argument::File(&words[0]), 1),
    };
    let with_next = |name| words.get(1).map_or((Argument::Switch(name), 1), |next| (Argument::Valued(name, next), 2));
    let (name, joined) = split_value(body);
    // To GNU ld, `-output` is `-o utput`.
    let may_be_long = name.len() > 1 && (is_long || name[0] != b'o');
    if may_be_long && VALUED_NAMES.split(' ').any(|valued| valued.as_bytes() == name) {
        return joined.map_or_else(|| with_next(name), |value| (Argument::Valued(name, value), 1));
    }
    match body {
        [letter] if !is_long && VALUED_LETTERS.contains(letter) => with_next(body),
        [b'l' | b'L' | b'o' | b'u' | b'e' | b'T' | b'R', value @ ..] if !is_long && !is_long_switch(body) => {
            (Argument::Valued(&body[..1], OsStr::from_bytes(value)), 1)
        }
        _ => (Argument::Switch(body), 1),
    }
}

/// Whether this is a long switch written with one dash. `-export-dynamic` would otherwise read as `-e xport-dynamic`.
fn is_long_switch(body: &[u8]) -> bool {
    ["export-", "eh-frame", "enable-", "emit-", "end-", "error-", "unique"]
        .iter()
        .any(|start| body.starts_with(start.as_bytes()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn first(line: &str) -> String {
        let words: Vec<_> = line.split(' ').map(OsString::from).collect();
        match first_argument(&words) {
            (Argument::File(path), length) => format!("file {} {length}", path.display()),
            (Argument::Switch(name), length) => format!("{} {length}", name.escape_ascii()),
            (Argument::Valued(name, value), length) => format!("{}:{} {length}", name.escape_ascii(), value.display()),
        }
    }

    #[test]
    fn every_spelling_of_a_value() {
        for (line, expected) in [
            ("-lm x", "l:m 1"),
            ("-l m", "l:m 2"),
            ("-l:a=b.a", "l::a=b.a 1"),
            ("--library=m", "library:m 1"),
            ("-L=/lib", "L:=/lib 1"),
            ("-soname libx.so", "soname:libx.so 2"),
            ("-Ttext=0", "Ttext:0 1"),
            ("-Tlink.ld", "T:link.ld 1"),
            ("-output x", "o:utput 1"),
            ("-export-dynamic x.o", "export-dynamic 1"),
            ("-end-group", "end-group 1"),
            ("-o", "o 1"),
            ("- x", "file - 1"),
        ] {
            assert_eq!(first(line), expected, "{line}");
        }
    }
}
