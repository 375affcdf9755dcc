//! What a terminal shows, through `script`, which gives a command one.

use crate::common::project::Project;
use crate::common::{Target, shim_dir, stdout_of};

fn on_terminal(project: &Project, command: &str) -> String {
    let mut script = project.tool("script");
    script
        .args(["-qc", &format!("stty cols 100; {command}; true"), "/dev/null"])
        .env("TERM", "xterm")
        .env_remove("NO_COLOR");
    stdout_of(script.env("WRAPPER", shim_dir().join("clang-linker-wrapper")).env("OFFLINK_CACHE", "off"))
}

#[test]
fn a_long_link_shows_a_bar_on_a_terminal_alone() {
    let project = Project::with_answer(Target::SM_80_22);
    project.write_toolkit("sleep 2.5; exec \"$ptxas\" \"$@\"");
    let link = "\"$WRAPPER\" --linker-path=true --cuda-path=cuda answer.o";
    let shown = on_terminal(&project, link);
    assert!(shown.contains("] 0/1 parts") && shown.contains("sm_80") && shown.ends_with("\x1b[2K"), "{shown:?}");
    assert_eq!(on_terminal(&project, &format!("{link} 2>&1 | cat")), "");
}

#[test]
fn colour_follows_no_color() {
    let project = Project::new(Target::CPU_22);
    assert!(on_terminal(&project, "\"$WRAPPER\" --threads=0").starts_with("offlink: \x1b[1m\x1b[31merror:"));
    assert!(on_terminal(&project, "NO_COLOR=1 \"$WRAPPER\" --threads=0").starts_with("offlink: error: --threads=0"));
}
