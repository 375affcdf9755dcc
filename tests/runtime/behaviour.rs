//! The self-checking programs of `programs/`, which cover the runtime's entries.

use crate::common::{Device, Language, Target, cuda, is_wide, repository, shim_dir, stdout_of};
use crate::project::{MAIN, Project, kernel, on_device, stderr_of};
use crate::release_23;
use predicates::str::contains;
use std::env;

/// `flags` start with the level, and go to the link.
fn built(target: Target, name: &str, flags: &[&str], variables: &[(&str, &str)]) -> Project {
    let (project, source) = (Project::new(target), repository("tests/runtime/programs").join(name));
    let adapter = (target.llvm == 23).then(release_23::compile_flag);
    let object =
        target.compile(project.path(), &source, &Vec::from_iter([flags[0]].into_iter().chain(adapter.as_deref())));
    let mut link = target.link(project.path(), Language::of(&source).unwrap());
    link.arg(object).args(flags).args(["-lm", "-Wl,--save-temps", "-o", "app"]).envs(variables.iter().copied());
    link.args(adapter.is_some().then_some(release_23::LINK_FLAG));
    // That program keeps a lock to the end.
    let said = stderr_of(link.assert().success());
    assert!(!said.contains("hang") || name == "sequential.c", "{said}");
    adapter.inspect(|_| release_23::adapt(&project));
    project
}

fn assert_passes(project: &Project, seeds: &[&str], arguments: &[&str]) {
    for seed in seeds {
        let mut run = project.target.run(project.path(), "app");
        let finished = run.args(arguments).env("GPU_SIM_SEED", seed).assert();
        finished.append_context("target", project.target.to_string()).success().stdout("passed\n");
    }
}

/// A wide run tries every release at both levels, and on AMD also in parts and whole.
/// `OFFLINK_TEST_RELEASE` narrows it to one release.
fn ways(quick_level: &'static str) -> Vec<(Target, Vec<&'static str>)> {
    const SPLITS: [&str; 2] = ["-Wl,--partition=kernel", "-Wl,--partition=none"];
    if !is_wide() {
        return vec![
            (Target::SM_80_22, vec!["-O3"]),
            (Target::SM_80_BUNDLED, vec![quick_level]),
            (Target::GFX90A_22, vec!["-O3"]),
            (Target::GFX1100_22, vec![quick_level]),
        ];
    }
    let releases =
        |device| [19, 20, 21, 23, 22].map(|llvm| Target { asks_for_bundled: true, ..Target::new(llvm, device) });
    let mut ways = Vec::new();
    for level in ["-O0", "-O3"] {
        let plain = [&releases(Device::Nvidia)[..], &releases(Device::Amd)[..4], &[Target::GFX942_22]].concat();
        ways.extend(plain.into_iter().map(|target| (target, vec![level])));
        ways.extend(
            [Target::GFX90A_22, Target::GFX1100_22]
                .into_iter()
                .flat_map(|it| SPLITS.map(|split| (it, vec![level, split]))),
        );
    }
    if let Ok(only) = env::var("OFFLINK_TEST_RELEASE") {
        ways.retain(|(target, _)| target.llvm.to_string() == only);
    }
    ways
}

fn check(name: &str, quick_level: &'static str) {
    for (target, flags) in ways(quick_level) {
        assert_passes(&built(target, name, &flags, &[]), if is_wide() { &["0", "1", "2"] } else { &["1"] }, &[]);
    }
}

#[test]
fn regions() {
    check("regions.c", "-O0");
}

#[test]
fn nesting() {
    check("nesting.c", "-O3");
}

#[test]
fn loops() {
    check("loops.c", "-O3");
}

#[test]
fn exclusion() {
    check("exclusion.c", "-O0");
}

#[test]
fn waiting() {
    check("waiting.cpp", "-O0");
}

