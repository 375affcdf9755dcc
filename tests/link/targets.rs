//! Each kind of device, alone and together.

use crate::common::project::{MAIN, Project, kernel, on_device, with_kernel};
use crate::common::{Language, Target, images, only_image, openmp_19};
use predicates::str::contains;

#[test]
fn gpu_images_export_what_the_stock_wrappers_do() {
    for target in [Target::SM_80, Target::GFX90A] {
        let (project, objects) = Project::generated(target, &["--files", "1", "--kernels", "8"]);
        project.link(&["-O3"]).args(&objects).assert().success().stderr("");
        target.stock_link(project.path(), Language::C).args(["-O3", "-o", "stock"]).args(&objects).assert().success();
        let [ours, stock] = ["app", "stock"].map(|program| only_image(project.join(program)));
        assert_eq!((&ours.triple, &ours.arch), (&stock.triple, &stock.arch));
        assert_eq!(ours.execution_modes().len(), 9);
        assert_eq!(ours.execution_modes(), stock.execution_modes());
        let lost: Vec<_> = stock.exported().difference(&ours.exported()).cloned().collect();
        assert!(lost.is_empty(), "{target} lacks {lost:?}");
    }
}

#[test]
fn one_link_serves_several_devices() {
    let project = Project::with_main(Target::CPU_19);
    let mut flags = vec![format!("-fopenmp-targets={},nvptx64-nvidia-cuda,amdgcn-amd-amdhsa", Target::CPU_19.triple())];
    for gpu in [Target::SM_80, Target::GFX90A] {
        flags.extend([format!("-Xopenmp-target={}", gpu.triple()), format!("-march={}", gpu.arch())]);
        flags.extend(gpu.device_flags().into_iter().skip(1));
    }
    let flags: Vec<_> = flags.iter().map(String::as_str).collect();
    project.compile_for(Target::CPU_19, "answer.c", &kernel("answer", "42"), &[&flags[..], &["-w"]].concat());
    project.assert_links(&[&flags[..], &["main.o", "answer.o", "-w"]].concat(), "42");
    let devices: Vec<_> = images(project.join("app")).into_iter().map(|image| (image.triple, image.arch)).collect();
    assert_eq!(
        devices,
        [Target::CPU_19, Target::SM_80, Target::GFX90A].map(|target| (target.triple(), target.arch().into()))
    );
}

#[test]
fn ready_made_code_links_across_files() {
    for target in [Target::SM_80, Target::CPU_19, Target::CPU_22] {
        let project = Project::with_main(target);
        project.write("answer.c", on_device("int six(void);") + &kernel("answer", "7 * six()"));
        project.write("six.c", on_device("int six(void) { return 6; }"));
        for source in ["answer.c", "six.c"] {
            target.compile_ready_made(project.path(), source, &[]);
        }
        project.assert_links(&["main.o", "answer.o", "six.o", "-Wl,--save-temps"], "42");
    }
}

#[test]
fn a_shared_library_registers_its_own_kernels() {
    for target in Target::CPUS {
        let project = Project::new(target);
        project.compile_for(target, "inner.c", &kernel("inner", "40"), &["-fPIC"]);
        project.link(&["-shared", "inner.o", "-o", "libinner.so"]).assert().success().stderr("");
        project.compile(
            "answer.c",
            &(kernel("own", "2") + "int inner(void);\nint answer(void) { return inner() + own(); }"),
        );
        project.compile_host("main.c", MAIN, &[]);
        project.assert_links(&["main.o", "answer.o", "-L.", "-linner", "-Wl,-rpath,$ORIGIN"], "42");
        assert!(!only_image(project.join("app")).exported().iter().any(|name| name.contains("inner")));
    }
}

#[test]
fn of_two_amd_images_one_prints_and_the_other_does_not_hang() {
    let target = Target::GFX90A_22;
    let project = Project::new(target);
    let printing = |name: &str| "#include <stdio.h>\n".to_owned() + &kernel(name, &format!("printf(\"{name} \")"));
    project.compile_for(target, "inner.c", &printing("inner"), &["-fPIC"]);
    project.link(&["-shared", "inner.o", "-o", "libinner.so"]).assert().success().stderr("");
    let answer = "int inner(void);\nint answer(void) { int sum = inner(); sum += own(); return sum + inner(); }";
    project.compile("answer.c", &(printing("own") + answer));
    project.compile_host("main.c", MAIN, &[]);
    project.assert_links(&["main.o", "answer.o", "-L.", "-linner", "-Wl,-rpath,$ORIGIN"], "own 2");
}

#[test]
fn a_program_without_kernels_still_gets_its_device() {
    for target in Target::ALL {
        let project = Project::new(target);
        project.compile("main.c", "#include <omp.h>\nint main(void) { return omp_get_num_devices() == 0; }");
        project.link(&["main.o", "-Wl,--save-temps"]).assert().success().stderr(contains("has no kernels"));
        assert_eq!(only_image(project.join("app")).triple, target.triple());
        target.run(project.path(), "app").assert().success();
    }
}

