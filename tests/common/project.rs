//! A scratch folder with a small program in it.

use super::target::{Device, Language, Target};
use super::tools::{cuda, json_of, offlink, repository, scratch, shim_dir, stdout_of, tool};
use assert_cmd::Command;
use serde_json::Value;
use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use tempfile::TempDir;

/// Prints what `answer`, which another file defines, returns.
pub const MAIN: &str = "#include <stdio.h>\nint answer(void);\nint main(void) { printf(\"%d\\n\", answer()); }\n";

/// The objects of `Project::with_answer`.
pub const OBJECTS: [&str; 2] = ["main.o", "answer.o"];

/// A function `name` whose kernel returns `value`, or -1 if it runs on the host.
pub fn kernel(name: &str, value: &str) -> String {
    format!(
        "#include <omp.h>\nint {name}(void) {{\n  int result;\n#pragma omp target map(from: result)\n  \
         result = omp_is_initial_device() ? -1 : {value};\n  return result;\n}}\n"
    )
}

/// A program that prints the `int n` which the statements leave. `one` is 1, which the compiler does not know.
pub fn with_kernel(declarations: &str, statements: &str) -> String {
    format!(
        "#include <stdio.h>\n{declarations}\nint main(int one, char **arguments) {{\nint n = 0;\n#pragma omp target map(n)\n\
         {{ {statements} }}\nprintf(\"%d\\n\", n);\n}}\n"
    )
}

pub fn on_device(declarations: &str) -> String {
    format!("#pragma omp declare target\n{declarations}\n#pragma omp end declare target\n")
}

pub struct Project {
    folder: TempDir,
    pub target: Target,
}

impl Project {
    pub fn new(target: Target) -> Project {
        let project = Project { folder: scratch(), target };
        fs::create_dir(project.join("tmp")).unwrap();
        project
    }

    /// With `main.o`, which is `MAIN` and has no device code.
    pub fn with_main(target: Target) -> Project {
        let project = Project::new(target);
        project.compile_host("main.c", MAIN, &[]);
        project
    }

    /// With `main.o`, and `answer.o`, whose kernel gives 42.
    pub fn with_answer(target: Target) -> Project {
        let project = Project::with_main(target);
        project.compile("answer.c", &kernel("answer", "42"));
        project
    }

    /// With the objects of `scripts/many-kernels`.
    pub fn generated(target: Target, arguments: &[&str]) -> (Project, Vec<PathBuf>) {
        let project = Project::new(target);
        project.tool(repository("scripts/many-kernels")).arg(".").args(arguments).assert().success();
        let sources = project.files().into_iter().filter(|name| name.ends_with(".c"));
        let objects = sources.map(|source| target.compile(project.path(), source, &[])).collect();
        (project, objects)
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    pub fn join(&self, name: impl AsRef<Path>) -> PathBuf {
        self.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.join(name).parent().unwrap()).unwrap();
        fs::write(self.join(name), contents).unwrap();
    }

    /// Saves as many editors do, which gives the file another inode number.
    pub fn save_anew(&self, name: &str, contents: &str) {
        self.write("unsaved", contents);
        fs::rename(self.join("unsaved"), self.join(name)).unwrap();
    }

    pub fn write_script(&self, name: &str, body: &str) {
        // Written by a child: a file that any of our threads holds open for writing cannot be executed.
        self.write(&format!("{name}.text"), format!("#!/bin/sh\n{body}\n"));
        self.run_tool("cp", &[&format!("{name}.text"), name]);
        fs::set_permissions(self.join(name), fs::Permissions::from_mode(0o755)).unwrap();
    }