#[test]
fn printing() {
    for (target, flags) in [ways("-O3"), vec![(Target::GFX90A_BUNDLED, vec!["-O2", "-Wl,--partition=kernel"])]].concat()
    {
        let project = built(target, "printing.c", &flags, &[]);
        let [on_device, on_host] = [&[][..], &["on the host"]].map(|arguments| {
            let printed = stdout_of(target.run(project.path(), "app").args(arguments).env("GPU_SIM_SEED", "1"));
            let mut lines: Vec<_> = printed.lines().map(String::from).collect();
            lines.sort();
            lines
        });
        assert_eq!((on_device.len(), on_device), (219, on_host), "{target}");
    }
}

#[test]
fn nest_locks() {
    check("nest_locks.c", "-O0");
}

#[test]
fn structors() {
    check("structors.cpp", "-O0");
}

/// A cubin brings kernels of its own to run them.
#[test]
fn structors_in_a_cubin() {
    for target in [Target::SM_80_BUNDLED, Target::SM_80_22] {
        let (project, source) = (Project::new(target), repository("tests/runtime/programs/structors.cpp"));
        let object = target.compile_ready_made(project.path(), source, &["-w"]);
        let mut link = target.link(project.path(), Language::Cxx);
        link.arg(object).args(["-Wl,--save-temps", "-o", "app"]).assert().success();
        assert_passes(&project, &["0"], &[]);
    }
}

#[test]
fn reductions() {
    check("reductions.c", "-O3");
}

#[test]
fn plain_regions() {
    check("plain_regions.c", "-O3");
}

/// Its 1,023 threads leave a kernel 64 registers.
#[test]
fn a_cubin_pays_few_registers_for_calling_it() {
    let project = Project::new(Target::SM_80_22);
    let object = project.target.compile_ready_made(
        project.path(),
        repository("tests/runtime/programs/plain_regions.c"),
        &["-w"],
    );
    project.link(&["-Wl,--save-temps,--max-kernel-registers=64"]).arg(object).assert().success();
    assert_passes(&project, &["1"], &[]);
}

/// ptxas bounds the registers of a whole file, and here the runtime shares one with the function that the cubin calls.
#[test]
fn bitcode_that_a_cubin_calls_keeps_its_registers() {
    let project = Project::new(Target::SM_80_22);
    project.compile_host("main.c", MAIN, &[]);
    let heavy = "int heavy(volatile int *p) {\nint held[24];\n#pragma unroll\nfor (int i = 0; i < 24; i++) held[i] = p[i];\n\
        #pragma unroll\nfor (int i = 0; i < 24; i++) p[i] = held[23 - i];\nreturn p[0];\n}";
    project.compile("heavy.c", &on_device(heavy));
    let answer = "int answer(void) {\nint cells[24] = {[23] = 42}, got = 0;\n\
        #pragma omp target parallel num_threads(1) map(got)\ngot = heavy(cells);\nreturn got;\n}";
    project.write("answer.c", on_device("int heavy(volatile int *);") + answer);
    project.target.compile_ready_made(project.path(), "answer.c", &[]);
    let mut link = project.link(&["main.o", "answer.o", "heavy.o", "-Wl,--save-temps,--print-kernel-resources=json"]);
    let report: serde_json::Value = serde_json::from_str(&stdout_of(&mut link)).unwrap();
    assert!((65..200).contains(&report["kernels"][0]["registers"].as_u64().unwrap()), "{report}");
    assert_eq!(report["kernels"][0]["limit"], "runtime-calls");
    project.assert_prints("42");
}

#[test]
#[ignore = "needs scripts/setup --wide"]
fn with_23_each_team_has_its_group_memory() {
    let source = "#include <omp.h>\nint main(void) {\nint sum = 0;\n\
        #pragma omp target teams num_teams(5) dyn_groupprivate(64) reduction(+ : sum)\n{\n\
        volatile int *own = omp_get_dyn_gprivate_ptr(60, omp_access_cgroup);\n*own = omp_get_team_num();\n\
        sum += omp_get_dyn_gprivate_size(omp_access_cgroup);\n\
        sum += omp_get_dyn_gprivate_memspace(omp_access_cgroup) == omp_default_mem_space ? *own : 0;\n}\n\
        return __builtin_printf(\"%d\\n\", sum) < 0;\n}";
    for target in [Device::Nvidia, Device::Amd].map(|device| Target::new(23, device)) {
        let project = Project::new(target);
        project.compile_for(
            target,
            "main.c",
            source,
            &["-fopenmp-version=61", "-fopenmp-offload-mandatory", "-w", &release_23::compile_flag()],
        );
        project.link(&["main.o", "-Wl,--save-temps", release_23::LINK_FLAG]).assert().success();
        release_23::adapt(&project);
        project.assert_prints("330");
    }
}

