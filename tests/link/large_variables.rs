//! A large array is read once, and its contents are in no part's bitcode.

use crate::common::project::{Project, compiled_parts, stderr_of};
use crate::common::{Target, stdout_of};

const COUNT: usize = 70_000;

/// Each kernel adds up one array, as the host does too.
fn program(first: u8) -> String {
    let list = |count: usize, item: &dyn Fn(usize) -> String| Vec::from_iter((0..count).map(item)).join(",");
    let text: String = (0..4 * COUNT).map(|at| char::from(b'a' + (at * at % 23) as u8)).collect();
    let arrays = [
        (format!("const char text[] = \"{first}{text}\""), "text[4 * i]"),
        (
            format!("static float grid[2][{}] = {{{}}}", COUNT / 2, list(COUNT, &|at| format!("{}.5f", at % 97))),
            "2 * grid[i % 2][i / 2]",
        ),
        (
            format!(
                "struct {{ int tag; float value; double rest[2]; }} records[] = {{{}}}",
                list(COUNT / 6 + 1, &|at| format!("{{{},{at}.0,{{1,7}}}}", at % 9))
            ),
            "records[i / 6].tag + records[i / 6].value + records[i / 6].rest[1]",
        ),
        // An address keeps this one in the bitcode.
        (
            format!(
                "const struct {{ const char *first; char rest[{}]; }} mixed = {{letters, \"{}\"}}",
                4 * COUNT,
                text.to_uppercase()
            ),
            "mixed.first[i % 5] + mixed.rest[3 * i]",
        ),
    ];
    let definitions: String = arrays.iter().map(|(definition, _)| format!("{definition};\n")).collect();
    let check = |(_, item): &(String, &str)| {
        let add = format!("for (int i = 0; i < {COUNT}; i += 499) sum = sum * 3 + (unsigned)({item});");
        format!(
            "sum = 0;\n{add}\nexpected = sum, sum = 0;\n#pragma omp target map(sum)\n{add}\nprintf(\"%d\", sum == expected);\n"
        )
    };
    let checks: String = arrays.iter().chain(&arrays[..1]).map(check).collect();
    format!(
        "#include <stdio.h>\n#pragma omp declare target\nconst char letters[] = \"vwxyz\";\n{definitions}#pragma omp end declare target\n\
         int main(void) {{\nunsigned sum, expected;\n{checks}puts(\"\");\n}}\n"
    )
}

#[test]
fn every_kind_of_array_keeps_its_contents() {
    for target in [Target::CPU_19, Target::GFX90A_22, Target::SM_80_22] {
        let project = Project::new(target);
        project.compile_for(target, "main.c", &program(1), &["-w", "-g1"]);
        project.assert_links(&["main.o", "-Wl,--save-temps,--partition=kernel"], "11111");
        let drafts = project.files().into_iter().filter(|name| name.ends_with(".bc") && !name.ends_with(".opt.bc"));
        let with_text = drafts.filter(|name| {
            let module = stdout_of(target.llvm_tool("llvm-dis", project.path()).args([name, "-o", "-"]));
            module.contains("1abejq")
        });
        assert_eq!(Vec::from_iter(with_text), [""; 0], "{target}");
    }
}

#[test]
fn an_edit_to_an_array_compiles_it_alone() {
    let project = Project::new(Target::CPU_22);
    for (first, expected) in [(1, None), (2, Some(1))] {
        project.compile_for(project.target, "main.c", &program(first), &["-w"]);
        let printed = stderr_of(project.cached_link(&["main.o", "-Wl,--explain"]).assert().success());
        let compiled = compiled_parts(&printed);
        assert!(expected.is_none_or(|count| compiled.len() == count && compiled[0].contains("(text)")), "{printed}");
        project.assert_prints("11111");
    }
}