    /// Makes `cuda` a toolkit for `--cuda-path`, with the real nvlink and a script for ptxas. In the script, `$ptxas` is
    /// the real one.
    pub fn write_toolkit(&self, script: &str) {
        let real = cuda().join("bin");
        self.write_script("cuda/bin/ptxas", &format!("ptxas='{}'\n{script}", real.join("ptxas").display()));
        if !self.join("cuda/bin/nvlink").exists() {
            symlink(real.join("nvlink"), self.join("cuda/bin/nvlink")).unwrap();
        }
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.join(name)).unwrap()
    }

    pub fn files(&self) -> BTreeSet<String> {
        fs::read_dir(self.path()).unwrap().map(|entry| entry.unwrap().file_name().to_string_lossy().into()).collect()
    }

    pub fn compile(&self, name: &str, source: &str) {
        self.compile_for(self.target, name, source, &[]);
    }

    pub fn compile_for(&self, target: Target, name: &str, source: &str, flags: &[&str]) {
        self.write(name, source);
        target.compile(self.path(), name, flags);
    }

    pub fn compile_host(&self, name: &str, source: &str, flags: &[&str]) {
        self.write(name, source);
        let mut clang = self.target.clang(self.path(), Language::C);
        clang.args(["-Wall", "-Werror", "-c", name]).args(flags).assert().success();
    }

    /// Assembles `name.bc` from IR that no C compiles to.
    pub fn write_nvptx_bitcode(&self, name: &str, body: &str) {
        let target = "target datalayout = \"e-i64:64-i128:128-v16:16-v32:32-n16:32:64\"\ntarget triple = \"nvptx64-nvidia-cuda\"";
        self.write(&format!("{name}.ll"), format!("{target}\n{body}\n"));
        self.run_tool("llvm-as-19", &[&format!("{name}.ll")]);
    }

    pub fn archive(&self, mode: &str, name: &str, members: &[&str]) {
        self.target.llvm_tool("llvm-ar", self.path()).args([mode, name]).args(members).assert().success();
    }

    pub fn tool(&self, program: impl AsRef<Path>) -> Command {
        self.with_own_temporaries(tool(program, self.path()))
    }

    pub fn run_tool(&self, program: &str, arguments: &[&str]) -> String {
        stdout_of(self.tool(program).args(arguments))
    }

    pub fn offlink(&self, arguments: &[&str]) -> Command {
        let mut command = self.with_own_temporaries(offlink(self.path()));
        command.args(arguments);
        command
    }

    /// The images that `offlink inspect --json` finds in the file.
    pub fn inspect(&self, file: &str) -> Vec<Value> {
        json_of(&mut self.offlink(&["inspect", "--json", file]))["images"].as_array().unwrap().clone()
    }

    /// Links `app` through `-B`. A later `-o` wins. The cache is off, since other tests compile the same parts.
    pub fn link(&self, arguments: &[&str]) -> Command {
        let mut command = self.with_own_temporaries(self.target.link(self.path(), Language::C));
        command.env("OFFLINK_CACHE", "off").args(["-o", "app"]).args(arguments);
        command
    }

    /// flang, set up to compile for the target and to link through offlink.
    pub fn flang(&self) -> Command {
        let mut flang = self.tool("flang-22");
        flang.arg("-B").arg(shim_dir()).args(["-fopenmp", "-fuse-ld=lld"]);
        flang.env("PATH", format!("{}:/usr/bin:/bin", cuda().join("bin").display()));
        match self.target.device {
            Device::Cpu => flang.args(self.target.device_flags()),
            Device::Amd => flang.args([&format!("--offload-arch={}", self.target.arch()), "-nogpulib"]),
            // The simulator needs the PTX, and flang takes what it has saved for fixed form.
            Device::Nvidia => flang.args(["--offload-arch=sm_80", "-save-temps", "-fno-integrated-as", "-ffree-form"]),
        };
        flang
    }

    /// The words with which clang would call offlink for that link, the program first.
    pub fn wrapper_line(&self, arguments: &[&str]) -> Vec<String> {
        let jobs = stderr_of(self.link(arguments).arg("-###").assert().success());
        shlex::split(jobs.lines().last().unwrap()).unwrap()
    }

    /// `link` with a cache that no other test uses.
    pub fn cached_link(&self, arguments: &[&str]) -> Command {
        self.with_own_cache(self.link(arguments))
    }

    pub fn with_own_cache(&self, mut command: Command) -> Command {
        command.env("OFFLINK_CACHE_DIR", self.join("cache")).env_remove("OFFLINK_CACHE");
        command
    }

    fn with_own_temporaries(&self, mut command: Command) -> Command {
        command.env("TMPDIR", self.join("tmp"));
        command
    }

    pub fn assert_prints(&self, expected: &str) {
        self.target.run(self.path(), "app").assert().success().stdout(format!("{expected}\n"));
        self.assert_no_temporaries();
    }

    /// The link must succeed in silence, and the program print `expected`.
    pub fn assert_links(&self, arguments: &[&str], expected: &str) {
        self.link(arguments).assert().success().stderr("");
        self.assert_prints(expected);
    }

    /// The command must fail with all these words, and leave nothing, not even an older `app`.
    pub fn assert_fails(&self, command: &mut Command, words: &[&str]) {
        self.write("app", "stale");
        self.assert_refused(command, words);
        assert!(!self.join("app").exists(), "a stale program was left");
    }

    /// The command must fail with all these words, and leave no temporary file.
    pub fn assert_refused(&self, command: &mut Command, words: &[&str]) {
        let message = stderr_of(command.assert().code(1));
        assert!(words.iter().all(|word| message.contains(word)), "expected {words:?} in:\n{message}");
        assert!(!message.contains("panicked"), "{message}");
        self.assert_no_temporaries();
    }

    pub fn assert_no_temporaries(&self) {
        let left: Vec<_> = fs::read_dir(self.join("tmp")).unwrap().map(|entry| entry.unwrap().path()).collect();
        assert!(left.is_empty(), "left behind: {left:?}");
    }
}

pub fn stderr_of(finished: assert_cmd::assert::Assert) -> String {
    String::from_utf8_lossy(&finished.get_output().stderr).into_owned()
}

/// The lines in which `--explain` says that a part was compiled.
pub fn compiled_parts(printed: &str) -> Vec<&str> {
    printed.lines().filter(|line| line.starts_with("offlink: compiled ")).collect()
}

/// The lines in which `--dry-run` lists a part that has kernels.
pub fn parts_with_kernels(printed: &str) -> Vec<&str> {
    printed.lines().filter(|line| line.starts_with(" # ") && !line.ends_with("(no kernels)")).collect()
}
