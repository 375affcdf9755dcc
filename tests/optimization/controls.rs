//! The controls that change code.

use crate::built::{Built, GPUS};
use crate::common::project::{Project, stderr_of};
use crate::common::{Target, images, stdout_of};
use predicates::str::contains;

#[test]
fn levels_trade_size_for_inlining_and_unrolling() {
    for target in GPUS {
        let built = Built::new(target, "calls", &[]);
        let [o0, o1, o2, o3, o4, os, oz] =
            ["O0", "O1", "O2", "O3", "O4", "Os", "Oz"].map(|level| built.link(&[&format!("--opt-level={level}")]));
        assert!(o0.has("small") && o0.has("looping") && o0.ir.contains("@__kmpc_target_init("), "{target}");
        assert!([&o1, &o2, &o3].iter().all(|code| !code.has("looping") && !code.ir.contains("@__kmpc_target_init(")));
        assert!(o3.has("large") && !o4.has("large") && o4.size() > o3.size(), "{target}");
        assert!(os.ir.contains("optsize") && !os.ir.contains("minsize") && oz.ir.contains("minsize"), "{target}");
        assert!(oz.has("small") && oz.size() < o2.size() && os.size() <= o2.size(), "{target}");
    }
}

#[test]
fn o0_links_and_runs_with_debug_info() {
    for target in [Target::SM_80, Target::SM_80_22, Target::GFX90A, Target::GFX90A_22] {
        let built = Built::new(target, "openmp", &["-O0", "-g"]);
        let mut link = built.command(&[]);
        link.args(["-O0", "-g"]);
        assert!(built.code_of(link).ir.contains("!DILocalVariable(name: \"slots\""), "{target}");
    }
}

#[test]
fn inlining_follows_the_threshold_and_the_mode() {
    for target in GPUS {
        let built = Built::new(target, "calls", &[]);
        for partition in ["--partition=none", "--partition=kernel"] {
            let left = |flags: &[&str]| {
                let code = built.link(&[flags, &[partition]].concat());
                ["looping", "small", "large", "kept_apart"].map(|name| u8::from(code.has(name)))
            };
            assert_eq!(left(&[]), [0, 0, 1, 1], "{target}");
            assert_eq!(left(&["--inline-threshold=5"])[1..], [1, 1, 1], "{target}");
            assert_eq!(left(&["--inline-threshold=100000"]), [0, 0, 0, 1], "{target}");
            assert_eq!(left(&["--device-inline=none"]), [1; 4], "{target}");
            assert_eq!(left(&["--device-inline=all", "--opt-level=O0"]), [0; 4], "{target}");
        }
    }
}

#[test]
fn pipelines_can_be_chosen_printed_and_written() {
    for target in GPUS {
        let built = Built::new(target, "calls", &[]);
        let printed = |flag| stdout_of(&mut built.command(&[flag, "--print-pipeline"]));
        assert!(printed("--device-pipeline=default").contains("passes: default<O2>"));
        let lto = printed("--device-pipeline=lto");
        let in_full = lto.lines().find_map(|line| line.split_once("in full: ")).unwrap().1;
        assert_eq!(in_full.matches("openmp-opt,").count(), 2, "{lto}");

        let [lto, default] = ["--device-pipeline=lto", "--device-pipeline=default"].map(|flag| built.link(&[flag]));
        assert!(lto.ir != default.ir && !default.has("small"), "{target}");
        let custom = built.link(&["--device-passes=function(sroa,instcombine<no-verify-fixpoint>)"]);
        assert!(custom.has("small") && custom.has("looping"), "{target}");
        built.project.assert_fails(&mut built.command(&["--device-passes=no-such"]), &["unknown pass name 'no-such'"]);
    }
}

#[test]
fn math_is_exact_unless_asked() {
    for (target, [fused, divides]) in GPUS.into_iter().zip([
        ["fma.rn.f32", "div.rn.f32"],
        ["v_fma_f32", "v_div_fixup_f32"],
        ["v_fma", "v_div_fixup_f32"],
    ]) {
        let built = Built::new(target, "math", &[]);
        let seen = |flags: &[&str]| {
            let code = built.link(&[flags, &["--partition=kernel"]].concat());
            let own = code
                .assembly
                .split("__omp_offloading_")
                .filter(|text| text.lines().next().unwrap().contains("multiply_add"));
            let is_fused = own.collect::<String>().contains(fused);
            [is_fused, !code.body("is_nan").contains("fcmp"), !code.assembly.contains(divides)].map(u8::from)
        };
        assert_eq!(seen(&[]), [0, 0, 0], "{target}");
        assert_eq!(seen(&["--device-math=contract"]), [1, 0, 0], "{target}");
        assert_eq!(seen(&["--device-math=finite"]), [0, 1, 0], "{target}");
        assert_eq!(seen(&["--device-math=unsafe"]), [1, 0, 1], "{target}");
        assert_eq!(seen(&["--device-math=fast"]), [1, 1, 1], "{target}");
    }
}

