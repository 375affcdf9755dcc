//! How the simulator treats the host: its memory, and its floating-point modes.

use crate::building::GPUS;
use crate::common::Target;
use crate::common::project::{Project, with_kernel};
use predicates::str::contains;

#[test]
fn the_simulators_have_unified_shared_memory_for_programs_that_require_it() {
    let source = "#include <omp.h>\n#include <stdio.h>\n#include <stdlib.h>\nREQUIRES
        int main(void) { int own = 1, *on_stack = &own, *on_heap = calloc(1, 4), *on_device = omp_target_alloc(4, 0);
        #pragma omp target is_device_ptr(on_stack, on_heap, on_device)
        *on_device = *on_heap = *on_stack += 2;
        printf(\"%d\\n\", own + *on_heap + *on_device); }";
    for target in GPUS.into_iter().chain([Target::SM_80]) {
        let project = Project::new(target);
        project.build_text("all.c", &source.replace("REQUIRES", "#pragma omp requires unified_shared_memory"), &[]);
        project.assert_prints("9");
        project.build_text("all.c", &source.replace("REQUIRES", ""), &[]);
        target.run(project.path(), "app").assert().code(70).stderr(contains("host pointer"));
    }
}

#[test]
fn the_hosts_fast_math_does_not_reach_the_simulator() {
    let project = Project::new(Target::SM_80_22);
    project.compile("tiny.c", &with_kernel("", "volatile double tiny = 1e-300; tiny *= 1e-10 * one; n = tiny > 0;"));
    project.assert_links(&["tiny.o", "-ffast-math", "-Wl,--save-temps"], "1");
}
