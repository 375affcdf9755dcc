//! Follows a page of the manual as a reader would: runs the commands of its `console` blocks, and compares their output.

use super::tools::{cuda, offlink_folder, repository, scratch, simulator_library, stdout_of, tool};
use regex::Regex;
use std::os::unix::fs::symlink;
use std::{env, fs};

const END_OF_STEP: &str = "-- the step ended with status ";

#[derive(Default)]
struct Step {
    command: String,
    output: String,
}

pub fn page(path: &str) -> String {
    fs::read_to_string(repository("docs").join(path)).unwrap()
}

fn steps(page: &str) -> Vec<Step> {
    let mut steps = Vec::<Step>::new();
    let blocks = page.split("```console\n").skip(1).map(|rest| rest.split("```").next().unwrap());
    for line in blocks.flat_map(|block| block.split_inclusive('\n')) {
        match (line.strip_prefix("$ "), steps.last_mut()) {
            (Some(command), _) => steps.push(Step { command: command.into(), ..Step::default() }),
            (None, Some(step)) if step.command.ends_with("\\\n") => step.command += line,
            (None, step) => step.expect("a block starts with a command").output += line,
        }
    }
    steps
}

/// Times may differ. A line that is only `…` stands for any lines, and `…` within a line for any text.
fn pattern(output: &str) -> Regex {
    let seconds = Regex::new(r"[0-9]+\.[0-9] s\b").unwrap();
    let line_pattern = |line: &str| match line {
        "…" => "(.*\n)*".to_owned(),
        _ => regex::escape(&seconds.replace_all(line, "… s")).replace('…', ".*") + "\n",
    };
    Regex::new(&format!("^{}$", String::from_iter(output.lines().map(line_pattern)))).unwrap()
}

/// One shell runs all the commands, with an empty cache and with CUDA in `~/cuda`, where the guides install it.
pub fn follow(page: &str, variables: &[(&str, &str)]) {
    let (home, steps) = (scratch(), steps(page));
    assert!(!steps.is_empty());
    tool("cp", home.path()).arg("-r").arg(repository("examples")).arg(".").assert().success();
    symlink(repository("scripts"), home.path().join("scripts")).unwrap();
    symlink(cuda().join("../.."), home.path().join("cuda")).unwrap();
    let script = String::from_iter(steps.iter().map(|step| format!("{}echo {END_OF_STEP}$?\n", step.command)));

    let mut shell = tool("bash", home.path());
    shell.arg("-c").arg(format!("exec 2>&1; set -o pipefail\n{script}")).envs(variables.iter().copied());
    shell.env("PATH", format!("{}:{}", offlink_folder().display(), env::var("PATH").unwrap()));
    shell.env("HOME", home.path()).env_remove("XDG_CACHE_HOME").env("GPU_SIM_LIB", simulator_library());
    let printed = stdout_of(&mut shell);

    let mut rest = printed.as_str();
    for Step { command, output } in &steps {
        let (got, end) = rest.split_once(END_OF_STEP).unwrap();
        let (status, next) = end.split_once('\n').unwrap();
        assert!(status == "0", "$ {command}{got}It ended with status {status}.");
        assert!(pattern(output).is_match(got), "$ {command}{got}But the page has:\n{output}");
        rest = next;
    }
}
