//! CUDA and HIP, with a stand-in for the vendor's runtime that records what gets registered.

use crate::common::gpu::{ENTRIES, ENTRY_OBJECTS, Linker, RELEASES, cuda_project, hip_project};
use crate::common::{cuda, stdout_of};

#[test]
fn cuda_path_only() {
    for project in RELEASES.map(cuda_project) {
        project.compile_gpu(&ENTRIES, "sm_75,sm_80", &[]);
        let mut link = project.link_gpu(Linker::Offlink, &ENTRY_OBJECTS);
        link.args(project.recorder()).env("PATH", "/usr/bin:/bin").env_remove("CUDA_PATH").env_remove("CUDA_HOME");
        link.assert().success().stderr("");
        assert!(stdout_of(&mut project.tool("./app")).contains("cuda kernel first"));
        for arch in ["sm_75", "sm_80"] {
            let mut dump = project.tool(cuda().join("bin/cuobjdump"));
            assert!(stdout_of(dump.args(["-arch", arch, "-symbols", "registered"])).contains(" first"));
        }
    }
}

#[test]
fn hip_registration() {
    for project in RELEASES.map(hip_project) {
        project.compile_gpu(&ENTRIES, "gfx90a,gfx1030", &[]);
        project.archive("rc", "liblimit.a", &["limit.o"]);
        // Only device code needs the member, so the host has no second kernel to register.
        let printed = project.registration(Linker::Offlink, &["entries.o", "-L.", "-llimit"]);
        assert!(printed.contains("kernel first") && !printed.contains("second"), "{printed}");
        assert!(printed.ends_with("main\nhip unregister\n"), "{printed}");
        let images = project.registered_images();
        assert_eq!(images.len(), 2);
        assert!(images.values().all(|names| ["first.kd", "plain", "table"].iter().all(|&name| names.contains(name))));
    }
}

#[test]
fn hip_xnack_mixed() {
    for project in RELEASES.map(hip_project) {
        project.compile_gpu(&ENTRIES[..1], "gfx90a:xnack+,gfx90a:xnack-", &[]);
        project.compile_gpu(&ENTRIES[1..], "gfx90a", &[]);
        for objects in [["entries.o", "limit.o"], ["limit.o", "entries.o"]] {
            project.registration(Linker::Offlink, &objects);
            let images = project.registered_images();
            assert_eq!(images.len(), 2);
            for mode in ["xnack+", "xnack-"] {
                let id = format!("hip-amdgcn-amd-amdhsa--gfx90a:{mode}");
                assert!(images[&id].contains("first.kd") && images[&id].contains("second.kd"));
                assert!(project.run_tool("llvm-readelf-22", &["--file-header", &id]).contains(mode));
            }
        }
    }
}

#[test]
fn failed_link_cleans_up() {
    for project in RELEASES.map(hip_project) {
        project.compile_gpu(&ENTRIES[..1], "gfx90a,gfx1030", &[]);
        project.compile_gpu(&ENTRIES[1..], "gfx90a", &[]);
        let mut link = project.link_gpu(Linker::Offlink, &ENTRY_OBJECTS);
        project.assert_fails(&mut link, &["linking for gfx1030", "limit(int)"]);
    }
}
