//! What the runtime leaves in a kernel's code, which running it does not show.

use crate::common::project::{Project, on_device};
use crate::common::{Target, json_of};

/// ptxas bounds the registers of a whole file, and here the runtime shares one with the function that the cubin calls.
#[test]
fn bitcode_that_a_cubin_calls_keeps_its_registers() {
    let project = Project::with_main(Target::SM_80_22);
    let heavy = "int heavy(volatile int *p) {\nint held[24];\n#pragma unroll\nfor (int i = 0; i < 24; i++) held[i] = p[i];\n\
        #pragma unroll\nfor (int i = 0; i < 24; i++) p[i] = held[23 - i];\nreturn p[0];\n}";
    project.compile("heavy.c", &on_device(heavy));
    let answer = "int answer(void) {\nint cells[24] = {[23] = 42}, got = 0;\n\
        #pragma omp target parallel num_threads(1) map(got)\ngot = heavy(cells);\nreturn got;\n}";
    project.write("answer.c", on_device("int heavy(volatile int *);") + answer);
    project.target.compile_ready_made(project.path(), "answer.c", &[]);
    let mut link = project.link(&["main.o", "answer.o", "heavy.o", "-Wl,--save-temps,--print-kernel-resources=json"]);
    let report = json_of(&mut link);
    assert!((65..200).contains(&report["kernels"][0]["registers"].as_u64().unwrap()), "{report}");
    assert_eq!(report["kernels"][0]["limit"], "runtime-calls");
    project.assert_prints("42");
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
    let report = json_of(project.flang().args(["-O2", "loop.f90", "-o", "app", "-Wl,--print-kernel-resources=json"]));
    let kernel = &report["kernels"][0];
    assert_eq!([&kernel["callees"], &kernel["shared_memory"], &kernel["scratch"]], [0; 3], "{report}");
    project.assert_prints("576");
}

#[test]
fn in_a_plain_kernel_nothing_of_the_runtime_is_left() {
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
        let project = Project::with_main(target);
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

/// No fence refreshes the scalar cache.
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
