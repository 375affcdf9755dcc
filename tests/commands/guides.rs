//! The guides' commands, run as they stand in the pages. `tests/cache-store` has the guide for teams, which needs nginx.

use crate::common::{follow, is_wide, page};

#[test]
fn openmp() {
    follow(&page("guides/openmp.md"), &[]);
}

#[test]
fn fortran() {
    follow(&page("guides/fortran.md"), &[]);
}

#[test]
fn hip() {
    let guide = page("guides/hip.md");
    follow(&guide, &[]);
    if is_wide() {
        follow(&guide.replace("COMPILER=clang++-22", "COMPILER=clang++-19"), &[]);
    }
}

#[test]
fn cuda() {
    follow(&page("guides/cuda.md"), &[]);
}

#[test]
fn the_worked_example_of_parts() {
    follow(&page("how-it-works.md"), &[]);
}
