//! What release 0.1.0 offered, which scripts rely on. These lists may grow, and never shrink.

use crate::common::json_of;
use crate::common::project::{OBJECTS, Project, kernel};
use crate::common::{Target, cuda, only_image, repository, stdout_of};
use predicates::str::contains;
use serde_json::Value;
use std::collections::BTreeSet;
use std::os::unix::fs::symlink;

/// Each flag, with each value that is a fixed word.
const FLAGS: &str = "--partition=auto --partition=kernel --partition=none --threads=2 --wrapper-jobs=2 \
    --wrapper-jobs=jobserver --device-runtime=auto --device-runtime=toolchain --device-runtime=bundled \
    --device-runtime=runtime.bc --explain --linker-path=./ld --host-triple=x86_64-pc-linux-gnu --cuda-path=cuda \
    --device-linker=-S --device-linker=amdgcn-amd-amdhsa=-S --device-compiler=-O1 --device-compiler=amdgcn-amd-amdhsa=-g \
    --target-option=gfx90a=--opt-level=O1 --should-extract=gfx90a --save-temps --wrapper-verbose --dry-run \
    --print-wrapped-module --time --time-trace=trace.json --reproduce=bug.tar --help --version --help-hidden \
    --wrapper-time-trace=trace.json --wrapper-time-trace-granularity=1 --compress -compress --compression-level=3 \
    -compression-level=3 --embed-bitcode --clang-backend --bitcode-library=openmp-amdgcn-amd-amdhsa-gfx90a=main.o \
    --builtin-bitcode=amdgcn-amd-amdhsa=main.o \
    --opt-level=O0 --opt-level=O1 --opt-level=O2 --opt-level=O3 --opt-level=O4 --opt-level=Os --opt-level=Oz \
    --device-pipeline=lto --device-pipeline=default --device-passes=globaldce --print-pipeline --no-openmp-opt \
    --inline-threshold=5 --device-inline=all --device-inline=default --device-inline=none --device-math=contract \
    --device-math=finite --device-math=unsafe --device-math=fast --device-math=none --split-cold-code \
    --no-split-cold-code --print-kernel-resources --print-kernel-resources=table --print-kernel-resources=json \
    --max-kernel-registers=64 --max-kernel-scratch=0 -Rpass -Rpass=inline -Rpass-missed -Rpass-missed=inline \
    -Rpass-analysis -Rpass-analysis=inline -fsave-optimization-record -fsave-optimization-record=yaml \
    -fsave-optimization-record=bitstream -foptimization-record-file=record -foptimization-record-passes=inline \
    --device-debug --ptxas-arg=-v --offload-opt=-unroll-count=2 -mllvm=-unroll-count=2 --pass-remarks=inline \
    --pass-remarks-missed=inline --pass-remarks-analysis=inline";

const KERNEL_FIELDS: &str =
    "symbol name mode registers scalar_registers spills scratch shared_memory code_size max_threads occupancy";

fn words(text: &str) -> Vec<&str> {
    text.split_whitespace().collect()
}

/// `pointer` leads to an object in `report`.
fn assert_has(report: &Value, pointer: &str, fields: &str) {
    let object = report.pointer(pointer).and_then(Value::as_object).unwrap_or_else(|| panic!("{pointer}: {report}"));
    words(fields).into_iter().for_each(|field| assert!(object.contains_key(field), "{pointer}/{field}: {report}"));
}

/// What each flag does has tests of its own.
#[test]
fn each_flag_is_taken_and_kept_from_the_host_linker() {
    let project = Project::with_answer(Target::GFX90A_22);
    project.write_script("ld", "echo \"host: $*\"");
    let link = |flag| project.offlink(&["link", "--linker-path=./ld", "main.o", flag]);
    link("--unknown").assert().success().stdout("host: main.o --unknown\n");
    for flag in words(FLAGS) {
        let said = stdout_of(&mut link(flag));
        let is_informative = ["--help", "--help-hidden", "--version"].contains(&flag) && said.starts_with("offlink");
        let is_plain = said == "host: main.o\n" || flag == "--dry-run" && said.is_empty();
        assert!(is_informative || is_plain, "{flag}: {said}");
    }
    project.link(&OBJECTS).assert().success();
    let image = only_image(project.join("app")).bytes;
    project.write("image", &image);
    project.offlink(&["link", "answer.o", "--override-image=openmp=image", "--emit-fatbin-only"]).assert().success();
    assert!(project.read("a.out").windows(image.len()).any(|bytes| bytes == image));
}

