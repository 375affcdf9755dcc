//! `offlink doctor`.

use crate::common::json_of;
use crate::common::project::{Project, stderr_of};
use crate::common::{Target, cuda, rocm_device_libs};
use predicates::str::contains;
use serde_json::Value;

fn check<'a>(report: &'a Value, section: &str, name: &str) -> &'a Value {
    let named = |list: &'a Value, name| list.as_array().unwrap().iter().find(|item| item["name"] == name);
    named(&report["sections"], section).and_then(|section| named(&section["checks"], name)).expect(name)
}

#[test]
fn it_links_for_each_target() {
    let project = Project::new(Target::CPU_22);
    let mut doctor = project.offlink(&["doctor", "--json", "clang-22"]);
    let report = json_of(doctor.env("CUDA_PATH", cuda()));
    assert_eq!(report["ready"], true);
    for (section, name, detail) in [
        ("CUDA", "ptxas", "(CUDA 13.0"),
        ("ROCm", "device libraries", "ocml.bc"),
        ("clang-22", "libLLVM", "libLLVM.so.22"),
        ("clang-22", "link for the CPU", "(ran)"),
        ("clang-22", "link for sm_80", "uses offlink's OpenMP device runtime"),
        ("clang-22", "link for gfx90a", "-nogpulib"),
        ("clang-22", "link for HIP", "-fgpu-rdc"),
        ("clang-22", "link for CUDA", "-foffload-lto"),
    ] {
        let check = check(&report, section, name);
        assert!(check["ok"] == true && check["detail"].as_str().unwrap().contains(detail), "{check}");
    }
    // Debian's lack the version of code objects that clang 22 writes.
    assert!(check(&report, "clang-22", "ROCm libraries")["detail"].as_str().unwrap().contains("too old"), "{report}");
    project.assert_no_temporaries();
}

#[test]
fn on_a_bare_machine_each_lack_has_a_command() {
    let project = Project::new(Target::CPU_22);
    let doctor = |arguments| {
        let mut doctor = project.offlink(arguments);
        doctor.env("PATH", project.path()).env("XDG_CACHE_HOME", "/dev/null/cache").env("CUDA_PATH", "/none");
        doctor
    };
    let report = json_of(&mut doctor(&["doctor", "--json"]));
    assert_eq!(report["ready"], false);
    for (section, name, fix) in [
        ("linkers", "ld", "apt install binutils"),
        ("cache", "shim folder", "XDG_CACHE_HOME"),
        ("compilers", "compiler", "apt install clang-22"),
    ] {
        assert!(check(&report, section, name)["fix"].as_str().unwrap().contains(fix), "{report}");
    }
    doctor(&["doctor"]).assert().code(1).stdout(contains("fix: sudo apt install clang-22"));
}

#[test]
fn an_empty_variable_does_not_name_the_current_folder() {
    let project = Project::new(Target::CPU_22);
    project.write_script("bin/ptxas", "true");
    project.write("amdgcn/bitcode/ocml.bc", "");
    let mut doctor = project.offlink(&["doctor", "--json", "./no-compiler"]);
    let report = json_of(doctor.env("CUDA_PATH", "").env("CUDA_HOME", cuda()).env("ROCM_PATH", ""));
    for (section, name, folder) in [("CUDA", "ptxas", cuda()), ("ROCm", "device libraries", rocm_device_libs())] {
        let found = check(&report, section, name)["detail"].as_str().unwrap();
        assert!(found.starts_with(folder.to_str().unwrap()), "{found}");
    }
}

#[test]
fn a_crash_outside_a_link_does_not_advise_to_link_again() {
    let project = Project::new(Target::CPU_22);
    project.write_script("clang", "kill -SEGV $PPID; exec sleep 60");
    let said = stderr_of(project.offlink(&["doctor", "./clang"]).assert().failure());
    assert!(said.contains("crashed") && !said.contains("--reproduce"), "{said}");
}