#[test]
fn cold_code_is_split_but_never_a_barrier() {
    for target in GPUS {
        let built = Built::new(target, "cold", &[]);
        let outlined = |flags: &[&str]| {
            let code = built.link(flags);
            let functions = code.ir.split("\ndefine ").skip(1).map(|text| text.split("\n}\n").next().unwrap());
            let cold: Vec<_> = functions.filter(|text| text.lines().next().unwrap().contains(".cold.")).collect();
            assert!(code.ir.contains("barrier") && cold.iter().all(|text| !text.contains("barrier")), "{}", code.ir);
            assert_eq!(code.assembly.contains("cold"), !cold.is_empty());
            (cold.len(), code.messages.contains("--split-cold-code has no effect at O0 and Oz"))
        };
        assert_eq!(outlined(&[]), (0, false));
        assert_eq!(outlined(&["--no-split-cold-code", "--split-cold-code"]), (1, false), "{target}");
        assert_eq!(outlined(&["--split-cold-code", "--no-split-cold-code"]), (0, false));
        assert_eq!(outlined(&["--split-cold-code", "--opt-level=O0"]), (0, true));
        assert_eq!(outlined(&["--split-cold-code", "--opt-level=Oz"]), (0, true));
    }
}

#[test]
fn a_control_arrives_by_every_way() {
    let built = Built::new(Target::GFX90A, "calls", &[]);
    let flag = "--device-inline=none";
    for way in
        [&["-Xoffload-linker", flag][..], &["-Xoffload-linker-amdgcn-amd-amdhsa", flag], &[&format!("-Wl,{flag}")], &[]]
    {
        let mut link = built.command(&[]);
        link.args(way).env("OFFLINK_FLAGS", if way.is_empty() { flag } else { "" });
        assert!(built.code_of(link).has("looping"), "{way:?}");
    }
}

#[test]
fn a_control_for_one_target_leaves_the_others_alone() {
    let built = Built::new(Target::GFX90A, "calls", &["--offload-arch=gfx908"]);
    let link = |flags: &[&str]| {
        built.command(flags).assert().success().stderr("");
        Vec::from_iter(images(built.project.join("app")).into_iter().map(|image| image.bytes))
    };
    // The second is one of LLVM's options, which hold for the whole process.
    for flag in ["--device-inline=none", "--inline-threshold=5"] {
        let (plain, all, one) = (link(&[]), link(&[flag]), link(&[&format!("--target-option=gfx908={flag}")]));
        assert!(plain[1] != all[1] && one[0] == plain[0] && one[1] == all[1], "{flag}");
    }
    let mut link = built.command(&["--target-option=sm_90=--no-openmp-opt"]);
    link.assert().success().stderr(contains("--no-openmp-opt is meant for sm_90, but this link is for gfx90a, gfx908"));
}

#[test]
fn each_control_is_part_of_the_cache_key() {
    let project = Project::with_answer(Target::GFX90A_22);
    let controls = "--opt-level=O2 --opt-level=O3 --opt-level=O4 --opt-level=Os --device-pipeline=default \
        --device-passes=lto<O2> --no-openmp-opt --inline-threshold=9 --device-inline=all --device-math=finite \
        --split-cold-code -Rpass=inline";
    for (flag, hits) in controls.split(' ').map(|flag| (flag, 0)).chain([("--max-kernel-scratch=99", 1)]) {
        let mut link = project.cached_link(&["main.o", "answer.o", "-Wl,--explain", "-Xlinker", flag]);
        link.assert().success().stderr(contains(format!("{hits} of 1 parts came from the cache")));
    }
}

#[test]
fn a_control_that_cannot_apply_or_is_misspelt_is_named() {
    let project = Project::with_answer(Target::SM_80_22);
    for flag in
        ["--device-math=quick", "--device-inline=some", "--device-pipeline=thin", "--inline-threshold=-1", "-Rpass=("]
    {
        project.assert_refused(&mut project.link(&["answer.o", "-Xlinker", flag]), &[flag, "expected"]);
    }
    project.target.compile_ready_made(project.path(), "answer.c", &[]);
    let said = stderr_of(project.link(&["main.o", "answer.o", "-Wl,--device-math=fast"]).assert().success());
    assert!(said.contains("--device-math cannot apply to the ready-made code in answer.o"), "{said}");
}
