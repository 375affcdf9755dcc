//! Inputs damaged at random: a link either works, or names the file and leaves nothing behind.

use crate::common::project::Project;
use crate::common::{Target, is_wide, shim_dir};
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

#[test]
fn a_damaged_member_is_named_even_if_llvm_crashes_on_it() {
    let project = Project::with_answer(Target::GFX90A_22);
    project.archive("rc", "whole.a", &["answer.o"]);
    let (whole, mut runner, mut refusals) = (project.read("whole.a"), TestRunner::deterministic(), 0);
    for _ in 0..if is_wide() { 400 } else { 25 } {
        // Without its magic number it is no archive.
        let (at, byte, is_cut) =
            (8..whole.len(), any::<u8>(), prop::bool::weighted(0.1)).new_tree(&mut runner).unwrap().current();
        let mut bytes = whole[..if is_cut { at + 1 } else { whole.len() }].to_vec();
        bytes[at] ^= byte;
        project.write("bad.a", bytes);
        let mut link = project.tool(shim_dir().join("clang-linker-wrapper"));
        link.args(["--linker-path=true", "--whole-archive", "bad.a"]).timeout(std::time::Duration::from_secs(60));
        let output = link.output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        let is_refused = output.status.code() == Some(1) && said.contains("bad.a") && !said.contains("panicked");
        assert!(output.status.success() || is_refused, "byte {at} ^ {byte}, cut: {is_cut}: {}\n{said}", output.status);
        refusals += usize::from(is_refused);
        project.assert_no_temporaries();
    }
    assert!(refusals > 0);
}

#[test]
fn a_damaged_script_or_thin_archive_is_named() {
    let project = Project::with_answer(Target::CPU_22);
    project.archive("rcT", "thin.a", &["answer.o"]);
    let thin = project.read("thin.a");
    for (name, bytes) in
        [("a.ld", &b"GROUP(answer.o"[..]), ("b.ld", b"/* INPUT(x)"), ("cut.a", &thin[..thin.len() - 9])]
    {
        project.write(name, bytes);
        project.assert_fails(&mut project.link(&["main.o", name]), &[name]);
    }
}