#[test]
fn tasks() {
    check("tasks.cpp", "-O3");
}

#[test]
fn memory() {
    check("memory.c", "-O0");
}

/// With the heap that AMD has.
#[test]
fn sequential_parts() {
    for target in [Target::SM_80_BUNDLED, Target::SM_80_22, Target::GFX90A_22, Target::GFX1100_22] {
        assert_passes(&built(target, "sequential.c", &["-O2"], &[("OFFLINK_DEVICE_HEAP", "1MiB")]), &["0", "1"], &[]);
    }
}

#[test]
fn library() {
    check("library.cpp", "-O3");
}

#[test]
fn the_heap_frees_and_runs_out() {
    let nvidias = built(Target::SM_80_22, "memory.c", &["-O2"], &[("OFFLINK_DEVICE_HEAP", "1MiB")]);
    assert_passes(&nvidias, &["0", "1"], &["runs out"]);
    let project = built(Target::GFX90A_22, "memory.c", &["-O2"], &[("OFFLINK_DEVICE_HEAP", "1MiB")]);
    assert_passes(&project, &["0", "1"], &["runs out"]);
    let mut link = project.link(&["memory.o"]);
    project.assert_fails(link.env("OFFLINK_DEVICE_HEAP", "lots"), &["OFFLINK_DEVICE_HEAP is lots", "64MiB"]);
}

#[test]
fn fortran() {
    check_fortran("fortran.f90", &[("sm_80", "-O0"), ("sm_80", "-O3"), ("gfx90a", "-O3"), ("gfx1100", "-O0")]);
}

/// Its body is more than LLVM would inline, and it reads a scalar that the kernel is given by value.
#[test]
fn a_fortran_loop_needs_no_call_and_no_memory() {
    let step = |n| format!("if (x(i) > {n}.5d0) t = t * x(mod(i * {n}, 64) + 1) + {n} / (t + a)\n");
    let steps: String = (1..200).map(step).collect();
    let project = Project::new(Target::GFX90A_22);
    project.write(
        "loop.f90",
        format!(
            "real(8) :: x(64) = 1, y(64), a, t\na = 3\n!$omp target teams distribute parallel do private(t)\n\
             do i = 1, 64\nt = a\n{steps}y(i) = t * a\nend do\nprint '(i0)', int(sum(y))\nend\n"
        ),
    );
    let mut flang = project.tool("flang-22");
    flang.arg("-B").arg(shim_dir()).args(["-O2", "-fopenmp", "--offload-arch=gfx90a", "-nogpulib", "-fuse-ld=lld"]);
    let report = stdout_of(flang.args(["loop.f90", "-o", "app", "-Wl,--print-kernel-resources=json"]));
    let kernel = &serde_json::from_str::<serde_json::Value>(&report).unwrap()["kernels"][0];
    assert_eq!([&kernel["callees"], &kernel["shared_memory"], &kernel["scratch"]], [0; 3], "{report}");
    project.assert_prints("576");
}

/// For NVIDIA, flang 22 writes a name that ptxas refuses.
#[test]
fn fortran_critical() {
    check_fortran("critical.f90", &[("gfx90a", "-O0"), ("gfx90a", "-O3"), ("gfx1100", "-O3")]);
}

