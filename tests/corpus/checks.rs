//! Links one program every way, and checks each result by itself and against the unsplit one.

use std::path::{Path, PathBuf};

use crate::common::{Device, LAUNCHES, Target, is_wide};
use crate::linked::Linked;
use crate::program::Program;
use crate::{amdgcn, symbols};

const LEVELS: [&str; 3] = ["O1", "O2", "O3"];
const CONTROLS: [&str; 9] = [
    "--opt-level=O0,--partition=none",
    "--opt-level=O0,--partition=kernel",
    "--opt-level=O4",
    "--opt-level=Os",
    "--opt-level=Oz",
    "--device-pipeline=default",
    "--no-openmp-opt",
    "--device-inline=all",
    "--split-cold-code",
];
const GENERIC: u8 = 1;
const TURNED_SPMD: u8 = 3;

/// All of the choices in a wide run, for Debian's releases. Otherwise one, which rotates with `turn`.
fn share<'a>(choices: &'a [&str], target: Target, turn: usize) -> &'a [&'a str] {
    if is_wide() && matches!(target.llvm, 19 | 22) { choices } else { &choices[turn % choices.len()..][..1] }
}

pub fn check_every_way(program: &Program, target: Target, turn: usize, work: &Path) {
    let objects = program.compile(target, work);
    let link = |name: String, flags: String| Linked::new(program, target, work, &objects, name, flags);
    for control in share(&CONTROLS, target, turn).iter().filter(|_| target.device != Device::Cpu) {
        check_behaviour(&link(control[2..].into(), (*control).into()), program);
    }
    for level in share(&LEVELS, target, turn) {
        let [unsplit, auto, by_kernel] = ["none", "auto", "kernel"].map(|partition| {
            let linked = link(format!("{level}-{partition}"), format!("--opt-level={level},--partition={partition}"));
            check(&linked, program);
            linked
        });
        if target.has_bundled_runtime() {
            LAUNCHES[1..].iter().for_each(|launch| auto.run(program, launch));
        }
        assert_eq!(unsplit.saved(".opt.bc").len(), 1, "{}: number of parts", unsplit.name);
        if target.device != Device::Cpu {
            let is_split = by_kernel.saved(".opt.bc").len() > 1;
            let may_be_whole = program.directives("may be one part").next().is_some();
            assert!(is_split || may_be_whole, "{}: one part, so nothing is tested", by_kernel.name);
            check_debug_units(&by_kernel, program);
        }
        compare(&auto, &unsplit);
        compare(&by_kernel, &unsplit);
    }
    // This partition may change a kernel's execution mode, so it is not compared with the unsplit link.
    let by_function = link("function".into(), "--opt-level=O3,--partition=function".into());
    check_behaviour(&by_function, program);
    symbols::check_defined_once(&by_function, program);
}

fn check_behaviour(linked: &Linked, program: &Program) {
    if linked.target.device == Device::Amd {
        amdgcn::check_minimums(linked, program);
    }
    linked.run(program, LAUNCHES[0]);
}

fn check(linked: &Linked, program: &Program) {
    check_behaviour(linked, program);
    symbols::check_defined_once(linked, program);
    if linked.target.device != Device::Cpu {
        check_execution_modes(linked, program);
    }
}

fn check_execution_modes(linked: &Linked, program: &Program) {
    for expectation in program.directives("execution mode") {
        let (function, mode) = expectation.split_once(' ').expect("execution mode: FUNCTION MODE");
        let found = symbols::of_kernel_in(function, &linked.image.execution_modes()).to_string();
        assert_eq!(found, mode, "{}: execution mode of the kernel in {function}", linked.name);
    }
}

fn check_debug_units(linked: &Linked, program: &Program) {
    for file in program.words("described by one part") {
        let describes = |part: &&PathBuf| linked.inspect("llvm-dis", "-o=-", part).contains(&format!("{file}\""));
        let parts = linked.saved(".opt.bc").iter().filter(describes).count();
        assert_eq!(parts, 1, "{}: parts whose debug info names {file}", linked.name);
        let lines = linked.inspect("llvm-dwarfdump", "--debug-line", &linked.image_file());
        assert!(lines.contains(file), "{}: the image has no line table for {file}", linked.name);
    }
}

fn compare(linked: &Linked, unsplit: &Linked) {
    let (modes, mut wanted) = (linked.image.execution_modes(), unsplit.image.execution_modes());
    // With fewer callers in sight, OpenMPOpt can sometimes turn one more kernel SPMD.
    for (kernel, mode) in &mut wanted {
        if *mode == GENERIC && modes.get(kernel) == Some(&TURNED_SPMD) {
            *mode = TURNED_SPMD;
        }
    }
    assert_eq!(modes, wanted, "{}: execution modes", linked.name);
    symbols::compare_exports(linked, unsplit);
    if linked.target.device == Device::Amd {
        symbols::compare_variables(linked, unsplit);
        amdgcn::compare(linked, unsplit);
    }
}
