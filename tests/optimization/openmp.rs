//! What OpenMPOpt does across files at link time, against a link without it.

use crate::built::Built;
use crate::common::{Device, Target, stdout_of};

#[test]
fn it_folds_state_moves_variables_off_the_heap_and_turns_kernels_spmd() {
    for target in [Target::SM_80, Target::SM_80_22, Target::GFX90A, Target::GFX90A_22] {
        let built = Built::new(target, "openmp", &[]);
        let [with, without] =
            [&[][..], &["--no-openmp-opt"]].map(|flags| built.link(&[flags, &["--partition=kernel"]].concat()));

        let reads_state =
            |body: &str| body.lines().any(|line| line.contains(" load ") && line.contains("addrspace(3)"));
        assert!(!reads_state(with.body("reads_state")), "{target}: {}", with.body("reads_state"));
        // offlink's runtime is told the team by the link.
        let body = without.body("reads_state");
        assert_eq!(reads_state(body), !target.has_bundled_runtime(), "{target}: {body}");

        let allocates = |body: &str| body.contains("alloc_shared") || body.contains("malloc") || body.contains("4heap");
        assert!(!allocates(with.body("globalizes")) && allocates(&without.ir), "{target}");
        // The runtime's stack for such variables is gone too. amdgcn may put the variable itself in shared memory.
        let [less, more] = [&with, &without].map(|code| code.kernel("globalizes")["shared_memory"].as_u64().unwrap());
        assert!(less + 512 <= more || target.device == Device::Amd, "{target}: {less} and {more} bytes");

        assert_eq!(with.kernel("starts_generic")["mode"], "generic-spmd", "{target}");
        assert_eq!(without.kernel("starts_generic")["mode"], "generic", "{target}");
    }
}

#[test]
fn its_second_run_removes_what_inlining_has_exposed() {
    let built = Built::new(Target::SM_80, "openmp", &[]);
    let printed = stdout_of(&mut built.command(&["--device-pipeline=lto", "--print-pipeline"]));
    let both = printed.lines().find_map(|line| line.split_once("in full: ")).unwrap().1;
    let (before, after) = both.rsplit_once("openmp-opt,").unwrap();
    let first_only = format!("{before}{after}").replace("openmp-opt-cgscc", "no-op-cgscc");
    let [both, first_only] = [both, &first_only].map(|passes| built.link(&[&format!("--device-passes={passes}")]));
    let uses = |ir: &str| ir.matches("addrspace(3)").count();
    assert!(uses(&both.ir) < uses(&first_only.ir), "{} against {}", uses(&both.ir), uses(&first_only.ir));
    assert!(both.size() < first_only.size());
}
