//! `offlink inspect`: what it finds, extracts and compares.

use crate::common::project::{Project, kernel, on_device};
use crate::common::{Target, only_image, stdout_of};
use predicates::str::contains;
use std::fs;

fn images_in(project: &Project, file: &str) -> Vec<String> {
    let line = |image: &serde_json::Value| {
        let fields = [&image["origin"], &image["kind"], &image["target"], &image["kernels"][0]["name"]];
        assert!(image["size"].as_u64() > Some(0) && image["producer"].is_string(), "{image}");
        fields.map(|field| field.as_str().unwrap()).join(", ")
    };
    project.inspect(file).iter().map(line).collect()
}

#[test]
fn images_are_found_in_objects_archives_libraries_and_programs() {
    let project = Project::with_answer(Target::SM_80_22);
    project.compile_for(Target::GFX90A_22, "other.c", &kernel("other", "1"), &["-fPIC", "-flto"]);
    project.archive("rc", "both.a", &["main.o", "answer.o", "other.o"]);
    assert_eq!(
        images_in(&project, "both.a"),
        ["both.a(answer.o), bitcode, sm_80, answer line 4", "both.a(other.o), bitcode, gfx90a, other line 4"]
    );
    project.link(&["main.o", "answer.o", "-s"]).assert().success();
    assert_eq!(images_in(&project, "app"), ["app, cubin, sm_80, answer line 4"]);
    project.link(&["-shared", "other.o", "-w", "-Wl,--should-extract=gfx90a"]).assert().success();
    assert_eq!(images_in(&project, "app"), ["app, code-object, gfx90a, other line 4"]);
}

#[test]
fn a_bad_file_is_named_and_hides_no_other() {
    let project = Project::with_answer(Target::CPU_22);
    project.write("cut.o", &project.read("answer.o")[..900]);
    let finished = project.offlink(&["inspect", "cut.o", "lost.o", "main.c", "main.o", "answer.o"]).assert().code(1);
    let finished = finished.stdout(contains("answer.o: OpenMP bitcode"));
    let said = crate::common::project::stderr_of(finished);
    assert!(
        ["cut.o", "lost.o", "main.c", "main.o has no device images"].iter().all(|word| said.contains(word)),
        "{said}"
    );
}

#[test]
fn extracted_images_stay_in_the_folder() {
    let project = Project::with_answer(Target::GFX90A_22);
    project.link(&["main.o", "answer.o"]).assert().success();
    project.write("code", "not code");
    let image = "--image=file=code,triple=amdgcn-amd-amdhsa,arch=../../out,kind=openmp";
    project.run_tool("llvm-offload-binary-22", &[image, image, "-o", "..odd"]);
    let before = project.files();
    project.offlink(&["inspect", "--extract=tmp/in/here", "app", "..odd"]).assert().success();
    assert!(project.read("tmp/in/here/app.gfx90a.hsaco") == only_image(project.join("app")).bytes);
    assert_eq!(fs::read_dir(project.join("tmp/in/here")).unwrap().count(), 3);
    assert_eq!((project.files(), fs::read_dir(project.join("tmp")).unwrap().count()), (before, 1));
}

#[test]
fn diff_pairs_kernels_though_their_lines_have_moved() {
    let project = Project::with_answer(Target::GFX90A_22);
    project.compile("answer.c", &(kernel("answer", "42") + &kernel("same", "1") + &kernel("gone", "2")));
    project.link(&["main.o", "answer.o", "-o", "old"]).assert().success();
    let spill = on_device("int pick(int n) { volatile int cells[50]; return cells[n] = 1; }");
    project.compile("answer.c", &(spill + &kernel("answer", "pick(omp_get_team_num())") + &kernel("same", "1")));
    project.link(&["main.o", "answer.o", "-o", "new"]).assert().success();
    let text = stdout_of(&mut project.offlink(&["inspect", "--diff", "old", "new"]));
    let lines: Vec<_> = text.lines().collect();
    assert!(lines[0].starts_with("gfx90a: answer line 7: ") && lines[0].contains("scratch 0 -> 20"), "{text}");
    assert_eq!(lines[1..], ["gfx90a: gone line 18: removed", "2 kernels different, 1 unchanged"]);
    project
        .assert_refused(&mut project.offlink(&["inspect", "--diff", "old", "answer.o"]), &["answer.o has no compiled"]);
}
