//! One link of a program, and the files that it saved.

use std::fs;
use std::path::{Path, PathBuf};

use crate::common::{Image, Target, only_image, stdout_of};
use crate::program::Program;

/// One link, in a folder of its own with its saved parts.
pub struct Linked {
    /// Such as `O2-kernel`: the folder's name, and the label of any failure.
    pub name: String,
    pub folder: PathBuf,
    pub target: Target,
    pub image: Image,
}

impl Linked {
    pub fn new(
        program: &Program,
        target: Target,
        work: &Path,
        objects: &[PathBuf],
        name: String,
        flags: String,
    ) -> Self {
        let folder = work.join(&name);
        fs::create_dir(&folder).unwrap();
        let mut link = target.link(&folder, program.language);
        link.args(program.words("flags")).args(objects).args(["-lm", "-o", "program"]);
        link.arg(format!("-Wl,{flags},--save-temps")).assert().success();
        let image = only_image(folder.join("program"));
        Self { name, folder, target, image }
    }

    /// The files of `--save-temps` whose names end so.
    pub fn saved(&self, ending: &str) -> Vec<PathBuf> {
        let files = fs::read_dir(&self.folder).unwrap().map(|entry| entry.unwrap().path());
        files.filter(|file| file.to_str().unwrap().ends_with(ending)).collect()
    }

    /// What an LLVM tool prints about a file.
    pub fn inspect(&self, tool: &str, flag: &str, file: &Path) -> String {
        stdout_of(self.target.llvm_tool(tool, &self.folder).arg(flag).arg(file))
    }

    pub fn image_file(&self) -> PathBuf {
        self.saved(".img").pop().expect("a saved image")
    }

    pub fn run(&self, program: &Program, launch: &[(&str, &str)]) {
        // The ready-made code's PTX lies with the objects.
        for ptx in self.ready_made_ptx() {
            fs::copy(&ptx, self.folder.join(ptx.file_name().unwrap())).unwrap();
        }
        let finished = self.target.run(&self.folder, "program").envs(launch.iter().copied()).assert();
        finished.append_context("link", self.name.clone()).success().stdout(program.expected_output());
    }

    fn ready_made_ptx(&self) -> Vec<PathBuf> {
        let files = fs::read_dir(self.folder.parent().unwrap()).unwrap().map(|entry| entry.unwrap().path());
        files.filter(|file| file.to_str().unwrap().contains("nvptx64")).collect()
    }
}
