//! Runs NVIDIA's assembler.

use super::request::{Method, PartObject};
use crate::device::abi::is_runtime_name;
use crate::image;
use crate::report::timing;
use crate::session::Session;
use anyhow::{Result, anyhow};
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

/// The register limit for the OpenMP runtime's functions when ready-made cubins call them. Unbounded, the one that can
/// start a region of 64 arguments takes 254, and nvlink gives that many to every kernel with a region.
const RUNTIME_REGISTERS: u32 = 40;
const PARALLEL_ENTRY: &str = ".visible .func __kmpc_parallel_";

pub fn assemble(
    session: &Session,
    program: &Path,
    method: &Method,
    register_limit: Option<u32>,
    stem: &str,
    ptx: &[u8],
) -> Result<PartObject> {
    let run = |limit, ptx| run(session, program, method, limit, stem, ptx);
    let text = str::from_utf8(ptx).ok().filter(|text| text.contains(PARALLEL_ENTRY));
    let Some(text) = text.filter(|_| register_limit.is_none() && users_limit(&method.options.ptxas).is_none()) else {
        return run(register_limit, ptx);
    };
    // ptxas has one limit for all functions of a file, so the limit must allow the program's own functions as many
    // registers as they take without one.
    let mut limit = RUNTIME_REGISTERS;
    let is_function = |line: &&str| line.starts_with('.') && !line.starts_with(".extern") && line.contains(".func");
    if text.lines().filter(is_function).any(|head| !head.split_whitespace().map(str::as_bytes).any(is_runtime_name)) {
        let unbounded = run(None, ptx)?;
        let functions = image::function_registers(&unbounded.bytes)?;
        let others = functions.into_iter().filter(|(name, _)| !is_runtime_name(name));
        limit = others.map(|(_, registers)| registers as u32).fold(limit, u32::max);
    }
    run(Some(limit), exempt_kernels(text).as_bytes())
}

/// A file's limit would bind the kernels that have no bounds of their own, and nvlink would then refuse their callees.
fn exempt_kernels(ptx: &str) -> String {
    let (mut exempt, mut is_unbounded) = (String::new(), false);
    for line in ptx.lines() {
        if line.starts_with('.') && line.contains(".entry ") {
            is_unbounded = true;
        } else if [".maxntid", ".reqntid", ".maxnreg"].iter().any(|bound| line.starts_with(bound))
            || line.ends_with(';')
        {
            is_unbounded = false;
        } else if line == "{" && std::mem::take(&mut is_unbounded) {
            exempt += ".maxnreg 255 ";
        }
        exempt.extend([line, "\n"]);
    }
    exempt
}

fn run(
    session: &Session,
    program: &Path,
    method: &Method,
    register_limit: Option<u32>,
    stem: &str,
    ptx: &[u8],
) -> Result<PartObject> {
    let options = &method.options;
    let (source, cubin) = (session.write(&format!("{stem}.ptx"), ptx)?, session.file(&format!("{stem}.cubin"))?);
    let mut ptxas = Command::new(program);
    ptxas.args(["-m64", "-c", "--gpu-name", &method.machine.processor]);
    let is_for_debugger = has_full_debug_info(ptx);
    if is_for_debugger {
        // ptxas refuses to optimize such code.
        ptxas.args(["-O0", "-g", "--dont-merge-basicblocks", "--return-at-end"]);
    } else {
        ptxas.arg(format!("-O{}", options.optimization.code_level())).args(options.keeps_lines.then_some("-lineinfo"));
    }
    // Of two limits, ptxas takes the last.
    let limit = register_limit.filter(|&limit| users_limit(&options.ptxas).is_none_or(|users| limit < users));
    ptxas.args(&options.ptxas).args(limit.map(|limit| format!("--maxrregcount={limit}")));
    ptxas.arg("--output-file").arg(&cubin).arg(&source);
    let messages = timing::step("ptxas", || session.run_tool(ptxas)).map_err(|error| {
        let signs = ["Unsupported .version", "is not defined for option 'gpu-name'"];
        let error = match session.options.save_temps {
            true => error,
            false => anyhow!(format!("{error:#}").replace(&*source.to_string_lossy(), "PTX (--save-temps keeps it)")),
        };
        if signs.iter().any(|sign| error.to_string().contains(sign)) {
            error.context("this ptxas does not suit the code: give --cuda-path the toolkit that it was compiled with")
        } else {
            error
        }
    })?;
    // The file's name differs from link to link.
    let messages = messages.replace(&*source.to_string_lossy(), "PTX");
    Ok(PartObject { bytes: session.read(&cubin)?, messages, is_for_debugger })
}

/// The register limit that the user's options set. Of several, ptxas takes the last.
fn users_limit(arguments: &[OsString]) -> Option<u32> {
    let words = arguments.iter().filter_map(|argument| argument.to_str()).flat_map(|argument| argument.split('='));
    let words = Vec::from_iter(words);
    words.windows(2).rfind(|pair| pair[0].trim_start_matches('-') == "maxrregcount")?[1].parse().ok()
}

fn has_full_debug_info(ptx: &[u8]) -> bool {
    ptx.split(|&byte| byte == b'\n')
        .find(|line| line.starts_with(b".target"))
        .is_some_and(|line| line.ends_with(b"debug"))
}

#[test]
fn the_last_of_the_users_register_limits_counts() {
    let limit = |line: &str| users_limit(&Vec::from_iter(line.split(' ').map(OsString::from)));
    assert_eq!(["-v", "-maxrregcount=32", "--maxrregcount 48 -v"].map(limit), [None, Some(32), Some(48)]);
    assert_eq!(limit("-maxrregcount=32 -v --maxrregcount 128"), Some(128));
}
