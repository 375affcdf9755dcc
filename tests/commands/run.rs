//! `offlink run` and `offlink env`.

use crate::common::project::{Project, kernel, stderr_of};
use crate::common::{Target, cuda, shim_dir, stdout_of};
use predicates::str::{contains, is_match};
use std::os::unix::process::ExitStatusExt;

const BUILD: [&str; 8] =
    ["run", "--", "clang-22", "-O2", "-fopenmp", "--offload-arch=gfx90a", "-nogpulib", "-fuse-ld=lld"];

#[test]
fn a_bare_compiler_line_goes_through_offlink_and_is_summed_up() {
    let project = Project::with_answer(Target::GFX90A_22);
    project.write("more.c", kernel("more", "1"));
    for counts in ["2 kernels compiled, 0 reused", "0 kernels compiled, 2 reused"] {
        let mut run = project.with_own_cache(project.offlink(&BUILD));
        run.args(["main.o", "answer.o", "more.c"]);
        let summary = format!(r"^offlink: 1 link, {counts}, [0-9.]+ s linking, [0-9.]+ s in all\n$");
        run.assert().success().stderr(is_match(summary).unwrap());
    }
    let image = &project.inspect("a.out")[0];
    assert_eq!((&image["target"], &image["kernels"][1]["name"]), (&"gfx90a".into(), &"more line 4".into()));
    project.assert_no_temporaries();
}

#[test]
fn a_failed_link_is_not_summed_up_as_a_success() {
    let project = Project::with_answer(Target::GFX90A_22);
    let link = format!("{} main.o", BUILD[2..].join(" "));
    let run = |line: String| project.offlink(&["run", "sh", "-c", &line]).assert();
    // Without device code, offlink becomes the host linker, and does not see it fail.
    for line in [format!("{link} answer.o -lnone"), link.clone()] {
        let said = stderr_of(run(line).code(1));
        assert!(said.contains("error") && !said.contains("1 link"), "{said}");
    }
    run(format!("{link} answer.o -lnone || {link} answer.o"))
        .success()
        .stderr(contains("offlink: 2 links (1 failed), "));
}

#[test]
fn a_link_for_the_cpu_counts_the_kernels_that_the_compiler_left_to_it() {
    let project = Project::new(Target::CPU_22);
    project.write("answer.c", kernel("answer", "42"));
    let device = project.target.device_flags().join(" ");
    for (flag, kernels) in [("", "no kernels left to compile"), ("-foffload-lto", "1 kernel compiled, 0 reused")] {
        let line = format!("clang-22 -fopenmp {device} {flag} -shared -fPIC answer.c");
        let mut run = project.offlink(&["run", "sh", "-c", &line]);
        run.env("OFFLINK_CACHE", "off").assert().success().stderr(contains(format!("offlink: 1 link, {kernels}, ")));
    }
}

#[test]
fn a_program_that_lost_its_device_code_is_named_with_the_flag() {
    let project = Project::new(Target::SM_80_22);
    let runtime =
        "struct dim3 { int x, y, z; };\nextern \"C\" int cudaLaunchKernel(void *, dim3, dim3, void **, long, void *);";
    project.write("a.cu", format!("{runtime}\n__attribute__((global)) void kernel() {{}}"));
    let device = project.target.device_flags().join(" ");
    let run = |line: &str| stderr_of(project.offlink(&["run", "sh", "-c", line]).assert().success());
    assert_eq!(run(&format!("clang-22 -fgpu-rdc -foffload-lto {device} -nogpuinc -fPIC -c a.cu")), "");
    let lost = "clang-22 -shared a.o -o lost.so";
    let whole = format!("clang-22 -shared a.o -o whole.so --offload-link --cuda-path={}", cuda().display());
    let collected = format!("{lost} -Wl,--gc-sections");
    for (line, is_named) in
        [(lost.into(), true), (collected, true), (format!("{whole} && {lost}"), true), (whole, false)]
    {
        let said = run(&format!("rm -f *.so; {line}"));
        let notes: Vec<_> = said.lines().filter(|line| line.contains("add --offload-link")).collect();
        assert_eq!(notes.len(), usize::from(is_named), "{line}: {said}");
        assert!(notes.iter().all(|note| note.contains("lost.so was linked without its device code")), "{said}");
    }
}

