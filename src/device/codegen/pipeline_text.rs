//! `--print-pipeline`: shows the passes and options that the controls of a target come to.

use crate::device::environment::Environment;
use crate::device::settings::Settings;
use crate::report::print;
use crate::select::TargetId;
use anyhow::Result;
use std::process::Command;

pub fn print_pipeline(environment: &Environment, target: &TargetId, settings: &Settings) -> Result<()> {
    let passes = settings.optimization.passes();
    let lines = [
        ("passes", passes.clone()),
        ("in full", in_full(environment, target, &passes, &settings.llvm_options).unwrap_or_default()),
        ("LLVM options", settings.llvm_options.join(" ")),
        ("code generation", format!("O{}", settings.optimization.code_level())),
    ];
    let shown = lines.iter().filter(|(_, text)| !text.is_empty());
    print(shown.map(|(label, text)| format!("{target}: {label}: {text}\n")).collect::<String>())
}

/// The pipeline expanded pass by pass. Only `opt` can tell that, and it may not be installed.
fn in_full(environment: &Environment, target: &TargetId, passes: &str, options: &[String]) -> Result<String> {
    let mut opt = Command::new(environment.toolchain.installation.program("opt", "llvm")?);
    opt.args([
        format!("-mtriple={}", target.triple),
        format!("-mcpu={}", target.processor),
        format!("-passes={passes}"),
    ]);
    opt.args(options).args(["-print-pipeline-passes", "-disable-pipeline-verification", "-disable-verify"]);
    opt.args(["-disable-output", "/dev/null"]);
    // LLVM 19 prints an empty extension point as `function()`, and cannot read that back.
    Ok(environment.session.run_tool(opt)?.replace("function(),", ""))
}
