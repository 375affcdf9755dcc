//! The commands of a linker script that bear on which files get linked. All others are skipped.

use anyhow::{Context, Result, bail};

#[derive(Debug, PartialEq, Eq)]
pub enum ScriptCommand<'a> {
    /// Paths and `-lname` words. A comma that touches one is left in it: see `between_commas`.
    Input(Vec<&'a [u8]>),
    /// Like `Input`, but the archives are searched repeatedly until no more members are taken.
    Group(Vec<&'a [u8]>),
    Include(&'a [u8]),
    SearchDir(Vec<&'a [u8]>),
    /// Symbols that pull in archive members.
    Require(Vec<&'a [u8]>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Token<'a> {
    Word(&'a [u8]),
    Mark(u8),
}

pub fn parse(text: &[u8]) -> Result<Vec<ScriptCommand<'_>>> {
    let mut tokens = tokenize(text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text))?.into_iter().peekable();
    let mut commands = Vec::new();
    let mut braces = 0usize;
    while let Some(token) = tokens.next() {
        let command = match token {
            Token::Mark(b'{') => {
                braces += 1;
                continue;
            }
            Token::Mark(b'}') => {
                braces = braces.saturating_sub(1);
                continue;
            }
            _ if braces > 0 => continue,
            Token::Word(b"INCLUDE") => {
                let Some(Token::Word(path)) = tokens.next() else { bail!("INCLUDE names no file") };
                commands.push(ScriptCommand::Include(path));
                continue;
            }
            Token::Word(b"INPUT" | b"STARTUP") => ScriptCommand::Input,
            Token::Word(b"GROUP") => ScriptCommand::Group,
            Token::Word(b"SEARCH_DIR") => ScriptCommand::SearchDir,
            Token::Word(b"EXTERN" | b"ENTRY") => ScriptCommand::Require,
            _ => continue,
        };
        if tokens.next_if_eq(&Token::Mark(b'(')).is_some() {
            commands.push(command(list(&mut tokens)?));
        }
    }
    Ok(commands)
}

/// Splits a word at its commas. GNU ld and gold take a comma that touches a name as part of it. By GNU's manual it
/// separates names, so another linker may differ.
pub fn between_commas(word: &[u8]) -> impl Iterator<Item = &[u8]> {
    word.split(|&byte| byte == b',').filter(|name| !name.is_empty())
}

/// The words up to the parenthesis that closes the list, those inside `AS_NEEDED(...)` included.
fn list<'a>(tokens: &mut impl Iterator<Item = Token<'a>>) -> Result<Vec<&'a [u8]>> {
    let (mut words, mut depth) = (Vec::new(), 1usize);
    while depth > 0 {
        match tokens.next().context("a parenthesis is never closed")? {
            Token::Mark(b'(') => depth += 1,
            Token::Mark(b')') => depth -= 1,
            Token::Mark(_) | Token::Word(b"AS_NEEDED") => {}
            Token::Word(word) => words.push(word),
        }
    }
    Ok(words)
}

fn tokenize(mut text: &[u8]) -> Result<Vec<Token<'_>>> {
    const MARKS: &[u8] = b"(){},;";
    let mut tokens = Vec::new();
    loop {
        text = text.trim_ascii_start();
        let length = match text {
            [] => return Ok(tokens),
            [b'/', b'*', rest @ ..] => memchr::memmem::find(rest, b"*/").context("a comment is never closed")? + 4,
            [b'#', ..] => memchr::memchr(b'\n', text).unwrap_or(text.len()),
            [b'"', rest @ ..] => {
                let length = memchr::memchr(b'"', rest).context("a quote is never closed")?;
                tokens.push(Token::Word(&rest[..length]));
                length + 2
            }
            [mark, ..] if MARKS.contains(mark) => {
                tokens.push(Token::Mark(*mark));
                1
            }
            _ => {
                let ends = |byte: &u8| byte.is_ascii_whitespace() || b"(){};\"".contains(byte);
                let length = text.iter().position(ends).unwrap_or(text.len());
                tokens.push(Token::Word(&text[..length]));
                length
            }
        };
        text = &text[length..];
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn finds_the_commands_among_others() {
        let text = b"/* GROUP(no) */ OUTPUT_FORMAT(elf64-x86-64)\r\nSEARCH_DIR(\"=/a b\");\n# INPUT(no)\n\
            SECTIONS { .text : { INCLUDE inner *(.text) } } GROUP ( x,1.so , -lm AS_NEEDED ( y.so ) ) INCLUDE z";
        let expected = [
            ScriptCommand::SearchDir(vec![b"=/a b"]),
            ScriptCommand::Group(vec![b"x,1.so", b"-lm", b"y.so"]),
            ScriptCommand::Include(b"z"),
        ];
        assert_eq!(parse(text).unwrap(), expected);
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn spacing_does_not_matter(names in prop::collection::vec("[a-z./-]{1,6}", 1..5), gap in r"( | ,|\r\n|\t| /\* \) \*/ ){1,3}") {
            let text = format!("INPUT({gap}{}{gap})", names.join(&gap));
            prop_assert_eq!(parse(text.as_bytes()).unwrap(), [ScriptCommand::Input(names.iter().map(|name| name.as_bytes()).collect())]);
            prop_assert!(parse(&text.as_bytes()[..text.len() - 1]).is_err());
        }
    }
}
