//! A PTX file, as text and as a syntax tree.

use anyhow::{Result, anyhow};

use crate::ptx;

pub struct PtxFile {
    /// For messages.
    pub name: String,
    pub text: String,
}

pub(crate) struct ParsedFile<'a> {
    pub name: &'a str,
    pub module: ptx::Module<'a>,
}

impl PtxFile {
    pub(crate) fn parse(&self) -> Result<ParsedFile<'_>> {
        let module = ptx::parse(&self.text).map_err(|error| anyhow!("{}:{error}", self.name))?;
        Ok(ParsedFile { name: &self.name, module })
    }
}
