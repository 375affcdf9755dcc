//! Building one source file into `app`.

use crate::common::project::{Project, stderr_of};
use crate::common::{Language, Target};
use assert_cmd::Command;
use std::path::Path;

pub const GPUS: [Target; 2] = [Target::SM_80_22, Target::GFX90A_22];

impl Project {
    /// Compiles and links C, C++ or Fortran at `-O2`, unless the flags say otherwise.
    pub fn build(&self, source: impl AsRef<Path>, flags: &[&str]) -> Command {
        let mut command = match Language::of(source.as_ref()) {
            Some(language) => self.target.link(self.path(), language),
            None => self.flang(),
        };
        command.env("OFFLINK_CACHE", "off").env("TMPDIR", self.join("tmp"));
        command.arg("-O2").args(flags).arg(source.as_ref()).args(["-lm", "-Wl,--save-temps", "-o", "app"]);
        command
    }

    /// Returns what the build, which must succeed, has said.
    pub fn build_text(&self, name: &str, text: &str, flags: &[&str]) -> String {
        self.write(name, text);
        stderr_of(self.build(name, flags).assert().success())
    }
}
