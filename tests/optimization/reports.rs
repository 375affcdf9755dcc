//! The controls that show what was done, or hold it to limits.

use crate::built::{Built, GPUS};
use crate::common::project::stderr_of;
use crate::common::{json_of, stdout_of};
use serde_json::Value;
use std::collections::BTreeSet;

#[test]
fn resources_are_printed_and_limited() {
    for target in GPUS {
        let built = Built::new(target, "openmp", &[]);
        let code = built.link(&[]);
        let json = json_of(&mut built.command(&["--print-kernel-resources=json"]));
        assert_eq!((&json["target"], json["kernels"].as_array().unwrap()), (&target.arch().into(), &code.kernels));
        let table = stdout_of(&mut built.command(&["--print-kernel-resources"]));
        assert!(table.contains("occupancy") && table.contains("  reduces line 43"), "{table}");

        let registers = |kernel: &Value| kernel["registers"].as_u64().unwrap();
        let greediest = code.kernels.iter().max_by_key(|kernel| registers(kernel)).unwrap();
        let (name, most) = (greediest["name"].as_str().unwrap(), registers(greediest));
        built.command(&[&format!("--max-kernel-registers={most}")]).assert().success();
        let mut link = built.command(&[&format!("--max-kernel-registers={}", most - 1)]);
        built.project.assert_fails(&mut link, &[target.arch(), &format!("{name}: {most} registers")]);
        let mut link = built.command(&["--max-kernel-scratch=0", "--opt-level=O0"]);
        built.project.assert_fails(&mut link, &["over --max-kernel-scratch=0", "globalizes line 25"]);
        let said = stderr_of(built.command(&["--max-kernel-registers=1", "--embed-bitcode"]).assert().success());
        assert!(said.contains("cannot be shown or limited with --embed-bitcode"), "{said}");
    }
}

#[test]
fn remarks_have_places_and_come_once_in_one_order() {
    for target in GPUS {
        let built = Built::new(target, "openmp", &["-gline-tables-only"]);
        let remarks = |flags: &[&str], variable| {
            let mut link = built.command(flags);
            link.args(["-Rpass=openmp-opt|inline", "-Rpass-missed=gvn|licm", "-Rpass-analysis=asm-printer"]);
            stderr_of(link.env("OFFLINK_CACHE", variable).assert().success())
        };
        let said = remarks(&["--partition=kernel", "--threads=1"], "on");
        let has = |words: &[&str]| said.lines().any(|line| words.iter().all(|word| line.contains(word)));
        assert!(has(&["main.c:32:", "SPMD-mode", "[-Rpass=openmp-opt]"]), "{said}");
        assert!(has(&["main.c:", "'square' inlined into", "[-Rpass=inline]"]), "{said}");
        assert!(has(&["main.c:", "[-Rpass-missed="]) && has(&["[-Rpass-analysis=asm-printer]"]), "{said}");
        assert_eq!(said.lines().collect::<BTreeSet<_>>().len(), said.lines().count(), "{said}");
        assert_eq!(remarks(&["--partition=kernel"], "on"), said);
        assert_eq!(remarks(&["--partition=kernel", "--threads=3"], "off"), said);
    }
}

#[test]
fn the_record_is_yaml_that_llvm_reads() {
    for target in GPUS {
        let built = Built::new(target, "openmp", &["-gline-tables-only"]);
        built.command(&["-fsave-optimization-record"]).assert().success().stderr("");
        let record = format!("app.{}.opt.yaml", target.arch());
        built.project.run_tool("llvm-remarkutil-22", &["yaml2bitstream", &record, "-o", "record.bin"]);
        let text = String::from_utf8(built.project.read(&record)).unwrap();
        assert!(["--- !Passed", "openmp-opt", "main.c", "Line: 32"].iter().all(|word| text.contains(word)), "{text}");
    }
}
