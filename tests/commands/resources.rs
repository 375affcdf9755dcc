//! The figures of kernels, against those of the vendors' tools.

use crate::common::project::{Project, stderr_of};
use crate::common::{Target, cuda, only_image, repository, stdout_of};
use serde_json::{Value, json};
use std::collections::BTreeMap;

const KERNELS: &str = "tests/commands/programs/kernels.c";

fn kernels_of(project: &Project, file: &str) -> BTreeMap<String, Value> {
    let images = project.inspect(file);
    let kernels = images[0]["kernels"].as_array().unwrap();
    kernels.iter().map(|kernel| (kernel["symbol"].as_str().unwrap().into(), kernel.clone())).collect()
}

/// The word after `label`.
fn word_after<'a>(text: &'a str, label: &str) -> &'a str {
    text.split_once(label).unwrap_or_else(|| panic!("no {label} in {text}")).1.split_whitespace().next().unwrap()
}

fn number_after(text: &str, label: &str) -> u64 {
    word_after(text, label).parse().unwrap()
}

fn assert_sizes_include_callees(project: &Project, file: &str, kernels: &BTreeMap<String, Value>) {
    let symbols = project.run_tool("llvm-nm-22", &["--format=posix", "--radix=d", file]);
    let size = |name: &str| -> u64 {
        let symbol = symbols.lines().find(|line| line.starts_with(&format!("{name} "))).unwrap();
        symbol.rsplit(' ').next().unwrap().parse().unwrap()
    };
    for (name, kernel) in kernels {
        let callees: &[&str] = match &**name {
            "stack" => &["leaf"],
            "recursive" => &["branch", "leaf"],
            _ => &[],
        };
        assert_eq!(kernel["callees"], callees.len(), "{name}");
        assert_eq!(kernel["code_size"], size(name) + callees.iter().map(|callee| size(callee)).sum::<u64>(), "{name}");
    }
}

fn assert_limits(kernels: &BTreeMap<String, Value>, limits: &[(&str, Option<&str>)]) {
    for &(name, limit) in limits {
        assert_eq!(kernels[name]["limit"], json!(limit), "{}", kernels[name]);
        assert_eq!(kernels[name]["advice"].is_string(), limit.is_some());
    }
}

fn assert_agrees_with_readelf(project: &Project, file: &str) -> BTreeMap<String, Value> {
    let kernels = kernels_of(project, file);
    let notes = project.run_tool("llvm-readelf-22", &["--notes", file]);
    let entries: Vec<_> = notes.split("\n  - .").skip(1).collect();
    assert_eq!(kernels.len(), entries.len());
    for entry in entries {
        let (name, number) = (word_after(entry, "\n    .name:"), |label| number_after(entry, label));
        let kernel = &kernels[name];
        assert_eq!(kernel["registers"], number(".vgpr_count:"));
        assert_eq!(kernel["scalar_registers"], number(".sgpr_count:"));
        assert_eq!(kernel["spills"], number(".vgpr_spill_count:") + number(".sgpr_spill_count:"));
        assert_eq!(kernel["scratch"], number(".private_segment_fixed_size:"));
        assert_eq!(kernel["shared_memory"], number(".group_segment_fixed_size:"));
        assert_eq!(kernel["dynamic_stack"] == true, word_after(entry, ".uses_dynamic_stack:") == "true");
    }
    assert_sizes_include_callees(project, file, &kernels);
    kernels
}

fn assert_agrees_with_cuobjdump(project: &Project, file: &str) -> BTreeMap<String, Value> {
    let kernels = kernels_of(project, file);
    let usage = stdout_of(project.tool(cuda().join("bin/cuobjdump")).args(["-res-usage", file]));
    let entries: Vec<_> = usage.split(" Function ").filter(|entry| entry.contains("CONSTANT[0]")).collect();
    assert_eq!(kernels.len(), entries.len());
    for entry in entries {
        let (kernel, number) = (&kernels[entry.split(':').next().unwrap()], |label| number_after(entry, label));
        assert_eq!(kernel["registers"], number("REG:"));
        assert_eq!(kernel["shared_memory"], number("SHARED:"));
        assert_eq!(kernel["dynamic_stack"] == true, word_after(entry, "STACK:") == "UNKNOWN");
        if kernel["dynamic_stack"] != true {
            assert_eq!(kernel["scratch"], number("STACK:") + number("LOCAL:"));
        }
    }
    kernels
}

#[test]
fn amd_figures_are_those_of_llvm() {
    let project = Project::new(Target::GFX90A);
    for (processor, flag, slots) in [
        ("gfx90a", "-O2", 8),
        ("gfx906", "-DSPILL", 10),
        ("gfx950", "-O2", 8),
        ("gfx1010", "-O2", 20),
        ("gfx1030", "-mwavefrontsize64", 16),
        ("gfx1100", "-O2", 16),
        ("gfx1200", "-O2", 16),
    ] {
        let mut clang = project.tool("clang-22");
        clang.args(["--target=amdgcn-amd-amdhsa", &format!("-mcpu={processor}"), "-nogpulib", "-O2", flag]);
        clang.args(["-Wall", "-Werror", "-Rpass-analysis=kernel-resource-usage", "-o", "image"]);
        let remarks = stderr_of(clang.arg(repository(KERNELS)).assert().success());
        let kernels = assert_agrees_with_readelf(&project, "image");
        for (name, kernel) in &kernels {
            let own = remarks.split_once(&format!("Function Name: {name} ")).unwrap().1;
            let waves = number_after(own, "Occupancy [waves/SIMD]:");
            // LLVM counts waves that fill no whole block. One of 256 threads has two waves of 32 for each SIMD.
            let waves = if ["gfx1010", "gfx1100", "gfx1200"].contains(&processor) { waves / 2 * 2 } else { waves };
            assert_eq!(kernel["occupancy"], 100 * waves / slots, "{name} on {processor}");
        }
        assert_eq!(kernels["recursive"]["dynamic_stack"], true);
        assert_limits(&kernels, &[("hold_1", None), ("stack", Some("calls"))]);
        let held = if kernels["hold_100"]["scratch"] == 0 { "registers" } else { "spills" };
        assert_limits(&kernels, &[("hold_100", Some(held))]);
        let is_short = kernels["shared"]["occupancy"] != 100;
        assert_limits(&kernels, &[("shared", is_short.then_some("shared-memory"))]);
        assert!(flag != "-DSPILL" || kernels["hold_280"]["spills"].as_u64() > Some(0));
    }
}

