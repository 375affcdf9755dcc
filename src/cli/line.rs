//! What a linker's command line says about its inputs and its output.

use super::ld_syntax::{self, Argument};
use crate::ffi::file_system::identity;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

#[derive(Default)]
pub struct Line<'a> {
    pub inputs: Vec<LineInput<'a>>,
    pub library_folders: Vec<&'a OsStr>,
    pub run_paths: Vec<&'a OsStr>,
    pub sysroot: Option<&'a Path>,
    /// Symbols that pull in archive members though no object refers to them.
    pub required: Vec<&'a [u8]>,
    /// The symbols of `--wrap`.
    pub wrapped: Vec<&'a [u8]>,
    pub has_undefined_glob: bool,
    pub collects_garbage: bool,
    pub has_default_folders: bool,
    /// `--no-canonical-prefixes`: find the compiler's installation from the path that it was called by, without
    /// following symbolic links.
    pub keeps_prefixes: bool,
    /// The index of the first word after `-o OUT`.
    pub after_output: usize,
    output: Option<&'a Path>,
    is_relocatable: bool,
}

#[derive(Clone, Copy)]
pub struct LineInput<'a> {
    pub source: Source<'a>,
    pub state: PositionalOptions,
}

#[derive(Clone, Copy)]
pub enum Source<'a> {
    File(&'a Path),
    /// What follows `-l`.
    Library(&'a OsStr),
    Script(&'a Path),
}

/// The options that apply to the inputs after them.
#[derive(Clone, Copy, Default)]
pub struct PositionalOptions {
    pub is_static: bool,
    pub is_whole_archive: bool,
    /// Set between `--start-lib` and `--end-lib`, where objects count as archive members.
    has_lazy_objects: bool,
    pub is_as_needed: bool,
    /// The same number for the inputs of one `--start-group` or `--start-lib`.
    pub group: Option<usize>,
    /// Set by `--format=binary`.
    is_raw_data: bool,
}

impl PositionalOptions {
    /// Whether an object is linked only if something needs it.
    pub fn is_lazy(&self, is_in_archive: bool) -> bool {
        (is_in_archive || self.has_lazy_objects) && !self.is_whole_archive
    }
}

impl<'a> Line<'a> {
    pub fn parse(words: &'a [OsString]) -> Line<'a> {
        let mut parser = Parser { line: Line { has_default_folders: true, ..Line::default() }, ..Parser::default() };
        let mut position = 0;
        for (argument, own) in ld_syntax::arguments(words) {
            position += own.len();
            match argument {
                Argument::File(path) => parser.add(Source::File(path.as_ref())),
                Argument::Switch(name) => parser.switch(name),
                Argument::Valued(name, value) => parser.valued(name, value, position),
            }
        }
        parser.line
    }

    pub fn output(&self) -> &'a Path {
        self.output.unwrap_or("a.out".as_ref())
    }

    pub fn is_relocatable(&self) -> bool {
        self.is_relocatable
    }

    /// Whether the line names this existing file as an input.
    pub fn reads(&self, file: &Path) -> bool {
        identity(file).is_some_and(|own| {
            self.inputs.iter().any(|input| match input.source {
                Source::File(path) | Source::Script(path) => identity(path) == Some(own),
                Source::Library(_) => false,
            })
        })
    }
}

#[derive(Default)]
struct Parser<'a> {
    line: Line<'a>,
    state: PositionalOptions,
    saved_states: Vec<PositionalOptions>,
    group: Option<usize>,
    lazy_group: Option<usize>,
}

impl<'a> Parser<'a> {
    fn add(&mut self, source: Source<'a>) {
        if !self.state.is_raw_data {
            let (group, has_lazy_objects) = (self.group.or(self.lazy_group), self.lazy_group.is_some());
            self.line
                .inputs
                .push(LineInput { source, state: PositionalOptions { group, has_lazy_objects, ..self.state } });
        }
    }

    fn switch(&mut self, name: &[u8]) {
        match name {
            b"Bstatic" | b"static" | b"dn" | b"non_shared" => self.state.is_static = true,
            b"Bdynamic" | b"dy" | b"call_shared" => self.state.is_static = false,
            b"whole-archive" => self.state.is_whole_archive = true,
            b"no-whole-archive" => self.state.is_whole_archive = false,
            b"as-needed" => self.state.is_as_needed = true,
            b"no-as-needed" => self.state.is_as_needed = false,
            b"start-lib" => self.lazy_group = Some(self.line.inputs.len()),
            b"end-lib" => self.lazy_group = None,
            b"push-state" => self.saved_states.push(self.state),
            b"pop-state" => self.state = self.saved_states.pop().unwrap_or(self.state),
            b"start-group" | b"(" => self.group = Some(self.line.inputs.len()),
            b"end-group" | b")" => self.group = None,
            b"r" | b"i" | b"Ur" | b"relocatable" => self.line.is_relocatable = true,
            b"gc-sections" => self.line.collects_garbage = true,
            b"no-gc-sections" => self.line.collects_garbage = false,
            b"nostdlib" => self.line.has_default_folders = false,
            _ => {}
        }
    }

    fn valued(&mut self, name: &[u8], value: &'a OsStr, end: usize) {
        match name {
            b"l" | b"library" => self.add(Source::Library(value)),
            b"T" | b"script" | b"dT" | b"default-script" => self.add(Source::Script(value.as_ref())),
            b"L" | b"library-path" => self.line.library_folders.push(value),
            b"rpath" => self.line.run_paths.push(value),
            b"sysroot" => self.line.sysroot = Some(value.as_ref()),
            b"o" | b"output" => (self.line.output, self.line.after_output) = (Some(value.as_ref()), end),
            b"u" | b"undefined" | b"require-defined" | b"e" | b"entry" | b"init" | b"fini" => {
                self.line.required.push(value.as_bytes());
            }
            b"defsym" => self.line.required.extend(ld_syntax::split_value(value.as_bytes()).1.map(OsStr::as_bytes)),
            b"undefined-glob" => self.line.has_undefined_glob = true,
            b"wrap" => self.line.wrapped.push(value.as_bytes()),
            b"b" | b"format" => self.state.is_raw_data = value == "binary",
            _ => {}
        }
    }
}
