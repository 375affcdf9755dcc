//! What the drivers of later releases and of ROCm pass to their wrapper, added to the line of one that is installed.

use crate::common::project::{MAIN, OBJECTS, Project, kernel};
use crate::common::{Target, cuda, images, shim_dir, stdout_of};
use assert_cmd::Command;
use predicates::prelude::*;
use predicates::str::contains;
use std::os::unix::fs::symlink;
use std::path::Path;

/// Calls offlink as the installed driver would, with `flags` in front and without its `--should-extract`.
fn wrapper(project: &Project, flags: &[&str], arguments: &[&str]) -> Command {
    let line = project.wrapper_line(arguments);
    let mut wrapper = project.tool(&line[0]);
    wrapper.env("OFFLINK_CACHE", "off").args(flags);
    wrapper.args(line[1..].iter().filter(|word| !word.starts_with("--should-extract=")));
    wrapper
}

#[test]
fn no_flag_of_a_wrapper_reaches_the_host_linker() {
    let project = Project::with_answer(Target::CPU_22);
    let flags = "--no-canonical-prefixes --no-lto --no-amdgpu-whole-archive -no-amdgpu-whole-archive \
        --no-nvptx-whole-archive -no-nvptx-whole-archive --wrapper-jobs=JobServer --wrapper-jobs=2 --whole-program \
        --arch=sm_80 --triple=nvptx64-nvidia-cuda --compiler-arg=-O1 --linker-arg=-Map=device.map \
        -offload-opt=-inline-threshold=9 --should-extract=native --device-linker=amdgpu-amd-amdhsa=-lompdevice";
    wrapper(&project, &Vec::from_iter(flags.split(' ')), &OBJECTS).assert().success().stderr("");
    project.assert_prints("42");
    assert!(String::from_utf8_lossy(&project.read("device.map")).contains("__omp_offloading_"));
}

#[test]
fn no_lto_chooses_the_per_module_pipeline_unless_the_user_chooses() {
    let project = Project::with_answer(Target::GFX90A);
    let pipeline =
        |flags: &[&str]| stdout_of(wrapper(&project, &["--print-pipeline", "--dry-run"], &OBJECTS).args(flags));
    let [lto, per_module] = ["lto", "default"].map(|which| pipeline(&[&format!("--device-pipeline={which}")]));
    assert_ne!(lto, per_module);
    assert_eq!(pipeline(&["--no-lto"]), per_module);
    assert_eq!(pipeline(&["--device-pipeline=lto", "--no-lto"]), lto);
}

#[test]
fn without_canonical_prefixes_the_tools_are_those_beside_the_link_to_clang() {
    let project = Project::with_answer(Target::GFX90A_22);
    let real = which::which("clang-22").unwrap().canonicalize().unwrap();
    let real = real.parent().and_then(Path::parent).unwrap();
    project.write_script("farm/bin/ld.lld", &format!("echo the farm\\'s; exec {}/bin/ld.lld \"$@\"", real.display()));
    ["bin/clang", "lib"].iter().for_each(|name| symlink(real.join(name), project.join("farm").join(name)).unwrap());
    let link = |flags: &[&str]| {
        let mut clang = project.tool("farm/bin/clang");
        clang.arg("-fopenmp").args(project.target.device_flags()).arg("-B").arg(shim_dir()).args(OBJECTS);
        clang.args(flags).assert().success()
    };
    link(&[]).stderr("");
    link(&["-Wl,--no-canonical-prefixes"]).stderr("the farm's\n");
}

#[test]
fn a_list_of_archs_means_the_same_as_a_flag_for_each() {
    let project = Project::new(Target::GFX90A_22);
    project.compile("main.c", &(kernel("own", "1") + MAIN));
    let others = ["--offload-arch=gfx942,gfx908:sramecc+:xnack-"];
    project.compile_for(project.target, "answer.c", &kernel("answer", "42"), &others);
    project.archive("rc", "libanswer.a", &["answer.o"]);
    let archs = |flags: &[&str]| {
        let link = wrapper(&project, flags, &["main.o", "libanswer.a"]).assert().success();
        link.stderr(contains("no input has device code").not());
        Vec::from_iter(images(project.join("app")).into_iter().map(|image| image.arch)).join(" ")
    };
    assert_eq!(archs(&["--should-extract=gfx90a"]), "gfx90a");
    assert_eq!(archs(&["--should-extract=gfx90a", "--should-extract=gfx942"]), "gfx942 gfx90a");
    assert_eq!(archs(&["--should-extract=gfx90a,gfx942"]), "gfx942 gfx90a");
    assert_eq!(archs(&["--should-extract=gfx908:xnack-:sramecc+,gfx90a"]), "gfx90a gfx908:sramecc+:xnack-");
}

#[test]
fn a_switch_of_the_wrapper_with_a_value_is_the_host_linkers() {
    let project = Project::with_answer(Target::CPU_22);
    project.compile_host("main.c", MAIN, &["-flto"]);
    project.assert_links(&["main.o", "answer.o", "-flto", "-Wl,--save-temps=preopt"], "42");
    let saved = Vec::from_iter(project.files().into_iter().filter(|name| name.starts_with("app.")));
    assert_eq!(saved, ["app.0.0.preopt.bc"]);
}