#[test]
fn a_build_command_without_run_gets_the_right_line() {
    let project = Project::new(Target::CPU_22);
    project.offlink(&["make", "-j8"]).assert().code(2).stderr(contains("offlink run -- make"));
    project.offlink(&["run", "--explain", "--", "make"]).assert().code(2).stderr(contains("OFFLINK_FLAGS=--explain"));
    project.offlink(&["docter"]).assert().code(2).stderr(contains("'doctor'"));
}

#[test]
fn the_status_passes_through() {
    let project = Project::new(Target::CPU_22);
    let mut run = project.offlink(&["run", "sh", "-c", "cat; exit 7"]);
    run.write_stdin("text").assert().code(7).stdout("text").stderr("");
    project.offlink(&["run", "--", "no-such"]).assert().code(127).stderr(contains("cannot run no-such"));
    let killed = project.offlink(&["run", "sh", "-c", "kill -USR1 $$"]).output().unwrap();
    assert_eq!(killed.status.signal(), Some(libc::SIGUSR1));
    project.assert_no_temporaries();
}

#[test]
fn a_link_that_went_past_offlink_is_named_with_its_cause() {
    let project = Project::with_answer(Target::CPU_22);
    project.write("a.hip", "struct dim3 { int x; };\nextern \"C\" int hipLaunchKernel(void *, dim3, dim3, void **, long, void *);\n__attribute__((device)) int a;");
    let hip = "clang-22 --offload-arch=gfx90a -nogpuinc -nogpulib -no-hip-rt -fPIC -shared a.hip";
    let openmp = format!(
        "clang-22 -fopenmp -foffload-lto -fuse-ld=lld {} main.o answer.o",
        project.target.device_flags().join(" ")
    );
    for (line, cause) in [
        (format!("{hip} -o plain.so"), "plain.so: HIP code without -fgpu-rdc"),
        (format!("env -u COMPILER_PATH {hip} -fgpu-rdc -o rdc.so"), "rdc.so: the compiler did not see COMPILER_PATH"),
        (format!("mkdir b; env -u COMPILER_PATH {openmp} -o b/app"), "b/app: the compiler did not see COMPILER_PATH"),
        (format!("{hip} -o plain.so; false"), ""),
        (format!("{hip} -o plain.so; touch -d yesterday plain.so; cp plain.so copy.so"), ""),
        (format!("{hip} -c -w && clang-22 -shared -xc /dev/null"), ""),
    ] {
        let said = stderr_of(project.offlink(&["run", "sh", "-c", &line]).assert());
        assert!(said.contains(cause) && said.is_empty() == cause.is_empty(), "{line}: {said}");
        project.run_tool("sh", &["-c", "rm -rf *.so b"]);
    }
}

#[test]
fn signals_reach_the_command() {
    let project = Project::new(Target::CPU_22);
    for signal in ["INT", "TERM", "HUP"] {
        let script = format!("trap 'kill $!; exit 9' {signal}; sleep 60 >&- 2>&- & kill -{signal} $PPID; wait");
        project
            .tool("env")
            .args(["--default-signal", env!("CARGO_BIN_EXE_offlink"), "run", "sh", "-c", &script])
            .assert()
            .code(9);
    }
}

#[test]
fn env_keeps_what_the_variables_hold_whatever_the_folder_is_called() {
    let project = Project::new(Target::CPU_22);
    let home = project.join("it's $HOME \"here\"");
    let folder = stdout_of(project.offlink(&["shim-dir"]).env("XDG_CACHE_HOME", &home));
    let settings = stdout_of(project.offlink(&["env"]).env("XDG_CACHE_HOME", &home));
    let mut shell = project.tool("sh");
    shell.args(["-c", &format!("{settings} printenv COMPILER_PATH LIBRARY_PATH")]).env("COMPILER_PATH", "/old");
    shell.env_remove("LIBRARY_PATH").assert().success().stdout(format!("{}:/old\n{folder}", folder.trim_end()));
    let module = stdout_of(&mut project.offlink(&["env", "--shell=lua"]));
    assert!(module.starts_with(&format!("prepend_path('COMPILER_PATH', '{}')\n", shim_dir().display())), "{module}");
}

#[test]
fn a_home_that_cannot_be_written_breaks_no_build() {
    let project = Project::with_answer(Target::GFX90A_22);
    let mut run = project.offlink(&BUILD);
    run.args(["main.o", "answer.o", "-o", "app"]).env("XDG_CACHE_HOME", "/dev/null/cache");
    run.assert().success().stderr(contains("1 link, 1 kernel compiled"));
    project.assert_prints("42");
}
