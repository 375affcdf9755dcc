//! Response files, with the quoting of GNU tools.

use anyhow::{Context, Result, bail, ensure};
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;
use std::{fs, io};

const MOST_NESTING: usize = 64;
const MOST_FILES: usize = 10_000;

/// Replaces each `@file` by its words. As in GNU ld, the name of a missing file stays an ordinary argument.
pub fn expand(arguments: Vec<OsString>) -> Result<Vec<OsString>> {
    let mut expansion = Expansion { words: Vec::new(), open: Vec::new(), files_read: 0 };
    expansion.add(arguments)?;
    Ok(expansion.words)
}

struct Expansion {
    words: Vec<OsString>,
    /// The `@file` arguments that are being expanded, the outermost first.
    open: Vec<OsString>,
    files_read: usize,
}

impl Expansion {
    fn add(&mut self, arguments: Vec<OsString>) -> Result<()> {
        for argument in arguments {
            match argument.as_bytes().strip_prefix(b"@").map(|path| self.read(Path::new(OsStr::from_bytes(path)))) {
                Some(Ok(Some(words))) => {
                    self.open.push(argument);
                    self.add(words)?;
                    self.open.pop();
                }
                Some(Err(error)) => return Err(error.context(format!("response file {}", argument.display()))),
                Some(Ok(None)) | None => self.words.push(argument),
            }
        }
        Ok(())
    }

    fn read(&mut self, path: &Path) -> Result<Option<Vec<OsString>>> {
        ensure!(
            self.open.iter().all(|open| open.as_bytes()[1..] != *path.as_os_str().as_bytes()),
            "it includes itself"
        );
        ensure!(self.open.len() < MOST_NESTING, "response files nest more than {MOST_NESTING} deep");
        ensure!(self.files_read < MOST_FILES, "a link may read at most {MOST_FILES} response files");
        self.files_read += 1;
        match fs::read(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            text => split(&text.context("cannot read it")?).map(Some),
        }
    }
}

pub fn split(text: &[u8]) -> Result<Vec<OsString>> {
    ensure!(!text.contains(&0), "it holds NUL bytes; if it is UTF-16, save it as UTF-8");
    let mut bytes = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text).iter().copied();
    let mut words = Vec::new();
    let (mut word, mut quote) = (None::<Vec<u8>>, None);
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => word.get_or_insert_default().push(bytes.next().unwrap_or(byte)),
            _ if quote == Some(byte) => quote = None,
            b'"' | b'\'' if quote.is_none() => {
                quote = Some(byte);
                word.get_or_insert_default();
            }
            _ if quote.is_none() && byte.is_ascii_whitespace() => words.extend(word.take()),
            _ => word.get_or_insert_default().push(byte),
        }
    }
    if let Some(quote) = quote {
        bail!("a {} quote is never closed", char::from(quote));
    }
    Ok(words.into_iter().chain(word).map(OsString::from_vec).collect())
}

/// The text of a response file that holds `words`.
pub fn join<'a>(words: impl IntoIterator<Item = &'a OsStr>) -> Vec<u8> {
    let mut text = Vec::new();
    for word in words {
        text.push(b'"');
        for &byte in word.as_bytes() {
            if matches!(byte, b'"' | b'\\') {
                text.push(b'\\');
            }
            text.push(byte);
        }
        text.extend(b"\"\n");
    }
    text
}

/// Expands a line that another program will also read. None if that fails, or if a file is a pipe, which can be read
/// only once.
pub fn peek(arguments: &[OsString]) -> Option<Vec<OsString>> {
    let mut files = arguments.iter().filter_map(|word| word.as_bytes().strip_prefix(b"@"));
    let is_pipe = |name| fs::metadata(OsStr::from_bytes(name)).is_ok_and(|file| !file.is_file());
    (!files.any(is_pipe)).then(|| expand(arguments.to_vec()).ok())?
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn quotes_escapes_and_line_ends() {
        let words = split("\u{feff}a\r\n'b c'\"d\" e\\ f \"\" \"g'\\\"\"\n".as_bytes()).unwrap();
        assert_eq!(words, ["a", "b cd", "e f", "", "g'\""]);
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn joined_words_split_back(words in prop::collection::vec(prop::collection::vec(1u8.., 0..8), 0..8)) {
            let words: Vec<_> = words.into_iter().map(OsString::from_vec).collect();
            prop_assert_eq!(split(&join(words.iter().map(OsString::as_os_str))).unwrap(), words);
        }
    }
}
