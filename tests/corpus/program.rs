//! A corpus program: its sources, and the comments that say how to build it and what to expect.

use std::fs;
use std::path::{Path, PathBuf};

use crate::common::{Language, Target, repository};

pub struct Program {
    /// In the order of their names, which is the link order.
    sources: Vec<PathBuf>,
    pub language: Language,
    main_text: String,
}

impl Program {
    pub fn read(folder: &Path) -> Self {
        let files = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
        let mut sources: Vec<_> = files.filter(|file| Language::of(file).is_some()).collect();
        sources.sort();
        let main = sources.iter().find(|source| source.file_stem().unwrap() == "main").expect("main.c or main.cpp");
        Self { language: Language::of(main).unwrap(), main_text: fs::read_to_string(main).unwrap(), sources }
    }

    /// What follows `// KEY: ` on each such line of the main file.
    pub fn directives(&self, key: &str) -> impl Iterator<Item = &str> {
        directives(&self.main_text, key)
    }

    pub fn words(&self, key: &str) -> impl Iterator<Item = &str> {
        self.directives(key).flat_map(str::split_whitespace)
    }

    pub fn expected_output(&self) -> String {
        let lines: Vec<_> = self.directives("prints").collect();
        if lines.is_empty() { "passed\n".into() } else { lines.join("\n") + "\n" }
    }

    /// Returns the objects' paths.
    pub fn compile(&self, target: Target, folder: &Path) -> Vec<PathBuf> {
        let include = format!("-I{}", repository("tests/corpus/programs").display());
        let flags: Vec<_> = self.words("flags").chain([include.as_str()]).collect();
        let compile = |source| match directives(&fs::read_to_string(source).unwrap(), "compile").next() {
            None => target.compile(folder, source, &flags),
            Some("ready-made") => target.compile_ready_made(folder, source, &flags),
            Some("device-only") => target.compile_device_only(folder, source),
            Some(other) => panic!("no way to compile is called {other}"),
        };
        self.sources.iter().map(|source| folder.join(compile(source))).collect()
    }
}

fn directives<'text>(text: &'text str, key: &str) -> impl Iterator<Item = &'text str> {
    text.lines().filter_map(move |line| line.strip_prefix("// ")?.strip_prefix(key)?.strip_prefix(": "))
}
