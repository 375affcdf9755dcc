//! A program of `programs/`, and what a link makes of it.

use crate::common::project::{Project, stderr_of};
use crate::common::{Device, Target, repository, stdout_of};
use assert_cmd::Command;
use serde_json::Value;
use std::fs;

pub const GPUS: [Target; 3] = [Target::SM_80_22, Target::GFX90A, Target::GFX1100_22];

pub struct Built {
    pub project: Project,
    objects: Vec<String>,
}

/// The saved files of one link, each kind joined over the parts.
pub struct Code {
    pub ir: String,
    /// PTX, or amdgcn's disassembly.
    pub assembly: String,
    pub messages: String,
    pub kernels: Vec<Value>,
}

impl Built {
    pub fn new(target: Target, name: &str, flags: &[&str]) -> Built {
        let project = Project::new(target);
        let files = fs::read_dir(repository("tests/optimization/programs").join(name)).unwrap();
        let sources = files.map(|entry| entry.unwrap().path()).filter(|path| path.extension().unwrap() == "c");
        let mut objects: Vec<_> =
            sources.map(|it| target.compile(project.path(), it, flags).display().to_string()).collect();
        objects.sort();
        Built { project, objects }
    }

    pub fn command(&self, flags: &[&str]) -> Command {
        let mut link = self.project.link(&["-lm"]);
        link.args(&self.objects).args(flags.iter().flat_map(|flag| ["-Xlinker", flag]));
        link
    }

    pub fn link(&self, flags: &[&str]) -> Code {
        self.code_of(self.command(flags))
    }

    /// Runs the program too.
    pub fn code_of(&self, mut link: Command) -> Code {
        let (project, target) = (&self.project, self.project.target);
        let messages = stderr_of(link.arg("-Wl,--save-temps").assert().success());
        let saved = |ending: &'static str| project.files().into_iter().filter(move |name| name.ends_with(ending));
        let show = |tool, flag, file| stdout_of(target.llvm_tool(tool, project.path()).arg(flag).arg(file));
        project.assert_prints("passed");
        let assembly = if target.device == Device::Nvidia {
            saved(".ptx").map(|name| String::from_utf8(project.read(&name)).unwrap()).collect()
        } else {
            saved(".img").map(|name| show("llvm-objdump", "-d", name)).collect()
        };
        let kernels = project.inspect("app")[0]["kernels"].as_array().unwrap().clone();
        Code { ir: saved(".opt.bc").map(|name| show("llvm-dis", "-o=-", name)).collect(), assembly, messages, kernels }
    }
}

impl Code {
    /// Whether the emitted code has a function of that name.
    pub fn has(&self, function: &str) -> bool {
        [format!("<{function}>:"), format!(" {function}(")].iter().any(|label| self.assembly.contains(label))
    }

    pub fn size(&self) -> usize {
        self.assembly.lines().count()
    }

    pub fn kernel(&self, function: &str) -> &Value {
        let is_wanted = |kernel: &&Value| kernel["name"].as_str().unwrap().starts_with(&format!("{function} line"));
        self.kernels.iter().find(is_wanted).unwrap_or_else(|| panic!("no kernel in {function}: {:?}", self.kernels))
    }

    /// The IR of the kernel in that function.
    pub fn body(&self, function: &str) -> &str {
        let is_wanted = |text: &&str| text.lines().next().unwrap().contains(&format!("_{function}_l"));
        let is_kernel = |text: &&str| text.lines().next().unwrap().contains("weak_odr");
        let text = self.ir.split("\ndefine ").skip(1).filter(is_kernel).find(is_wanted).unwrap();
        text.split("\n}\n").next().unwrap()
    }
}