#[test]
fn each_name_of_the_program_links() {
    let project = Project::new(Target::CPU_22);
    project.write_script("real", "echo \"host: $*\"");
    for name in words("clang-linker-wrapper clang-linker-wrapper-22 ld.offlink ld ld.bfd ld.gold ld.lld ld.mold") {
        symlink(env!("CARGO_BIN_EXE_offlink"), project.join(name)).unwrap();
        let said = project.run_tool(&format!("./{name}"), &["--linker-path=./real", "--explain", "-s"]);
        assert_eq!(said, "host: -s\n", "{name}");
    }
}

#[test]
fn each_command_runs() {
    let project = Project::with_answer(Target::CPU_22);
    project.link(&OBJECTS).assert().success();
    for (command, expected) in [
        ("--help", "Usage"),
        ("--version", "offlink "),
        ("help run", "COMMAND"),
        ("run -- printenv COMPILER_PATH", "offlink/shims"),
        ("env", "export COMPILER_PATH="),
        ("env --shell=sh", "export LIBRARY_PATH="),
        ("env --shell=csh", "setenv COMPILER_PATH"),
        ("env --shell=fish", "set --global"),
        ("env --shell=tcl", "prepend-path"),
        ("env --shell=lua", "prepend_path("),
        ("inspect app", "answer line 4"),
        ("inspect --extract=images app", "written to images/"),
        ("inspect --diff app app", "1 unchanged"),
        ("link --help", "--partition"),
        ("shim-dir", "/clang\n"),
        ("shim-dir --as-ld", "/ld\n"),
        ("cache stats", "Hits"),
        ("cache prune --max-size=1M --older-than=1", "Removed"),
        ("cache clear", "Removed"),
        ("completions bash", "_offlink"),
        ("completions zsh", "#compdef offlink"),
        ("completions fish", "complete -c offlink"),
        ("completions elvish", "edit:completion"),
        ("completions powershell", "Register-ArgumentCompleter"),
        ("flags-page", "# Flags"),
    ] {
        project
            .offlink(&words(command))
            .env("OFFLINK_CACHE_DIR", "cache")
            .assert()
            .success()
            .stdout(contains(expected));
    }
    project.offlink(&["man", "pages"]).assert().success();
    assert!(project.join("pages/offlink-link.1").is_file());
}

#[test]
fn each_variable_is_read() {
    let project = Project::with_answer(Target::SM_80_22);
    let stats = |variables: &[(&str, &str)]| {
        let mut stats = project.offlink(&["cache", "stats", "--json"]);
        stats.envs(variables.iter().copied());
        stats
    };
    // The statistics only name the server.
    let server = ("OFFLINK_REMOTE_CACHE", "http://team.invalid");
    for (variable, field, expected) in [
        (("OFFLINK_CACHE", "off"), "enabled", Value::from(false)),
        (("OFFLINK_CACHE_DIR", "/own"), "folder", "/own".into()),
        (("XDG_CACHE_HOME", "/own"), "folder", "/own/offlink".into()),
        (("OFFLINK_CACHE_SIZE", "2M"), "limit_bytes", 2_000_000.into()),
        (server, "team_url", server.1.into()),
        (("OFFLINK_REMOTE_CACHE_READ_ONLY", "on"), "team_read_only", true.into()),
    ] {
        assert_eq!(json_of(&mut stats(&[server, variable]))[field], expected, "{}", variable.0);
    }
    let token = "OFFLINK_REMOTE_CACHE_TOKEN";
    project.assert_refused(&mut stats(&[server, (token, "two words")]), &[token]);

    project.write_toolkit("echo this kit; exit 1");
    for (variable, value, expected) in [
        ("OFFLINK_FLAGS", "--partition=odd", "expected auto, kernel"),
        ("OFFLINK_LIBLLVM", "/own/libLLVM.so", "/own/libLLVM.so"),
        ("OFFLINK_DEVICE_HEAP", "odd", "OFFLINK_DEVICE_HEAP is odd"),
        ("CUDA_PATH", "cuda", "this kit"),
        ("CUDA_HOME", "cuda", "this kit"),
    ] {
        let mut link = project.offlink(&["link", "--emit-fatbin-only", "answer.o", "--device-linker=-lompdevice"]);
        link.env("OFFLINK_CACHE", "off").env_remove("CUDA_PATH").env("CUDA_HOME", cuda()).env(variable, value);
        link.env("OFFLINK_CACHE_DIR", "cache");
        project.assert_refused(&mut link, &[expected]);
    }

    project.write_script("llvm/bin/clang", "echo this clang; exit 1");
    symlink("/usr/lib/llvm-22/lib", project.join("llvm/lib")).unwrap();
    project.compile_for(Target::CPU_22, "cpu.c", &kernel("answer", "42"), &[]);
    let mut link = project.offlink(&["link", "--emit-fatbin-only", "--no-openmp-opt", "cpu.o"]);
    project.assert_refused(link.env("OFFLINK_LLVM_PREFIX", project.join("llvm")), &["this clang"]);

    project.write("rocm/amdgcn/bitcode/ocml.bc", "");
    let mut doctor = project.offlink(&["doctor", "./no-compiler"]);
    doctor.env("ROCM_PATH", "rocm").assert().stdout(contains("rocm/amdgcn/bitcode/ocml.bc"));

    project.write("empty.hip", "__attribute__((device)) int one;");
    let hip = "-xhip -fgpu-rdc --offload-new-driver --offload-arch=gfx90a -nogpulib -nogpuinc -c empty.hip";
    project.run_tool("clang-22", &words(hip));
    for version in [2, 3] {
        let mut link = project.offlink(&["link", "--emit-fatbin-only", "--compress", "empty.o"]);
        link.env("COMPRESSED_BUNDLE_FORMAT_VERSION", version.to_string()).assert().success();
        assert_eq!(project.read("a.out")[..5], [b'C', b'C', b'O', b'B', version]);
    }
}