#[test]
fn images_alone_need_no_host_linker() {
    let project = Project::with_answer(Target::CPU_22);
    let mut link = project.offlink(&["link", "--linker-path=no-such-bundler", "--emit-fatbin-only", "answer.o"]);
    project.compile_for(Target::GFX90A_22, "answer.c", &kernel("answer", "42"), &[]);
    link.args(["-o", "app"]).assert().success().stderr("");
    assert!(project.read("app").starts_with(b"\x10\xff\x10\xad"));
}

#[test]
fn what_drivers_forward_for_common_flags_is_taken_in_silence() {
    let project = Project::with_answer(Target::GFX90A_22);
    let plain = |flags: &[&str], arguments: &[&str]| {
        wrapper(&project, flags, &[&OBJECTS, arguments].concat()).assert().success().stderr("");
        project.read("app")
    };
    let expected = plain(&[], &["-O3"]);
    let of_22 = ["-O3", "-foffload-lto=thin", "-fno-lto", "-gz", "-gno-column-info", "-Rpass", "-Rno-pass"];
    assert!(plain(&[], &of_22) == expected);
    let later = [
        "--device-compiler=--hip-path=/opt/rocm",
        "--device-compiler=-no-canonical-prefixes",
        "--device-compiler=-ffile-compilation-dir=.",
        "--device-linker=--lto-partitions=8",
        "--device-linker=amdgcn-amd-amdhsa=--lto-newpm-passes=default-post-link<O3>",
    ];
    assert!(plain(&later, &["-O3"]) == expected);
    project.assert_prints("42");
}

#[test]
fn the_device_linkers_lto_options_are_honoured() {
    let project = Project::with_answer(Target::GFX90A_22);
    for (flags, expected) in [
        (&["-Xoffload-linker", "--lto-O3"][..], "lto<O3>"),
        (&["-Xoffload-linker", "-plugin-opt=O1"], "default<O1>"),
        (&["-Xoffload-linker", "--lto-newpm-passes=default<Oz>"], "default<Oz>"),
        (&["-Xoffload-linker", "-plugin-opt=-unroll-count=3"], "-unroll-count=3"),
        (&["-mllvm", "--inline-threshold=-7"], "-inline-threshold=-7"),
    ] {
        let mut link = project.link(&["main.o", "answer.o", "-Wl,--print-pipeline,--dry-run"]);
        link.args(flags).assert().success().stdout(contains(expected)).stderr(contains("offlink: warning").not());
    }
}

#[test]
fn the_device_linkers_level_beats_that_of_clang_19() {
    let project = Project::with_answer(Target::GFX90A);
    let mut link = project.link(&["main.o", "answer.o", "-O3", "-Xoffload-linker", "--lto-O1"]);
    link.arg("-Wl,--print-pipeline,--dry-run").assert().success().stdout(contains("default<O1>"));
}

#[test]
fn ptxas_gets_its_own_options_though_controls_have_their_names() {
    let project = Project::with_answer(Target::SM_80_22);
    project.write_script("own-ptxas", &format!("echo \"$@\"; exec {}/bin/ptxas \"$@\"", cuda().display()));
    let arguments = ["main.o", "answer.o", "-gdwarf-4", "-Xcuda-ptxas", "--opt-level", "-Xcuda-ptxas", "1"];
    let mut link = wrapper(&project, &["--device-compiler=--ptxas-path=own-ptxas", "--save-temps"], &arguments);
    link.assert().success().stderr(contains("-lineinfo --opt-level 1 ").and(contains("not supported").not()));
    project.assert_prints("42");
}

#[test]
fn an_option_that_needs_compiler_rt_goes_to_the_stock_wrapper() {
    let project = Project::with_answer(Target::CPU_22);
    let mut link = wrapper(&project, &["--device-compiler=-fprofile-generate", "--dry-run"], &OBJECTS);
    let note = contains("does not implement the device compiler option -fprofile-generate, so ");
    link.assert().success().stderr(note);
}

#[test]
fn the_newer_triple_of_an_amd_gpu_means_the_same() {
    let project = Project::with_answer(Target::GFX90A_22);
    project.compile("other.c", &kernel("other", "1"));
    project.run_tool("llvm-offload-binary-22", &["answer.o", "--image=file=answer.bc,arch=gfx90a"]);
    let image = "--image=file=answer.bc,triple=amdgpu9.0a-amd-amdhsa,arch=gfx90a,kind=openmp";
    project.run_tool("llvm-offload-binary-22", &[image, "-o", "package"]);
    project.run_tool("llvm-objcopy-22", &["--update-section=.llvm.offloading=package", "answer.o"]);
    let flags = ["--device-linker=amdgpu-amd-amdhsa=-Map=device.map"];
    wrapper(&project, &flags, &["main.o", "answer.o", "other.o"]).assert().success().stderr("");
    project.assert_prints("42");
    assert!(images(project.join("app")).len() == 1 && project.join("device.map").exists());
}