fn check_fortran(name: &str, ways: &[(&str, &str)]) {
    let source = repository("tests/runtime/programs").join(name);
    for &(arch, level) in ways {
        let project = Project::new(Target::SM_80_22);
        let mut flang = project.tool("flang-22");
        flang.arg("-B").arg(shim_dir()).args([
            "-fopenmp",
            &format!("--offload-arch={arch}"),
            level,
            "-save-temps",
            "-fno-integrated-as",
        ]);
        flang.args((arch != "sm_80").then_some("-nogpulib"));
        flang.env("PATH", format!("{}:/usr/bin:/bin", cuda().join("bin").display()));
        flang.arg(&source).args(["-fuse-ld=lld", "-o", "app"]).assert().success();
        assert_passes(&project, &["1"], &[]);
    }
}

#[test]
fn the_generated_program_links_and_runs_with_clang_22() {
    for (target, level) in [Target::SM_80_22, Target::GFX90A_22].into_iter().flat_map(|it| [(it, "-O0"), (it, "-O3")]) {
        let project = Project::new(target);
        project.tool(repository("scripts/many-kernels")).args([".", "--files=1", "--kernels=6"]).assert().success();
        project.link(&[level, "-Wl,--save-temps", "main.c", "file0.c", "helpers.c"]).assert().success().stderr("");
        project.assert_prints("0 wrong, ran on a device");
    }
}

#[test]
fn in_a_plain_kernel_nothing_of_it_is_left() {
    let source = "void scale(float *x) {\n#pragma omp target teams distribute parallel for map(x[0:999])\n\
        for (int i = 0; i < 999; i++) x[i] *= 2;\n}\nint main(void) {}";
    for target in [Target::SM_80_BUNDLED, Target::SM_80_22] {
        let project = Project::new(target);
        project.compile("scale.c", source);
        project.link(&["scale.o", "-Wl,--save-temps"]).assert().success();
        let ptx = String::from_utf8(project.read("app.nvptx64-nvidia-cuda.sm_80.part0.ptx")).unwrap();
        assert!([".shared", "call", ".local"].iter().all(|word| !ptx.contains(word)), "{ptx}");

        // Nor beside a constructor that needs the team's state.
        let constructor =
            "volatile int n;\n__attribute__((constructor)) void count(void) { n = omp_get_num_threads(); }";
        project.compile("count.c", &("#include <omp.h>\n".to_owned() + &on_device(constructor)));
        project.link(&["scale.o", "count.o", "-Wl,--save-temps,--partition=none"]).assert().success();
        let ptx = String::from_utf8(project.read("app.nvptx64-nvidia-cuda.sm_80.part0.ptx")).unwrap();
        let kernel = ptx.split_once(".entry __omp_offloading").unwrap().1.split_once("\n}").unwrap().0;
        assert!(["ld.shared", "call", ".local"].iter().all(|word| !kernel.contains(word)), "{ptx}");
    }
}

#[test]
fn on_amd_a_plain_kernel_has_no_state_no_flat_access_and_one_barrier() {
    let source = "void scale(float *x) {\n#pragma omp target teams distribute parallel for map(x[0:999])\n\
        for (int i = 0; i < 999; i++) x[i] *= 2;\n}\nint answer(void) { float x[999] = {[998] = 21}; scale(x); return x[998]; }";
    for target in [Target::GFX90A_BUNDLED, Target::GFX1100_22] {
        let project = Project::new(target);
        project.compile_host("main.c", MAIN, &[]);
        project.compile("scale.c", source);
        project.assert_links(&["main.o", "scale.o", "-Wl,--save-temps"], "42");
        let code =
            project.run_tool("llvm-objdump-22", &["-d", &format!("app.amdgcn-amd-amdhsa.{}.img", target.arch())]);
        assert!(["ds_", "flat_", "v_rcp"].iter().all(|word| !code.contains(word)), "{code}");
        assert_eq!(code.matches("s_barrier").count(), 1, "{code}");
    }
}

