//! Random programs give the same results with offlink, with the stock wrapper and on the host.

#[path = "../common/mod.rs"]
mod common;

use std::fs;
use std::path::Path;

use assert_cmd::Command;
use common::{is_wide, repository, scratch, simulator_library, stdout_of, tool};
use predicates::str::contains;

fn random_check(folder: &Path, arguments: &str) -> Command {
    let mut check = tool(repository("scripts/random-check"), folder);
    check.args(["--offlink", env!("CARGO_BIN_EXE_offlink")]).args(arguments.split(' '));
    check.env("GPU_SIM_LIB", simulator_library());
    check
}

/// The numbers of seeds, of those agreed on and of those split, for a target, a feature or `all`.
fn counts(report: &str, name: &str) -> [usize; 3] {
    let row = report.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix("  ")).expect(report);
    row.split_whitespace().map(|count| count.parse().unwrap()).collect::<Vec<_>>().try_into().unwrap()
}

/// Each seed is given with its target, which a new row in the table of targets might change.
fn assert_agreed(feature: &str, seeds: &[(u32, &str)]) {
    for (seed, target) in seeds {
        let report = stdout_of(&mut random_check(scratch().path(), &format!("{seed} --target {target}")));
        assert_eq!(counts(&report, feature)[..2], [1, 1], "{report}");
    }
}

#[test]
fn sections_keep_the_link_order() {
    assert_agreed("sections", &[(32, "cpu-22"), (45, "cpu-19"), (56, "cpu-22")]);
}

#[test]
fn label_addresses_stay_with_their_function() {
    assert_agreed("labels", &[(6, "cpu-22"), (55, "cpu-22"), (79, "cpu-22")]);
}

#[test]
fn common_symbols_get_the_largest_alignment() {
    assert_agreed("commons", &[(5, "cpu-19"), (13, "cpu-19"), (52, "cpu-22")]);
}

#[test]
fn parts_agree_on_the_size_of_a_common_symbol() {
    assert_agreed("commons", &[(8, "sm_80-22"), (85, "sm_80-19-bundled"), (97, "sm_80-19")]);
}

#[test]
fn a_range_of_seeds_agrees_and_most_are_split() {
    let range = if is_wide() { "1-400" } else { "100-105" };
    let report = stdout_of(&mut random_check(scratch().path(), range));
    let [seeds, agreed, split] = counts(&report, "all");
    // The others are faults of the stock toolchain.
    assert!(agreed * 10 >= seeds * 9, "{report}");
    assert!(split * 2 > seeds, "{report}");
}

#[test]
fn a_disagreement_says_how_to_repeat_it_and_keeps_its_files() {
    let work = scratch();
    let mut check = random_check(work.path(), "5 --target cpu-19 --keep kept");
    let failed = check.env("OFFLINK_FLAGS", "--partition=bad").assert().code(1);
    failed
        .stdout(contains("seed 5: OFFLINK DISAGREES"))
        .stdout(contains("compiled -Os, linked -O2 --partition=kernel; features: commons alignment constructors\n"))
        .stdout(contains("random-check 5 --target cpu-19"));
    assert!(work.path().join("kept/5/stock/program").exists());
}

#[test]
fn a_failure_of_the_stock_wrapper_is_not_an_agreement() {
    let work = scratch();
    let report = stdout_of(&mut random_check(work.path(), "1 --target cpu-22 --features unused-members"));
    assert!(report.contains("seed 1: stock fails; offlink agrees with the host"), "{report}");
    assert_eq!(counts(&report, "all")[..2], [1, 0]);

    let mut neither = random_check(work.path(), "1 --target sm_80-22 --features labels");
    neither.assert().code(1).stdout(contains("seed 1: NOT CHECKED"));
}

#[test]
fn a_seed_keeps_its_program() {
    let shared = "sections labels weak weak-references aliases weak-aliases variable-aliases alignment chains cycles \
                  constructors constructor-ties archives unused-members";
    let mut hasher = blake3::Hasher::new();
    for (seed, own) in ["commons defined-commons", "inline"].repeat(3).into_iter().enumerate() {
        let work = scratch();
        let mut write = tool(repository("scripts/random-program"), work.path());
        write.args(format!(". --seed {seed} --features {shared} {own}").split(' ')).assert().success();
        let mut files: Vec<_> = fs::read_dir(&work).unwrap().map(|entry| entry.unwrap().path()).collect();
        files.sort();
        for file in files {
            hasher.update(&fs::read(file).unwrap());
        }
    }
    let advice = "seeds now give other programs: find seeds that show the old faults again, then update this hash";
    assert_eq!(&hasher.finalize().to_hex()[..16], "61150b3e0d7b3969", "{advice}");
}
