//! Each way of calling offlink.

use crate::common::project::{Project, stderr_of};
use crate::common::{Language, Target, cuda, images, only_image, shim_dir, stdout_of};
use predicates::prelude::*;
use predicates::str::{contains, starts_with};
use std::env;

/// `clang -fopenmp -fuse-ld=offlink`, with no device named, so that clang calls no wrapper.
fn as_host_linker(project: &Project) -> assert_cmd::Command {
    let path = env::join_paths([shim_dir().into()].into_iter().chain(env::split_paths(&env::var_os("PATH").unwrap())));
    let mut clang = project.target.clang(project.path(), Language::C);
    clang.env("PATH", path.unwrap()).args(project.target.library_flags()).args(["-fuse-ld=offlink", "-o", "app"]);
    clang
}

#[test]
fn the_generated_program_links_through_the_shim_folder_and_through_fuse_ld() {
    for target in Target::CPUS {
        let (project, objects) = Project::generated(target, &["--files", "2", "--kernels", "6"]);
        for mut link in [project.link(&["-O3"]), as_host_linker(&project)] {
            link.arg("-Wl,--opt-level=O3").args(&objects).assert().success().stderr("");
            target.run(project.path(), "app").assert().success().stdout(contains("0 wrong, ran on a device"));
            std::fs::remove_file(project.join("app")).unwrap();
        }
    }
}

#[test]
fn fuse_ld_finds_the_device_runtime_that_the_line_lacks() {
    let project = Project::with_answer(Target::SM_80);
    let cuda = format!("-Wl,--cuda-path={}", cuda().display());
    as_host_linker(&project).args(["main.o", "answer.o", "-Wl,--save-temps", &cuda]).assert().success().stderr("");
    project.assert_prints("42");
}

#[test]
fn gcc_gets_there_through_ld() {
    let project = Project::with_answer(Target::CPU_22);
    let shims = stdout_of(&mut project.offlink(&["shim-dir", "--as-ld"]));
    for flags in [&[][..], &["-fopenmp"], &["-fuse-ld=gold"]] {
        let mut gcc = project.tool("gcc");
        gcc.args(["-B", shims.trim_end(), "main.o", "answer.o", "-o", "app"]).args(flags).assert().success().stderr("");
        project.assert_prints("42");
    }
}

#[test]
fn link_takes_a_host_linkers_line() {
    let project = Project::with_answer(Target::CPU_22);
    let jobs = stderr_of(project.tool("clang-22").args(["-###", "main.o", "answer.o", "-o", "app"]).assert().success());
    let line: Vec<_> = jobs.lines().last().unwrap().split('"').skip(3).step_by(2).collect();
    project.offlink(&["link", "--linker-path=ld.lld-22"]).args(line).assert().success().stderr("");
    project.assert_prints("42");
}

#[test]
fn behind_the_stock_wrapper_nothing_is_registered_twice() {
    for target in Target::CPUS {
        let project = Project::with_answer(target);
        target.compile_ready_made(project.path(), "answer.c", &[]);
        let mut link = as_host_linker(&project);
        let said = stderr_of(link.args(target.device_flags()).args(["main.o", "answer.o"]).assert().success());
        assert_eq!(said.matches("pass -B").count(), 1, "{said}");
        only_image(project.join("app"));
        project.assert_prints("42");
    }
}

#[test]
fn the_shim_folder_and_fuse_ld_together_link_once() {
    let project = Project::with_answer(Target::CPU_22);
    project.assert_links(&["main.o", "answer.o", "-fuse-ld=offlink"], "42");
    only_image(project.join("app"));
}

#[test]
fn help_and_version_work_in_every_mode() {
    let project = Project::new(Target::CPU_22);
    let version = format!("offlink {}\n", env!("CARGO_PKG_VERSION"));
    let shim = |name| project.tool(shim_dir().join(name));
    let modes = || [shim("clang-linker-wrapper"), shim("ld.offlink"), project.offlink(&["link"])];
    for mut command in modes() {
        command.arg("--help").assert().success().stdout(contains("--partition=HOW"));
    }
    for mut command in modes().into_iter().chain([project.offlink(&[])]) {
        command.arg("--version").assert().success().stdout(starts_with(&version));
    }
    project.offlink(&["--help"]).assert().success().stdout(contains("shim-dir").and(contains("link")));
    let mut llvm = project.offlink(&["link", "-mllvm", "--help"]);
    llvm.env("OFFLINK_LLVM_PREFIX", "/usr/lib/llvm-22").assert().success().stdout(contains("--nvptx-"));
    // Build systems read this to learn what kind of linker they have.
    shim("ld.offlink").arg("--version").assert().success().stdout(contains("GNU ld"));
}

#[test]
fn without_device_code_llvm_is_not_loaded() {
    let project = Project::new(Target::GFX90A);
    project.compile_host("main.c", "int main(void) { return 7; }", &[]);
    let mut link = project.link(&["main.o", "-fuse-ld=bfd"]);
    link.env("OFFLINK_LIBLLVM", "/nonexistent/libLLVM.so").assert().success().stderr("");
    assert!(images(project.join("app")).is_empty());
    project.tool("./app").assert().code(7);
}

#[test]
fn a_partial_host_link_keeps_the_device_code_for_later() {
    let project = Project::with_answer(Target::CPU_22);
    project.offlink(&["link", "-r", "main.o", "answer.o", "-o", "both.o"]).assert().success().stderr("");
    project.assert_links(&["both.o"], "42");
}

#[test]
fn what_offlink_lacks_goes_to_the_stock_wrapper() {
    let project = Project::new(Target::CPU_22);
    project.write("code.spv", "\x03\x02\x23\x07");
    let image = "--image=file=code.spv,triple=spirv64-intel,arch=generic,kind=openmp";
    project.run_tool("llvm-offload-binary-22", &[image, "-o", "code.bin"]);
    project.compile_host("main.c", "int main(void) {}", &["-Xclang", "-fembed-offload-object=code.bin"]);
    let said = stderr_of(project.link(&["main.o", "-Wl,--dry-run,--partition=none"]).assert().success());
    assert!(said.contains("does not implement spirv64-intel (main.o)"), "{said}");
    let command = said.lines().find(|line| line.contains("--linker-path")).unwrap();
    assert!(command.contains("bin/clang-linker-wrapper") && !command.contains("--partition"), "{command}");
}
