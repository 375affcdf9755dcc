//! Splits PTX text into tokens.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token<'a> {
    /// Without its leading dot.
    Directive(&'a str),
    /// A name or a mnemonic, with any dotted suffixes.
    Word(&'a str),
    Number(&'a str),
    String,
    Mark(char),
    End,
}

impl fmt::Display for Token<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Directive(name) => write!(f, "`.{name}`"),
            Self::Word(text) | Self::Number(text) => write!(f, "`{text}`"),
            Self::String => f.write_str("a string"),
            Self::Mark(mark) => write!(f, "`{}`", mark.escape_debug()),
            Self::End => f.write_str("the end of the file"),
        }
    }
}

pub struct Lexer<'a> {
    rest: &'a str,
    /// The line of the token last returned.
    pub line: u32,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { rest: text, line: 1 }
    }

    pub fn next_token(&mut self) -> Token<'a> {
        self.skip_blanks_and_comments();
        let Some(first) = self.rest.chars().next() else { return Token::End };
        match first {
            '.' => Token::Directive(&self.take_word(false)[1..]),
            '0'..='9' => Token::Number(self.take_word(true)),
            'a'..='z' | 'A'..='Z' | '_' | '$' | '%' => Token::Word(self.take_word(true)),
            '"' => {
                self.take(1);
                self.take_through("\"");
                Token::String
            }
            _ => {
                self.take(first.len_utf8());
                Token::Mark(first)
            }
        }
    }

    /// Drops the rest of the current line.
    pub fn skip_line(&mut self) {
        self.take_through("\n");
    }

    fn skip_blanks_and_comments(&mut self) {
        loop {
            self.take(self.rest.len() - self.rest.trim_ascii_start().len());
            match self.rest.as_bytes() {
                [b'/', b'/', ..] => self.skip_line(),
                [b'/', b'*', ..] => {
                    self.take(2);
                    self.take_through("*/");
                }
                _ => return,
            }
        }
    }

    fn take_word(&mut self, with_dots: bool) -> &'a str {
        let mut length = 1;
        loop {
            match &self.rest.as_bytes()[length..] {
                [b':', b':', ..] => length += 2,
                [b'.', ..] if with_dots => length += 1,
                [byte, ..] if byte.is_ascii_alphanumeric() || b"_$".contains(byte) => length += 1,
                _ => return self.take(length),
            }
        }
    }

    fn take_through(&mut self, end: &str) {
        self.take(self.rest.find(end).map_or(self.rest.len(), |start| start + end.len()));
    }

    fn take(&mut self, length: usize) -> &'a str {
        let taken;
        (taken, self.rest) = self.rest.split_at(length);
        self.line += taken.bytes().filter(|&byte| byte == b'\n').count() as u32;
        taken
    }
}
