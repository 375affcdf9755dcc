//! Reports what a linked image's kernels need of the GPU, and holds them to the user's limits.

use crate::cli::controls::{Reports, Style};
use crate::device::codegen::BackEnd;
use crate::device::target_link::TargetLink;
use crate::image::{self, Kernel};
use crate::report::{diagnostics, print};
use crate::select::Vendor;
use crate::session::Session;
use anyhow::{Result, ensure};

pub fn check(session: &Session, link: &TargetLink, image: &[u8]) -> Result<()> {
    let target = &link.id;
    let Reports { resources, most_registers, most_scratch, .. } = link.settings.reports;
    if session.options.dry_run || (resources, most_registers, most_scratch) == (None, None, None) {
        return Ok(());
    }
    if link.machine.back_end == BackEnd::Jit {
        diagnostics::warning(format_args!(
            "{target}: kernels' resources cannot be shown or limited with --embed-bitcode, which leaves them to be \
             compiled when the program runs"
        ));
        return Ok(());
    }
    let kernels = image::read(image)?.kernels;
    if let Some(style) = resources {
        let text = match style {
            Style::Table => format!("{target}:\n{}", image::table(&kernels)),
            Style::Json => format!("{}\n", serde_json::json!({ "target": target.to_string(), "kernels": kernels })),
        };
        print(text)?;
    }

    let limits: [(_, _, Excess); 2] = [
        ("--max-kernel-registers", most_registers, excess_registers),
        ("--max-kernel-scratch", most_scratch, excess_scratch),
    ];
    let mut complaints = Vec::new();
    for (flag, most, excess) in limits {
        let Some(most) = most else { continue };
        if target.vendor() == Some(Vendor::Cpu) {
            diagnostics::warning(format_args!("{target}: {flag} cannot apply to a CPU's kernels"));
        }
        let line = |kernel: &Kernel| {
            Some(format!("\n  {}: {}", diagnostics::printable(&kernel.name), excess(kernel, most.into())?))
        };
        let lines: Vec<_> = kernels.iter().filter_map(line).collect();
        if !lines.is_empty() {
            complaints.push(format!(
                "{} over {flag}={most}:{}",
                diagnostics::count(lines.len(), "kernel"),
                lines.concat()
            ));
        }
    }
    ensure!(complaints.is_empty(), "{}", complaints.join("\n"));
    Ok(())
}

/// What a kernel needs, if that is more than the limit.
type Excess = fn(&Kernel, u64) -> Option<String>;

fn excess_registers(kernel: &Kernel, most: u64) -> Option<String> {
    kernel.registers.filter(|&registers| registers > most).map(|registers| format!("{registers} registers"))
}

fn excess_scratch(kernel: &Kernel, most: u64) -> Option<String> {
    if kernel.dynamic_stack {
        return Some("a stack without a known bound, from recursion, a call through a pointer or alloca".into());
    }
    kernel.scratch.filter(|&bytes| bytes > most).map(|bytes| format!("{bytes} bytes"))
}