#[test]
fn nvidia_figures_are_those_of_cuda() {
    let project = Project::new(Target::SM_80);
    let mut clang = project.tool("clang-22");
    clang.args(["--target=nvptx64-nvidia-cuda", "-march=sm_75", "--cuda-feature=+ptx85", "-nogpulib", "-DSPILL"]);
    clang.args(["-O2", "-Wall", "-Werror", "-S", "-o", "code.ptx"]).arg(repository(KERNELS)).assert().success();
    let mut clang = project.tool("clang++-22");
    clang.args(["-Wall", "-Werror", "-o", "occupancy", "-isystem"]).arg(cuda().join("include"));
    clang.arg(repository("tests/commands/programs/occupancy.cpp")).assert().success();

    for (sm, threads, kib) in [("75", "1024", "64"), ("86", "1536", "100"), ("90", "2048", "228")] {
        let cuda_tool = |name: &str, arguments: &[&str]| {
            project.tool(cuda().join("bin").join(name)).arg(format!("-arch=sm_{sm}")).args(arguments).assert().success()
        };
        let log = stderr_of(cuda_tool("ptxas", &["-v", "-c", "code.ptx", "-o", "part.cubin"]));
        cuda_tool("nvlink", &["part.cubin", "-o", "image.cubin"]);
        let kernels = assert_agrees_with_cuobjdump(&project, "image.cubin");
        for (name, kernel) in &kernels {
            let own = log.split_once(&format!("Function properties for {name}\n")).unwrap().1;
            let spilled_bytes = number_after(own, "stack frame,") + number_after(own, "spill stores,");
            // An instruction moves 4 or 8 bytes.
            assert!((spilled_bytes / 8..=spilled_bytes / 4).contains(&kernel["spills"].as_u64().unwrap()), "{name}");
            let (registers, shared) = (kernel["registers"].to_string(), if name == "shared" { "20000" } else { "0" });
            let occupancy = project.run_tool("./occupancy", &[sm, threads, kib, &registers, shared]);
            assert_eq!(kernel["occupancy"].to_string(), occupancy, "{name} on sm_{sm}");
        }
        assert!(kernels["hold_280"]["spills"].as_u64() > Some(0) && kernels["recursive"]["dynamic_stack"] == true);
        assert_sizes_include_callees(&project, "image.cubin", &kernels);
        assert_limits(&kernels, &[("hold_1", None), ("hold_100", Some("registers")), ("hold_280", Some("spills"))]);
        assert_limits(&kernels, &[("recursive", Some("calls"))]);
        // Before its link, a cubin does not know what the functions that it calls need.
        assert_eq!(kernels_of(&project, "part.cubin")["stack"].get("scratch"), None);
    }

    let table = stdout_of(&mut project.offlink(&["inspect", "image.cubin"]));
    assert!(
        table.contains("calls  recursive\n") && table.contains("limit \"calls\": link with -Wl,--device-inline=all\n"),
        "{table}"
    );

    // CUDA 12 wrote ABI version 7, with the processor in the first byte of the flags.
    let mut older = project.read("image.cubin");
    older[7..9].copy_from_slice(&[0x33, 7]);
    older[48..52].copy_from_slice(&0x5a_055a_u32.to_le_bytes());
    project.write("older.cubin", older);
    assert_eq!(kernels_of(&project, "older.cubin"), kernels_of(&project, "image.cubin"));
}

#[test]
fn every_part_of_a_linked_program_is_read() {
    for target in [Target::GFX90A, Target::SM_80, Target::CPU_22] {
        let project = Project::new(target);
        for source in ["main.c", "material.c"] {
            target.compile(project.path(), repository("examples/heat").join(source), &[]);
        }
        project.link(&["main.o", "material.o", "-Wl,--partition=kernel"]).assert().success();
        let image = only_image(project.join("app"));
        project.write("image", &image.bytes);
        let kernels = kernels_of(&project, "app");
        let names: Vec<_> = kernels.values().map(|kernel| kernel["name"].as_str().unwrap()).collect();
        assert_eq!(names, ["main line 24", "spread line 9", "total line 16"]);
        match target {
            Target::GFX90A => assert_eq!(kernels, assert_agrees_with_readelf(&project, "image")),
            Target::SM_80 => assert_eq!(kernels, assert_agrees_with_cuobjdump(&project, "image")),
            _ => assert!(kernels.values().all(|kernel| kernel.get("registers").is_none() && kernel["code_size"] != 0)),
        }
        let modes = image.execution_modes();
        for (symbol, kernel) in &kernels {
            let mode = modes.get(symbol).map(|&mode| ["bare", "generic", "spmd", "generic-spmd"][usize::from(mode)]);
            assert_eq!(kernel["mode"], json!(mode));
        }
    }
}
