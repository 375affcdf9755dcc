//! `--reproduce`: a packed link replays elsewhere, after its own files are gone.

use crate::common::project::{Project, kernel, on_device};
use crate::common::{Target, cuda, offlink_folder, only_image, stdout_of};
use assert_cmd::Command;
use predicates::str::contains;
use std::path::Path;

/// Unpacks the link of `project` in a new one, and deletes the old.
fn move_away(project: Project) -> Project {
    let elsewhere = Project::new(project.target);
    elsewhere.tool("tar").arg("xf").arg(project.join("my bug.tar")).assert().success();
    elsewhere
}

fn replay(project: &Project) -> Command {
    let mut replay = project.tool("./my bug/replay");
    replay
        .env("PATH", format!("{}:/usr/lib/llvm-22/bin:/usr/bin:/bin", offlink_folder().display()))
        .env("CUDA_PATH", cuda());
    replay
}

#[test]
fn the_replay_gives_the_same_image() {
    for (target, linker) in [(Target::SM_80, "bfd"), (Target::GFX90A_22, "mold"), (Target::CPU_22, "lld")] {
        let project = Project::with_main(target);
        project.compile("answer.c", &(on_device("int six(void);") + &kernel("answer", "7 * six()")));
        project.compile("six.c", &on_device("int six(void) { return 6; }"));
        project.write("a lib/exports", "{ global: main; local: *; };");
        project.write("a lib/libouter.so", "GROUP(libthin.a)");
        let six = if linker == "bfd" { project.join("six.o") } else { "six.o".into() };
        project.run_tool("ar", &["rcT", "a lib/libthin.a", "answer.o", six.to_str().unwrap()]);
        let folder = project.join("a lib").display().to_string();
        let arguments = [format!("-L{folder}"), format!("-Wl,--version-script={folder}/exports,-Map,{folder}/map")];
        let mut link = project.link(&["a lib/../main.o", "-louter", "-Wl,--reproduce=my bug.tar,--opt-level=O1"]);
        link.args(arguments).arg(format!("-fuse-ld={linker}")).assert().success().stderr("");
        let expected = only_image(project.join("app")).bytes;

        let elsewhere = move_away(project);
        let output = Path::new(stdout_of(&mut replay(&elsewhere)).trim_end()).join("app");
        assert!(output.starts_with(elsewhere.path()) && output.with_file_name("a lib/map").exists());
        assert!(only_image(&output).bytes == expected, "the {target} image differs");
        if target != Target::SM_80 {
            target.run(elsewhere.path(), output.to_str().unwrap()).assert().success().stdout("42\n");
        }
    }
}

#[test]
fn device_libraries_are_packed() {
    let project = Project::with_answer(Target::SM_80_22);
    project.compile("answer.c", &(on_device("int six(void);") + &kernel("answer", "7 * six()")));
    project.write_nvptx_bitcode("six", "define i32 @six() {\n ret i32 6\n}");
    project.archive("rc", "libsix.a", &["six.bc"]);
    let folder = format!("-L{}", project.path().display());
    let mut link = project.link(&["-shared", "-Xoffload-linker", &folder, "-Xoffload-linker", "-lsix"]);
    link.args(["answer.o", "-Wl,--reproduce=my bug.tar,-z,notext,--linker-path=true"]).assert().success();
    replay(&move_away(project)).arg("--time").assert().success().stderr(contains("link images"));
}

#[test]
fn a_link_that_fails_is_packed_and_fails_again() {
    let project = Project::with_answer(Target::CPU_22);
    project.write("cut.o", &project.read("answer.o")[..500]);
    project.assert_fails(&mut project.link(&["main.o", "cut.o", "-Wl,--reproduce=my bug.tar"]), &["cut.o"]);
    let mut link = project.link(&["main.o", "answer.o", "-Wl,--reproduce=no/such.tar"]);
    project.assert_fails(&mut link, &["--reproduce", "no/such.tar"]);
    replay(&move_away(project)).assert().failure().stderr(contains("cut.o: the object is damaged"));
}
