//! The tables of flags and controls, and the parsers of their values. The tables also give the text of `--help`.

use crate::cli::controls::{Controls, Inlining, Level, Pipeline, Remarks, Style};
use crate::cli::options::{CodeGenerator, Control, DeviceRuntime, MAX_COUNT, Options, Partition, Topic, parse_count};
use crate::cli::response;
use crate::report::diagnostics;
use anyhow::{Context, Result, bail, ensure};
use std::ffi::OsStr;
use std::num::NonZeroUsize;
use std::os::unix::ffi::OsStrExt;
use std::time::Duration;

pub struct Flag<A> {
    /// The name, and `=VALUE` if it takes one or `[=VALUE]` if it may.
    pub spelling: &'static str,
    /// Whether the stock wrapper takes it, and so gets it when a link is handed over.
    pub is_stock: bool,
    /// Empty for a flag that `--help` leaves out.
    pub help: &'static str,
    pub action: A,
}

pub enum Action {
    Switch(fn(&mut Options)),
    Set(fn(&mut Options, &OsStr) -> Result<()>),
    /// The value is an argument for a device tool, unless it is a control.
    Forward(Tool),
    /// The value is `TARGET=CONTROL`.
    ForTarget,
    /// Stands for this control. A control that the user gives overrides it.
    Implies(&'static str),
    Unsupported,
}

#[derive(Clone, Copy)]
pub enum Tool {
    Compiler,
    Linker,
}

const fn stock<A>(spelling: &'static str, help: &'static str, action: A) -> Flag<A> {
    Flag { spelling, is_stock: true, help, action }
}

const fn own<A>(spelling: &'static str, help: &'static str, action: A) -> Flag<A> {
    Flag { spelling, is_stock: false, help, action }
}

/// A setter that runs one statement.
macro_rules! run {
    (|$options:ident, $value:pat_param| $statement:expr) => {
        |$options, $value| {
            $statement;
            Ok(())
        }
    };
}

macro_rules! set {
    ($($setter:tt)*) => { Action::Set(run!($($setter)*)) };
}

use Action::{ForTarget, Forward, Implies, Switch, Unsupported};

#[rustfmt::skip]
pub const FLAGS: &[Flag<Action>] = &[
    own("--partition=HOW", "How to cut the code: auto (default), kernel (a part for each kernel), function (also for each function that can safely have one) or none (no splitting)", set!(|o, v| o.partition = partition(v)?)),
    own("--threads=N", "Threads to use (default: one for each core)", set!(|o, v| o.threads = Some(count(v)?))),
    stock("--wrapper-jobs=N", "How many parts to compile at once, or jobserver to ask make", set!(|o, v| o.wrapper_jobs = Some(v.into()))),
    own("--cluster=COMMAND", "Compile parts on other machines too, through a command such as 'srun -c 32'; empty turns it off", set!(|o, v| o.cluster.command = response::split(v.as_bytes())?)),
    own("--cluster-folder=FOLDER", "A folder that those machines share with this one (default: the current one)", set!(|o, v| o.cluster.folder = (!v.is_empty()).then(|| v.into()))),
    own("--cluster-jobs=N", "The most cluster jobs at once (default: 4)", set!(|o, v| o.cluster.most_jobs = count(v)?.get())),
    own("--cluster-after=SECONDS", "Start a cluster job only if the link would take this long without it (default: 10)", set!(|o, v| o.cluster.patience = Duration::from_secs(number(v)?.into()))),
    own("--device-runtime=WHICH", "The OpenMP device runtime: auto (default), toolchain, bundled (offlink's), or a file", set!(|o, v| o.device_runtime = runtime(v))),
    own("--code-generator=WHICH", "What compiles the parts: auto (default), library (libLLVM) or tools (the compiler's opt and clang)", set!(|o, v| o.code_generator = code_generator(v)?)),
    own("--allow-cuda-13", "Do not warn that libomptarget 19 rejects the images of CUDA 13", Switch(|o| o.allows_cuda_13 = true)),
    own("--explain", "Say why kernels share a part, and why a part is not taken from the cache", Switch(|o| o.explain = true)),
    stock("--linker-path=PATH", "The host linker (default: ld)", set!(|o, v| o.linker_path = Some(v.into()))),
    stock("--host-triple=TRIPLE", "The host (default: that of the objects)", set!(|o, v| o.host_triple = Some(text(v)?))),
    stock("--cuda-path=FOLDER", "The CUDA toolkit, with bin/ptxas", set!(|o, v| o.cuda_path = Some(v.into()))),
    stock("--device-linker=[TRIPLE=]ARG", "An argument for the device linker, or one of the optimization controls", Forward(Tool::Linker)),
    stock("--device-compiler=[TRIPLE=]ARG", "A clang option for device code generation", Forward(Tool::Compiler)),
    own("--target-option=TARGET=CONTROL", "A control for one target, such as gfx90a", ForTarget),
    stock("--should-extract=ARCH,...", "Link for these GPUs too, even if only archives have code for them", set!(|o, v| o.requested_archs.extend(list(v)?))),
    stock("--save-temps", "Keep each part's bitcode, PTX and object in the current folder", Switch(|o| o.save_temps = true)),
    stock("--wrapper-verbose", "Print each part and each command", Switch(|o| o.verbose = true)),
    stock("--dry-run", "Print the parts and commands, but compile, run and write nothing", Switch(|o| o.dry_run = true)),
    stock("--print-wrapped-module", "Print the host code that registers the images", Switch(|o| o.print_wrapped_module = true)),
    own("--time", "Print the time of each phase and of the slowest parts", Switch(|o| o.time = true)),
    own("--time-trace=FILE", "Write a trace for Perfetto", set!(|o, v| o.time_trace = Some(v.into()))),
    own("--reproduce=FILE", "Pack the link into a tar file, for a bug report", set!(|o, v| o.reproduce = Some(v.into()))),
    stock("--help", "Print these flags", Switch(|o| o.topic = Some(Topic::Help))),
    stock("--version", "Print the version", Switch(|o| o.topic = Some(Topic::Version))),
    stock("-version", "", Switch(|o| o.topic = Some(Topic::Version))),
    stock("--help-hidden", "", Switch(|o| o.topic = Some(Topic::Help))),
    stock("--wrapper-time-trace=FILE", "", set!(|o, v| o.time_trace = Some(v.into()))),
    stock("--wrapper-time-trace-granularity=N", "", Unsupported),
    stock("--compress", "", Switch(|o| o.compress = true)),
    stock("-compress", "", Switch(|o| o.compress = true)),
    stock("--compression-level=N", "", set!(|o, v| o.compression_level = Some(compression_level(v)?))),
    stock("-compression-level=N", "", set!(|o, v| o.compression_level = Some(compression_level(v)?))),
    stock("--embed-bitcode", "", Switch(|o| o.embed_bitcode = true)),
    stock("--emit-fatbin-only", "", Switch(|o| o.emit_fatbin_only = true)),
    stock("--clang-backend", "", Unsupported),
    stock("--bitcode-library=LANGUAGE-TRIPLE-ARCH=FILE", "", set!(|o, v| o.bitcode_libraries.push(v.into()))),
    stock("--builtin-bitcode=TRIPLE=FILE", "", set!(|o, v| o.builtin_bitcode.0.push(v.into()))),
    stock("--override-image=LANGUAGE=FILE", "", set!(|o, v| o.overriding_images.push(v.into()))),
    stock("--no-lto", "", Implies("--device-pipeline=default")),
    stock("--no-canonical-prefixes", "", Switch(|o| o.keeps_prefixes = true)),
    // The stock wrapper would pass the flags from here on to the host linker, so it is not given them.
    own("--linker-arg=ARG", "", Forward(Tool::Linker)),
    own("--compiler-arg=ARG", "", Forward(Tool::Compiler)),
    // These are ignored, since the stock wrapper sets them anew for each target.
    own("--arch=ARCH", "", Action::Set(|_, _| Ok(()))),
    own("--triple=TRIPLE", "", Action::Set(|_, _| Ok(()))),
    own("--whole-program", "", Switch(|_| {})),
    // ROCm has these. They change nothing, since offlink links a device archive's members only when they are needed.
    own("--no-amdgpu-whole-archive", "", Switch(|_| {})),
    own("-no-amdgpu-whole-archive", "", Switch(|_| {})),
    own("--no-nvptx-whole-archive", "", Switch(|_| {})),
    own("-no-nvptx-whole-archive", "", Switch(|_| {})),
];

#[rustfmt::skip]
pub const CONTROLS: &[Flag<Control>] = &[
    stock("--opt-level=LEVEL", "O0, O1, O2 (default), O3, O4, Os or Oz", run!(|c, v| c.code.level = Level::parse(&text(v)?)?)),
    own("--device-pipeline=WHICH", "Use lto, the usual one, or default, which is LLVM's name for its pipeline for a single file", run!(|c, v| c.code.pipeline = Some(pipeline(v)?))),
    own("--device-passes=TEXT", "A pipeline of your own, as for opt -passes=", run!(|c, v| c.code.pipeline = Some(passes(v)?))),
    own("--print-pipeline", "Print the passes and LLVM options in use", run!(|c, _| c.reports.prints_pipeline = true)),
    own("--no-openmp-opt", "Leave out OpenMPOpt, to isolate a fault", run!(|c, _| c.code.skips_openmp_opt = true)),
    own("--inline-threshold=N", "How costly a function may be and still be inlined (O2: 225, O4: 1000)", run!(|c, v| c.code.inline_threshold = Some(number(v)?))),
    own("--device-inline=WHAT", "Which functions to inline: all, default or none", run!(|c, v| c.code.inlining = inlining(v)?)),
    own("--device-math=WHAT", "Allow inexact floating point: contract, finite, unsafe, fast or none (default); may be repeated", run!(|c, v| c.code.math.allow(&text(v)?)?)),
    own("--split-cold-code", "Move rarely run code out of line", run!(|c, _| c.code.splits_cold_code = true)),
    own("--no-split-cold-code", "Leave it in place (default)", run!(|c, _| c.code.splits_cold_code = false)),
    own("--print-kernel-resources[=json]", "Print each kernel's registers, memory and occupancy", run!(|c, v| c.reports.resources = Some(style(v)?))),
    own("--max-kernel-registers=N", "Fail if a kernel needs more registers for each thread", run!(|c, v| c.reports.most_registers = Some(number(v)?))),
    own("--max-kernel-scratch=N", "Fail if a kernel needs more bytes of stack for each thread", run!(|c, v| c.reports.most_scratch = Some(number(v)?))),
    own("-Rpass[=REGEX]", "Print what the matching passes did", remarks::<0>),
    own("-Rpass-missed[=REGEX]", "Print what they failed to do", remarks::<1>),
    own("-Rpass-analysis[=REGEX]", "Print what they found", remarks::<2>),
    own("-fsave-optimization-record[=yaml]", "Write all remarks to OUTPUT.TARGET.opt.yaml", record),
    own("-foptimization-record-file=FILE", "Name the record after FILE instead", |c, v| { c.reports.record_file = Some(v.into()); record(c, "".as_ref()) }),
    own("-foptimization-record-passes=REGEX", "Record only the matching passes", run!(|c, v| c.code.remarks.recorded = Remarks::pattern(&text(v)?)?)),
    own("-Rno-pass", "", run!(|c, _| c.code.remarks.printed[0] = None)),
    own("-Rno-pass-missed", "", run!(|c, _| c.code.remarks.printed[1] = None)),
    own("-Rno-pass-analysis", "", run!(|c, _| c.code.remarks.printed[2] = None)),
    own("-fno-save-optimization-record", "", run!(|c, _| c.code.remarks.recorded = None)),
    stock("--device-debug", "Keep line tables in NVIDIA code", run!(|c, _| c.debug = true)),
    stock("--ptxas-arg=ARG", "An argument for ptxas", run!(|c, v| c.ptxas_arguments.push(v.into()))),
    stock("--offload-opt=OPTION", "An LLVM option for device code; also -mllvm OPTION", |c, v| c.add_llvm_option(text(v)?)),
    stock("-offload-opt=OPTION", "", |c, v| c.add_llvm_option(text(v)?)),
    stock("-mllvm=OPTION", "", |c, v| c.add_llvm_option(text(v)?)),
    stock("--pass-remarks=REGEX", "", remarks::<0>),
    stock("--pass-remarks-missed=REGEX", "", remarks::<1>),
    stock("--pass-remarks-analysis=REGEX", "", remarks::<2>),
];

/// The environment variables that users set, for `--help`. Each is read by the module that it concerns.
#[rustfmt::skip]
pub const VARIABLES: &[(&str, &str)] = &[
    ("OFFLINK_FLAGS", "Flags for every link. They override those on the link line"),
    ("OFFLINK_LAUNCHER", "on (default), or off to leave all compiles unchanged"),
    ("OFFLINK_CACHE", "on (default), or off to use neither the cache nor the team cache"),
    ("OFFLINK_CACHE_DIR", "The cache's folder (default: $XDG_CACHE_HOME/offlink, or ~/.cache/offlink)"),
    ("OFFLINK_CACHE_SIZE", "The cache's size limit, such as 500M or 20GiB (default: 5G)"),
    ("OFFLINK_REMOTE_CACHE", "The URL of a team cache"),
    ("OFFLINK_REMOTE_CACHE_TOKEN", "A token, which is sent to that server as Authorization: Bearer TOKEN"),
    ("OFFLINK_REMOTE_CACHE_READ_ONLY", "off (default), or on to fetch parts but upload none"),
    ("OFFLINK_DEVICE_HEAP", "The size of the heap for malloc in kernels, from 4KiB to 1GiB"),
    ("OFFLINK_LLVM_PREFIX", "The LLVM installation to use, instead of the compiler's"),
    ("OFFLINK_LIBLLVM", "The libLLVM to use, instead of the installation's"),
];

impl<A> Flag<A> {
    pub fn name(&self) -> &'static str {
        self.spelling.split_once(['=', '[']).map_or(self.spelling, |(name, _)| name)
    }
}