#[test]
fn each_json_field_is_there() {
    let project = Project::with_answer(Target::GFX90A_22);
    let mut link = project.link(&["main.o", "answer.o", "-Wl,--print-kernel-resources=json,--time-trace=trace.json"]);
    let resources = json_of(&mut link);
    assert_has(&resources, "", "target kernels");
    assert_has(&resources, "/kernels/0", KERNEL_FIELDS);
    let trace = serde_json::from_slice(&project.read("trace.json")).unwrap();
    assert_has(&trace, "/traceEvents/0", "name ph pid tid ts dur");

    let json = |command| json_of(project.offlink(&words(command)).arg("--json").env("OFFLINK_CACHE_DIR", "cache"));
    let images = json("inspect --extract=images app");
    assert_has(&images, "/images/0", "origin language kind target triple producer size kernels extracted");
    assert_has(&images, "/images/0/kernels/0", KERNEL_FIELDS);
    assert_eq!([&images["images"][0]["kind"], &images["images"][0]["language"]], ["code-object", "OpenMP"]);

    let kernels = repository("tests/commands/programs/kernels.c");
    let mut clang = project.tool("clang-22");
    clang.args(words("--target=amdgcn-amd-amdhsa -mcpu=gfx90a -nogpulib -O2 -o bare")).arg(kernels).assert().success();
    let diff = json("inspect --diff app bare");
    assert_has(&diff, "", "different unchanged");
    assert_has(&diff, "/different/0", "target name old new");
    assert!(diff["different"].as_array().unwrap().iter().any(|pair| pair["new"]["dynamic_stack"] == true), "{diff}");

    let counts = "hits team_hits misses uploads";
    let stats = format!("folder enabled size_bytes limit_bytes entries parts {counts} team_url team_read_only");
    assert_has(&json("cache stats"), "", &stats);
    for command in ["cache prune", "cache clear"] {
        assert_has(&json(command), "", "removed_entries removed_bytes size_bytes");
    }

    let doctor = json("doctor ./no-compiler");
    assert_has(&doctor, "", "version ready sections");
    let sections = doctor["sections"].as_array().unwrap();
    let names = BTreeSet::from_iter(sections.iter().map(|section| section["name"].as_str().unwrap()));
    assert!(names.is_superset(&["linkers", "CUDA", "ROCm", "cache", "./no-compiler"].into()), "{names:?}");
    assert_has(sections.last().unwrap(), "/checks/0", "name ok detail fix");
}

#[test]
fn the_library_has_its_one_function() {
    let main: fn(Vec<std::ffi::OsString>) -> std::process::ExitCode = offlink::main;
    assert_eq!(main(vec!["ld".into(), "--partition=odd".into()]), std::process::ExitCode::FAILURE);
}
