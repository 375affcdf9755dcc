//! After any sequence of edits, a cached link gives the bytes and messages of an uncached one.

use crate::common::project::{Project, stderr_of};
use crate::common::{Target, is_wide};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use std::collections::HashMap;

const FILES: usize = 3;

#[derive(Clone, Copy, Debug)]
enum Edit {
    KernelBody,
    FunctionBody,
    Callee,
    Initializer,
    Linkage,
    Writes,
    Kernels,
    Lines,
    Order,
    CompileFlags,
    LinkFlags,
    Target,
    Runtime,
}

/// Each kind once, in any order, with the file to edit and a number to choose by.
fn sequences() -> impl Strategy<Value = Vec<(Edit, (usize, usize))>> {
    use Edit::*;
    let in_source = [KernelBody, FunctionBody, Callee, Initializer, Linkage, Writes, Kernels, Lines];
    let kinds = Just([&in_source[..], &[Order, CompileFlags, LinkFlags, Target, Runtime]].concat()).prop_shuffle();
    kinds.prop_flat_map(|kinds| kinds.into_iter().map(|kind| (Just(kind), (0..FILES, 1..100usize))).collect::<Vec<_>>())
}

#[derive(Clone, Default)]
struct File {
    kernel_constant: usize,
    function_constant: usize,
    callee: usize,
    initializer: usize,
    linkage: usize,
    writes: bool,
    extra_kernels: usize,
    blank_lines: usize,
    flags: usize,
}

impl File {
    fn source(&self, own: usize) -> String {
        let File { kernel_constant, function_constant, initializer, .. } = self;
        let callee = (own + 1 + self.callee % (FILES - 1)) % FILES;
        let linkage = ["static", "", "__attribute__((weak))", "static volatile"][self.linkage % 4];
        let write = if self.writes { "++" } else { "" };
        let mut text = "\n".repeat(self.blank_lines);
        text += &format!(
            "#pragma omp declare target\n{linkage} int state{own}[2] = {{{initializer}, 1}};\nint f{callee}(int);\n\
             int f{own}(int x) {{ return state{own}[x & 1]{write} * {function_constant} + \"text\"[x & 3]; }}\n\
             #pragma omp end declare target\n"
        );
        for kernel in 0..=self.extra_kernels {
            text += &format!(
                "int k{own}_{kernel}(int x) {{\n#pragma omp target map(tofrom: x)\n\
                 x = f{callee}(x) + f{own}(x + {kernel_constant});\nreturn x;\n}}\n"
            );
        }
        text + if own == 0 { "int main(void) {}\n" } else { "" }
    }
}

struct Program {
    project: Project,
    files: [File; FILES],
    order: Vec<String>,
    link_flags: usize,
    is_bundled: bool,
    /// What each object was compiled from.
    compiled: HashMap<usize, (String, usize, Target)>,
}

impl Program {
    fn apply(&mut self, edit: Edit, file: usize, choice: usize) {
        let own = &mut self.files[file];
        match edit {
            Edit::KernelBody => own.kernel_constant += choice,
            Edit::FunctionBody => own.function_constant += choice,
            Edit::Callee => own.callee += 1,
            Edit::Initializer => own.initializer += choice,
            Edit::Linkage => own.linkage += 1 + choice % 3,
            Edit::Writes => own.writes ^= true,
            Edit::Kernels => own.extra_kernels += 1,
            Edit::Lines => own.blank_lines += choice,
            Edit::Order => self.order.rotate_left(1 + choice % (FILES - 1)),
            Edit::CompileFlags => own.flags = 1 + choice % 3,
            Edit::LinkFlags => self.link_flags = 1 + choice % 4,
            Edit::Target if self.project.target == Target::SM_80 => self.project.target = Target::GFX90A,
            Edit::Target => self.project.target = Target::SM_80,
            Edit::Runtime => self.is_bundled ^= true,
        }
    }

    /// Returns whether the cache gave any part.
    fn check(&mut self) -> bool {
        let project = &self.project;
        for (index, file) in self.files.iter().enumerate() {
            let wanted = (file.source(index), file.flags, project.target);
            if self.compiled.insert(index, wanted.clone()).as_ref() != Some(&wanted) {
                let flag = ["-O2", "-O1", "-gline-tables-only", "-fopenmp-assume-no-thread-state"][file.flags];
                project.save_anew(&format!("file{index}.c"), &wanted.0);
                project.target.compile(project.path(), format!("file{index}.c"), &[flag]);
            }
        }
        let flags = ["--opt-level=O2", "--opt-level=O3", "--opt-level=O1", "--partition=kernel", "--device-debug"];
        let runtime = if self.is_bundled { "bundled" } else { "toolchain" };
        let flags = format!("-Wl,--explain,--device-runtime={runtime},{}", flags[self.link_flags]);
        let [uncached, cached] = ["off", "on"].map(|cache| {
            let mut link = project.cached_link(&[&flags]);
            let printed = stderr_of(link.args(&self.order).env("OFFLINK_CACHE", cache).assert().success());
            (project.read("app"), printed)
        });
        assert!(cached.0 == uncached.0, "the programs differ:\n{}", cached.1);
        let is_explanation = |line: &&str| line.starts_with("offlink: compiled ") || line.ends_with("from the cache");
        assert!(
            cached
                .1
                .lines()
                .filter(|line| !is_explanation(line))
                .eq(uncached.1.lines().filter(|line| !is_explanation(line)))
        );
        !cached.1.contains("offlink: 0 of ")
    }
}

proptest! {
    #![proptest_config(Config {
        cases: if is_wide() { 12 } else { 2 },
        rng_seed: RngSeed::Fixed(1),
        max_shrink_iters: 0,
        failure_persistence: None,
        ..Config::default()
    })]
    #[test]
    fn the_cache_never_changes_the_output(
        first_target in prop::sample::select(vec![Target::GFX90A, Target::SM_80]),
        edits in sequences(),
    ) {
        let mut program = Program {
            project: Project::new(first_target),
            files: Default::default(),
            order: (0..FILES).map(|file| format!("file{file}.o")).collect(),
            link_flags: 0,
            is_bundled: false,
            compiled: HashMap::new(),
        };
        program.check();
        let mut reusing = 0;
        for (edit, (file, choice)) in edits {
            program.apply(edit, file, choice);
            reusing += usize::from(program.check());
        }
        prop_assert!(reusing >= 6, "only {} links used the cache", reusing);
    }
}
