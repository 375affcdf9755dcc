//! Building the CUDA and HIP programs of `tests/languages/programs`.

use super::image::Image;
use super::project::Project;
use super::target::{Device, Language, Target};
use super::tools::{cuda, repository, shim_dir, stdout_of};
use assert_cmd::Command;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

pub const RELEASES: [u32; 2] = [19, 22];
pub const DEFAULT_DRIVER: &str = "--no-offload-new-driver";
pub const SHARING: [&str; 2] = ["sharing_main.cu", "sharing_other.cu"];
pub const APART: [&str; 2] = ["apart_main.cu", "apart_functions.cu"];
pub const ENTRIES: [&str; 2] = ["entries.cu", "limit.cu"];
pub const ENTRY_OBJECTS: [&str; 2] = ["entries.o", "limit.o"];
/// What the program of `SHARING` prints.
pub const SHARING_PRINTS: &str = "105 208 counter=7 added=223 ticket=41 called=1743 reversed=31,100";

#[derive(Clone, Copy, PartialEq)]
pub enum Linker {
    Offlink,
    Stock,
}

pub fn source(name: &str) -> PathBuf {
    repository("tests/languages/programs").join(name)
}

pub fn cuda_project(llvm: u32) -> Project {
    Project::new(Target::new(llvm, Device::Nvidia))
}

pub fn hip_project(llvm: u32) -> Project {
    Project::new(Target::new(llvm, Device::Amd))
}

/// CUDA on an NVIDIA target, HIP on an AMD one.
impl Project {
    pub fn driver(&self, linker: Linker) -> Command {
        let mut clang = self.target.llvm_tool("clang++", self.path());
        clang.env("TMPDIR", self.join("tmp")).args(["--offload-new-driver", "-O2"]);
        if linker == Linker::Offlink {
            clang.arg("-B").arg(shim_dir());
        }
        if self.target.device == Device::Nvidia {
            clang.arg(format!("--cuda-path={}", cuda().display())).arg("-Wno-unknown-cuda-version");
        } else {
            clang.arg("-nogpulib");
        }
        clang
    }

    /// `archs` is a list for `--offload-arch`.
    pub fn compile_gpu(&self, sources: &[&str], archs: &str, flags: &[&str]) {
        let language = if self.target.device == Device::Nvidia { "cuda" } else { "hip" };
        let mut clang = self.driver(Linker::Offlink);
        clang.args(["-x", language, "-fgpu-rdc", "-nogpuinc", "-fPIC", "-Wall", "-Werror", "-c"]).args(flags);
        clang.arg(format!("--offload-arch={archs}")).args(sources.iter().map(|name| source(name))).assert().success();
    }

    /// Writes `text` behind an include of `gpu.h`, and compiles it.
    pub fn compile_gpu_text(&self, name: &str, text: &str, archs: &str, flags: &[&str]) {
        self.write(name, format!("#include {:?}\n{text}\n", source("gpu.h")));
        self.compile_gpu(&[self.join(name).to_str().unwrap()], archs, flags);
    }

    /// The arguments that link a program for the simulator, which replaces the functions of the vendor's runtime.
    pub fn simulator_arguments(&self) -> Vec<String> {
        if self.target.device == Device::Amd {
            return vec!["-lamdhip64".into()];
        }
        let folder = cuda().join("lib");
        let library = folder.join("libcudart.so.13").display().to_string();
        vec![library, format!("-Wl,-rpath,{}", folder.display()), "-Wl,--save-temps".into()]
    }

    /// Links `app`. A later `-o` wins.
    pub fn link_gpu(&self, linker: Linker, arguments: &[&str]) -> Command {
        let mut clang = self.driver(linker);
        clang.args(["--offload-link", "-fuse-ld=lld", "-Wno-unused-command-line-argument", "-o", "app"]);
        if self.target.device == Device::Nvidia {
            let path = format!("--cuda-path={}", cuda().display());
            // Without an offload target on the line, the driver keeps its own --cuda-path to itself.
            clang.args(["-Xlinker", &path]);
            if linker == Linker::Stock {
                clang.args(["-Xlinker", &format!("--device-compiler={path}")]);
                clang.env("PATH", format!("{}:/usr/bin:/bin", cuda().join("bin").display()));
            }
        }
        clang.args(arguments);
        clang
    }

    /// Links `app` through HIP's default driver, with a cache of its own. A later `-o` wins.
    pub fn link_by_default_driver(&self, linker: Linker, archs: &str, arguments: &[&str]) -> Command {
        let mut clang = self.driver(linker);
        clang.args([DEFAULT_DRIVER, "--hip-link", "-fgpu-rdc", "-Qunused-arguments", "-o", "app"]);
        clang.arg(format!("--offload-arch={archs}")).args(arguments);
        self.with_own_cache(clang)
    }

    /// The arguments that link a program with `recorder.c`, a runtime that prints each registration call.
    pub fn recorder(&self) -> [&str; 2] {
        if !self.join("recorder.o").exists() {
            let mut clang = self.target.clang(self.path(), Language::C);
            clang.args(["-Wall", "-Werror", "-c"]).arg(source("recorder.c")).assert().success();
        }
        ["recorder.o", "-rdynamic"]
    }

    /// Links with `recorder.c`, runs the program, and returns what it prints.
    pub fn registration(&self, linker: Linker, arguments: &[&str]) -> String {
        self.link_gpu(linker, arguments).args(self.recorder()).assert().success();
        self.assert_no_temporaries();
        stdout_of(&mut self.tool("./app"))
    }

    /// What each image of the registered bundle exports, as LLVM's own bundler unpacks it into a file named by its ID.
    pub fn registered_images(&self) -> BTreeMap<String, BTreeSet<String>> {
        let bundler = || {
            let mut bundler = self.target.llvm_tool("clang-offload-bundler", self.path());
            // It refuses to start without an llvm-objcopy, which Debian puts on `PATH` only with a version.
            bundler.env("PATH", format!("{}:/usr/lib/llvm-22/bin", std::env::var("PATH").unwrap()));
            bundler.args(["-type=o", "-input=registered"]);
            bundler
        };
        let unpack = |id: &str| {
            bundler().args(["-unbundle", &format!("-output={id}"), &format!("-targets={id}")]).assert().success();
            let mut names = self.image(id, id).exported();
            // clang's marker for each file differs between compiles.
            names.retain(|name| !name.starts_with("__hip_cuid_"));
            (id.to_owned(), names)
        };
        stdout_of(bundler().arg("-list")).lines().filter(|id| !id.starts_with("host-")).map(unpack).collect()
    }

    pub fn image(&self, file: impl AsRef<Path>, arch: &str) -> Image {
        Image { triple: self.target.triple(), arch: arch.into(), bytes: std::fs::read(self.join(file)).unwrap() }
    }
}
