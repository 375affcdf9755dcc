//! Reads little-endian fields with bounds checks, since their offsets come from the file and may be wrong.

use anyhow::{Context, Result};
use std::ffi::CStr;

#[derive(Clone, Copy)]
pub struct Fields<'a>(pub &'a [u8]);

impl<'a> Fields<'a> {
    pub fn bytes(self, start: usize, length: usize) -> Result<&'a [u8]> {
        self.0.get(start..).and_then(|rest| rest.get(..length)).context("an offset or size points past its end")
    }

    pub fn table(self, start: usize, count: usize, row_bytes: usize) -> Result<impl Iterator<Item = Fields<'a>>> {
        Ok(self.bytes(start, count.saturating_mul(row_bytes))?.chunks(row_bytes).map(Fields))
    }

    pub fn integer(self, start: usize, length: usize) -> Result<u64> {
        Ok(self.bytes(start, length)?.iter().rfold(0, |high, &byte| high << 8 | u64::from(byte)))
    }

    /// An offset or size of 64 bits.
    pub fn offset(self, start: usize) -> Result<usize> {
        Ok(self.integer(start, 8)?.try_into()?)
    }

    pub fn text(self, start: usize) -> Result<&'a str> {
        let text = self.0.get(start..).and_then(|rest| CStr::from_bytes_until_nul(rest).ok());
        text.context("a string lies past its end")?.to_str().context("a string is not UTF-8")
    }
}
