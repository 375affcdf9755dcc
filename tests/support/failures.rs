//! What ends a kernel says why.

use crate::building::GPUS;
use crate::common::project::{Project, with_kernel};
use predicates::str::contains;

/// The program chooses its failure by the number of its arguments.
fn check(name: &str, source: &str, flags: &[&str], messages: &[&str]) {
    for target in GPUS {
        let project = Project::new(target);
        project.build_text(name, source, flags);
        for (count, message) in messages.iter().enumerate() {
            target.run(project.path(), "app").args(vec!["x"; count]).assert().failure().stderr(contains(*message));
        }
    }
}

#[test]
fn in_c_and_cxx() {
    let statements = "std::array<int, 4> a{}; char text[4] = {}; std::function<int()> none;
        if (one == 1) n = a.at(one + 6);
        if (one == 2) n = none();
        if (one == 3) exit(-one);
        if (one == 4) n = a[one];
        if (one == 5) memset(text, 1, one), n = text[3];
        if (one == 6) { void *volatile foreign = text; printf(\"%p\", realloc(foreign, 8)); }";
    let headers = "#include <array>\n#include <cstdlib>\n#include <cstring>\n#include <functional>";
    let messages = [
        "std::out_of_range was thrown in device code: array::at: __n (which is 7) >= _Nm (which is 4)",
        "std::bad_function_call was thrown",
        "exit(-3) was called",
        "__n < this->size()",
        "buffer overflow detected",
        "not from the device heap",
    ];
    check("fail.cpp", &with_kernel(headers, statements), &["-D_FORTIFY_SOURCE=2", "-D_GLIBCXX_ASSERTIONS"], &messages);
}

#[test]
fn in_fortran() {
    let source = "n = command_argument_count()\n!$omp target\nif (n == 0) stop 'no more'\nif (n == 1) error stop 7\n\
                  x = mod(1.0, n - 2.0)\nif (x > 0) stop\n!$omp end target\nend\n";
    check(
        "fail.f90",
        source,
        &[],
        &["Fortran STOP: no more", "Fortran ERROR STOP: code 7", "MOD or MODULO with P = 0"],
    );
}

#[test]
fn at_a_procedure_of_a_components_dynamic_type() {
    let source = "module m\ntype base\ninteger :: i\nend type\ntype, extends(base) :: ending\ncontains\nfinal :: last\nend type\n\
                  type, extends(base) :: copying\ncontains\nprocedure :: copy\ngeneric :: assignment(=) => copy\nend type\n\
                  type box\nclass(base), allocatable :: c\nend type\ncontains\n\
                  subroutine last(x)\n!$omp declare target\ntype(ending) :: x\nend\n\
                  subroutine copy(x, y)\n!$omp declare target\nclass(copying), intent(inout) :: x\nclass(copying), intent(in) :: y\nend\n\
                  subroutine run(n)\n!$omp declare target\ntype(box) :: a, b\nprint *, n\n\
                  if (n == 0) allocate(ending :: a%c)\nif (n == 1) allocate(copying :: a%c)\nb = a\nend\nend\n\
                  use m\nn = command_argument_count()\n!$omp target\ncall run(n)\n!$omp end target\nend\n";
    check("bound.f90", source, &[], &["FINAL procedures cannot", "components with defined assignment"]);
}