#[test]
fn plain_gfx90a_code_joins_each_xnack_image_in_any_order() {
    let project = Project::with_main(Target::GFX90A);
    project.compile("six.c", &on_device("int six(void) { return 6; }"));
    project.write("answer.c", on_device("int six(void);") + &kernel("answer", "six()"));
    let mut clang = project.target.clang(project.path(), Language::C);
    clang.args(["--offload-arch=gfx90a:xnack+,gfx90a:xnack-", "-nogpulib", "-O2", "-c", "answer.c"]).assert().success();
    for objects in [["six.o", "answer.o"], ["answer.o", "six.o"]] {
        project.link(&["main.o"]).args(objects).assert().success().stderr("");
        project.assert_prints("6");
        let linked = images(project.join("app"));
        assert_eq!(linked.iter().map(|image| &image.arch).collect::<Vec<_>>(), ["gfx90a:xnack-", "gfx90a:xnack+"]);
        for image in linked {
            project.write("image", &image.bytes);
            project.tool("llvm-readelf-19").args(["--notes", "image"]).assert().success().stdout(contains(image.arch));
        }
    }
}

#[test]
fn a_library_for_many_gpus_is_linked_only_for_those_of_the_program() {
    let project = Project::new(Target::GFX90A);
    project.compile("main.c", &(kernel("own", "1") + MAIN));
    project.compile_for(project.target, "answer.c", &kernel("answer", "42"), &["--offload-arch=gfx908"]);
    project.archive("rc", "libanswer.a", &["answer.o"]);
    project.link(&["main.o", "libanswer.a"]).assert().success().stderr("");
    let image = only_image(project.join("app"));
    assert_eq!((&*image.arch, image.execution_modes().len()), ("gfx90a", 2));
    project.assert_prints("42");
}

#[test]
fn device_libraries_of_bitcode_come_through_the_device_linker() {
    let project = Project::with_main(Target::SM_80);
    project.compile_host("host_six.c", "int six(void) { return 0; }", &[]);
    project.compile("answer.c", &(on_device("int six(void);") + &kernel("answer", "7 * six()")));
    project.write("six.c", "int six(void) { return 6; }");
    project.target.compile_device_only(project.path(), "six.c");
    project.archive("rc", "libsix.a", &["six.bc"]);
    let library = ["-Xoffload-linker", "-L.", "-Xoffload-linker", "-lsix", "-Wl,--save-temps"];
    project.assert_links(&[&["main.o", "answer.o", "host_six.o"], &library[..]].concat(), "42");
}

#[test]
fn the_runtime_may_be_an_archive_of_plain_bitcode() {
    let project = Project::with_answer(Target::GFX90A);
    project.archive("rc", "libompdevice.a", &[openmp_19().join("libomptarget-amdgpu-gfx90a.bc").to_str().unwrap()]);
    // Without -nogpulib, the driver would add the usual archive.
    let mut link = project.link(&["main.o", "answer.o", "-nogpulib", "-Wl,--wrapper-verbose"]);
    link.args(["-Xoffload-linker", "-lompdevice", "-Xoffload-linker", "-L."]);
    link.assert().success().stderr(contains("gfx90a uses ./libompdevice.a("));
    project.assert_prints("42");
}

#[test]
fn unoptimized_programs_link_for_every_target() {
    for target in Target::ALL {
        let project = Project::new(target);
        let source = "#include <stdio.h>\nint main(void) {\n int sum = 0;\n\
            #pragma omp target teams distribute parallel for reduction(+: sum)\n\
            for (int i = 0; i < 7; i++) sum += 2 * i;\n printf(\"%d\\n\", sum);\n}";
        project.compile_for(target, "main.c", source, &["-O0", "-g"]);
        project.link(&["main.o", "-O0", "-g", "-Wl,--save-temps"]).assert().success();
        project.assert_prints("42");
    }
}

#[test]
fn thin_and_full_lto_inputs_mix() {
    for target in Target::ALL {
        let project = Project::with_main(target);
        project.compile("six.c", &on_device("int six(void) { return 6; }"));
        let source = on_device("int six(void);") + &kernel("answer", "7 * six()");
        project.compile_for(target, "answer.c", &source, &["-foffload-lto=thin"]);
        project
            .link(&["main.o", "answer.o", "six.o", "-foffload-lto=thin", "-Wl,--save-temps"])
            .assert()
            .success()
            .stderr("");
        project.assert_prints("42");
    }
}

#[test]
fn a_computed_goto_for_amd_is_refused() {
    let project = Project::with_answer(Target::GFX90A_22);
    let jump = "__attribute__((noinline)) static int jump(int n) { static void *to[] = {&&a, &&b, &&c}; \
                goto *to[n % 3]; a: n += 4; goto *to[n % 3]; b: n *= 5; goto *to[n % 3]; c: return n; }";
    project.compile("answer.c", &(on_device(jump) + &kernel("answer", "jump(omp_get_wtime())")));
    project.assert_fails(&mut project.link(&["main.o", "answer.o"]), &["gfx90a", "answer.o", "computed goto in jump"]);
}

#[test]
fn a_sanitized_program_runs_on_the_cpu_device() {
    let project = Project::new(Target::CPU_22);
    project.write("read.c", with_kernel("", "volatile int own[4] = {1, 2, 3, 4}; n = own[one * one];"));
    project.link(&["-O2", "-fsanitize=address", "read.c"]).assert().success();
    let run = || project.target.run(project.path(), "app");
    run().env("ASAN_OPTIONS", "detect_leaks=0").assert().success().stdout("2\n");
    run().arg("beyond").assert().failure().stderr(contains("stack-buffer-overflow"));
}