fn text(value: &OsStr) -> Result<String> {
    Ok(value.to_str().context("the value must be UTF-8")?.to_owned())
}

fn list(value: &OsStr) -> Result<Vec<String>> {
    Ok(text(value)?.split(',').filter(|item| !item.is_empty()).map(String::from).collect())
}

fn count(value: &OsStr) -> Result<NonZeroUsize> {
    parse_count(value).with_context(|| format!("expected a number from 1 to {MAX_COUNT}"))
}

fn partition(value: &OsStr) -> Result<Partition> {
    match value.as_bytes() {
        b"auto" => Ok(Partition::Auto),
        b"kernel" => Ok(Partition::Kernel),
        b"function" => Ok(Partition::Function),
        b"none" => Ok(Partition::None),
        _ => bail!("expected auto, kernel, function or none"),
    }
}

fn code_generator(value: &OsStr) -> Result<CodeGenerator> {
    match value.as_bytes() {
        b"auto" => Ok(CodeGenerator::Auto),
        b"library" => Ok(CodeGenerator::Library),
        b"tools" => Ok(CodeGenerator::Tools),
        _ => bail!("expected auto, library or tools"),
    }
}

fn runtime(value: &OsStr) -> DeviceRuntime {
    match value.as_bytes() {
        b"auto" => DeviceRuntime::Auto,
        b"toolchain" => DeviceRuntime::Toolchain,
        b"bundled" => DeviceRuntime::Bundled,
        _ => DeviceRuntime::Path(value.into()),
    }
}