/// The simulator has no caches, so this reads the code.
#[test]
fn fences_beside_barriers_stay() {
    const BARRIER: &str = "_Pragma(\"omp barrier\")";
    let publishing = |name: &str, fence: &str| {
        format!(
            "void {name}(int *data, int *flag) {{\n#pragma omp target parallel is_device_ptr(data, flag)\n{{\n\
             data[omp_get_thread_num()] = 1; {BARRIER} {fence}\n\
             if (omp_get_thread_num() == 0) __atomic_store_n(flag, 1, __ATOMIC_RELAXED);\n}}\n}}\n"
        )
    };
    let source = [
        "#include <omp.h>\nint main(void) {}\n",
        &publishing("flush", "_Pragma(\"omp flush\")"),
        &publishing("release", &format!("__atomic_thread_fence(__ATOMIC_RELEASE); {BARRIER}")),
        &publishing("acquire", &format!("__atomic_thread_fence(__ATOMIC_ACQUIRE); {BARRIER}")),
    ];
    for (target, fences) in [
        (Target::GFX90A_BUNDLED, ["fence seq_cst", "fence release", "fence acquire"]),
        (Target::GFX942_22, ["fence seq_cst", "fence release", "fence acquire"]),
        (Target::SM_80_22, ["call void @llvm.nvvm.membar.sys", "fence release", "fence acquire"]),
    ] {
        let project = Project::new(target);
        project.compile("fences.c", &source.concat());
        project.link(&["fences.o", "-Wl,--save-temps,--partition=none"]).assert().success();
        let part = format!("app.{}.{}.part0.opt.bc", target.triple(), target.arch());
        let code = project.run_tool("llvm-dis-22", &[&part, "-o", "-"]);
        assert_eq!(fences.map(|fence| code.matches(fence).count()), [1; 3], "{target}: {code}");
    }
}

/// No fence refreshes that cache.
#[test]
fn on_amd_what_a_fence_acquires_bypasses_the_scalar_cache() {
    let project = Project::new(Target::GFX942_22);
    let consume = "void consume(int *out) {\n#pragma omp target parallel is_device_ptr(out)\n{\n\
        while (!__atomic_exchange_n(&flag, 0, __ATOMIC_RELAXED));\n__atomic_thread_fence(__ATOMIC_ACQUIRE);\n\
        *out = data;\n}\n}\nint main(void) {}";
    project.compile("consume.c", &(on_device("int flag, data;") + consume));
    project.link(&["consume.o", "-Wl,--save-temps"]).assert().success();
    let code = project.run_tool("llvm-objdump-22", &["-d", "app.amdgcn-amd-amdhsa.gfx942.img"]);
    assert!(code.split_once("buffer_inv").unwrap().1.contains("global_load_dword "), "{code}");
}

#[test]
fn a_failed_assertion_says_where() {
    for target in [Target::SM_80_22, Target::GFX90A_22, Target::GFX90A] {
        let project = Project::new(target);
        project.compile_host("main.c", MAIN, &[]);
        project.compile(
            "answer.c",
            &("#include <assert.h>\n".to_owned() + &kernel("answer", "(assert(omp_get_team_num()), 1)")),
        );
        project.link(&["main.o", "answer.o", "-Wl,--save-temps"]).assert().success();
        project.target.run(project.path(), "app").assert().failure().stderr(contains("answer.c:6"));
    }
}

#[test]
fn a_library_member_beats_its_c_functions() {
    let project = Project::new(Target::SM_80_22);
    project.compile_host("main.c", MAIN, &[]);
    let source = on_device("unsigned long strlen(const char *); char text[4];") + &kernel("answer", "strlen(text)");
    project.compile("answer.c", &source);
    project.write("own.c", "unsigned long strlen(const char *text) { return 42; }");
    stdout_of(project.tool("clang-22").args(["--target=nvptx64-nvidia-cuda", "-nogpulib", "-flto", "-c", "own.c"]));
    project.archive("rc", "libc.a", &["own.o"]);
    project.assert_links(&["main.o", "answer.o", "-Wl,--save-temps"], "0");
    project.assert_links(&["main.o", "answer.o", "-Wl,--save-temps", "-Xoffload-linker", "libc.a"], "42");
}