fn number(value: &OsStr) -> Result<u32> {
    const MOST: u32 = 10_000_000;
    let number = text(value)?.parse().ok().filter(|&number| number <= MOST);
    number.with_context(|| format!("expected a number from 0 to {MOST}"))
}

fn compression_level(value: &OsStr) -> Result<i32> {
    text(value)?.parse().ok().context("expected a number, such as 3")
}

fn pipeline(value: &OsStr) -> Result<Pipeline> {
    match value.as_bytes() {
        b"lto" => Ok(Pipeline::Lto),
        b"default" => Ok(Pipeline::PerModule),
        _ => bail!("expected lto or default"),
    }
}

fn passes(value: &OsStr) -> Result<Pipeline> {
    let passes = text(value)?;
    ensure!(!passes.is_empty(), "expected passes; for none, write no-op-module");
    ensure!(
        passes.matches('(').count() == passes.matches(')').count(),
        "a parenthesis is not matched; -Wl cuts at commas, so pass this flag with -Xlinker"
    );
    Ok(Pipeline::Custom(passes))
}

fn inlining(value: &OsStr) -> Result<Inlining> {
    match value.as_bytes() {
        b"all" => Ok(Inlining::All),
        b"default" => Ok(Inlining::ByCost),
        b"none" => Ok(Inlining::None),
        _ => bail!("expected all, default or none"),
    }
}

fn style(value: &OsStr) -> Result<Style> {
    match value.as_bytes() {
        b"" | b"table" => Ok(Style::Table),
        b"json" => Ok(Style::Json),
        _ => bail!("expected table or json"),
    }
}

fn remarks<const KIND: usize>(controls: &mut Controls, value: &OsStr) -> Result<()> {
    controls.code.remarks.printed[KIND] = Remarks::pattern(&text(value)?)?;
    Ok(())
}

fn record(controls: &mut Controls, format: &OsStr) -> Result<()> {
    match format.as_bytes() {
        b"" | b"yaml" => {}
        // This is no error, since the same flag may be meant for the host's code.
        b"bitstream" => diagnostics::warning("-fsave-optimization-record=bitstream: device code is recorded as YAML"),
        _ => bail!("expected yaml"),
    }
    controls.code.remarks.recorded.get_or_insert_with(|| ".*".into());
    Ok(())
}
