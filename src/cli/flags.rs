//! The table of linker-style flags, which gives both the parser and `--help`.

use super::ld_syntax;
use super::{DeviceRuntime, Mode, Options, Partition, Topic};
use crate::session::diagnostics;
use anyhow::{Context, Result, bail};
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

struct Flag {
    /// The name, and `=VALUE` if it takes one.
    spelling: &'static str,
    /// Whether clang-linker-wrapper may be given it.
    is_stock: bool,
    /// Empty for a flag that `--help` leaves out.
    help: &'static str,
    action: Action,
}

enum Action {
    Switch(fn(&mut Options)),
    Set(fn(&mut Options, &OsStr) -> Result<()>),
    HandOver,
    Unsupported,
}

const fn stock(spelling: &'static str, help: &'static str, action: Action) -> Flag {
    Flag { spelling, is_stock: true, help, action }
}

const fn own(spelling: &'static str, help: &'static str, action: Action) -> Flag {
    Flag { spelling, is_stock: false, help, action }
}

/// An `Action::Set` that runs one statement.
macro_rules! set {
    (|$options:ident, $value:ident| $statement:expr) => {
        Action::Set(|$options, $value| {
            $statement;
            Ok(())
        })
    };
}

use Action::{HandOver, Switch, Unsupported};

#[rustfmt::skip]
const FLAGS: &[Flag] = &[
    stock("--opt-level=LEVEL", "Device optimization: O0, O1, O2 (default) or O3", set!(|o, v| o.opt_level = Some(level(v)?))),
    own("--partition=HOW", "auto (default), kernel (one a part) or none (one module)", set!(|o, v| o.partition = partition(v)?)),
    own("--threads=N", "Threads to use (default: one a core)", set!(|o, v| o.threads = Some(count(v)?))),
    stock("--wrapper-jobs=N", "The same, or jobserver", set!(|o, v| o.wrapper_jobs = Some(v.into()))),
    own("--device-runtime=WHICH", "auto (default), toolchain, bundled, or a file", set!(|o, v| o.device_runtime = runtime(v))),
    own("--explain", "Say why each part is compiled and not taken from the cache", Switch(|o| o.explain = true)),
    stock("--linker-path=PATH", "The host linker (default: ld)", set!(|o, v| o.linker_path = Some(v.into()))),
    stock("--host-triple=TRIPLE", "The host (default: that of the objects)", set!(|o, v| o.host_triple = Some(text(v)?))),
    stock("--cuda-path=FOLDER", "The CUDA toolkit, with bin/ptxas", set!(|o, v| o.cuda_path = Some(v.into()))),
    stock("--device-debug", "Keep line tables in NVIDIA code", Switch(|o| o.device_debug = true)),
    stock("--ptxas-arg=ARG", "An argument for ptxas", set!(|o, v| o.ptxas_arguments.push(v.into()))),
    stock("--device-linker=[TRIPLE=]ARG", "An argument for the device linker", set!(|o, v| o.device_linker.0.push(v.into()))),
    stock("--device-compiler=[TRIPLE=]ARG", "A clang option for device code generation", set!(|o, v| o.device_compiler.0.push(v.into()))),
    stock("--offload-opt=OPTION", "An LLVM option for device code; also -mllvm OPTION", set!(|o, v| o.llvm_options.push(text(v)?))),
    stock("-mllvm=OPTION", "", set!(|o, v| o.llvm_options.push(text(v)?))),
    stock("--should-extract=ARCH", "Link this arch even if only archives hold it", set!(|o, v| o.requested_archs.push(text(v)?))),
    stock("--save-temps", "Keep each part's bitcode, PTX and object in this folder", Switch(|o| o.save_temps = true)),
    stock("--wrapper-verbose", "Print each part and each command", Switch(|o| o.verbose = true)),
    stock("--dry-run", "Print them, and compile, run and write nothing", Switch(|o| o.dry_run = true)),
    stock("--print-wrapped-module", "Print the registration code", Switch(|o| o.print_wrapped_module = true)),
    own("--time", "Print the time of each phase and of the slowest parts", Switch(|o| o.time = true)),
    own("--time-trace=FILE", "Write a trace for Perfetto", set!(|o, v| o.time_trace = Some(v.into()))),
    stock("--help", "Print this text", Switch(|o| o.topic = Some(Topic::Help))),
    stock("--version", "Print the version", Switch(|o| o.topic = Some(Topic::Version))),
    stock("--help-hidden", "", Switch(|o| o.topic = Some(Topic::Help))),
    stock("--wrapper-time-trace=FILE", "", set!(|o, v| o.time_trace = Some(v.into()))),
    stock("--wrapper-time-trace-granularity=N", "", Unsupported),
    stock("--pass-remarks=REGEX", "", Unsupported),
    stock("--pass-remarks-missed=REGEX", "", Unsupported),
    stock("--pass-remarks-analysis=REGEX", "", Unsupported),
    stock("--compress", "", Switch(|o| o.compress = true)),
    stock("-compress", "", Switch(|o| o.compress = true)),
    stock("--compression-level=N", "", set!(|o, v| o.compression_level = Some(text(v)?.parse()?))),
    stock("-compression-level=N", "", set!(|o, v| o.compression_level = Some(text(v)?.parse()?))),
    stock("--embed-bitcode", "", HandOver),
    stock("--emit-fatbin-only", "", Switch(|o| o.emit_fatbin_only = true)),
    stock("--clang-backend", "", HandOver),
    stock("--bitcode-library=FILE", "", HandOver),
    stock("--builtin-bitcode=FILE", "", HandOver),
    stock("--override-image=FILE", "", HandOver),
];

impl Flag {
    fn name(&self) -> &'static str {
        self.spelling.split_once('=').map_or(self.spelling, |(name, _)| name)
    }

    fn takes_value(&self) -> bool {
        self.spelling.contains('=')
    }
}

pub fn parse(mode: Mode, arguments: &[OsString]) -> Result<Options> {
    let mut options = Options { mode, ..Options::default() };
    let mut rest = arguments;
    while let [first, ..] = rest {
        let (name, joined) = ld_syntax::split_value(first.as_bytes());
        let flag = FLAGS.iter().find(|flag| flag.name().as_bytes() == name && !is_hosts(flag, joined, mode));
        let length = match flag {
            Some(flag) => {
                apply(flag, joined, rest.get(1), &mut options).with_context(|| first.display().to_string())?
            }
            None => ld_syntax::first_argument(rest).1,
        };
        let (words, later) = rest.split_at(length);
        if flag.is_none() {
            options.host_arguments.extend_from_slice(words);
        }
        if flag.is_none_or(|flag| flag.is_stock) {
            options.stock_arguments.extend_from_slice(words);
        }
        rest = later;
    }
    Ok(options)
}

/// Host linkers have a bare `--threads` and `--time-trace`, and an `-mllvm` that is meant for them when we pose as one.
fn is_hosts(flag: &Flag, joined: Option<&OsStr>, mode: Mode) -> bool {
    match flag.name() {
        "--threads" | "--time-trace" => joined.is_none(),
        "-mllvm" => matches!(mode, Mode::Ld { .. }),
        _ => false,
    }
}

/// Returns how many words the flag took.
fn apply(flag: &Flag, joined: Option<&OsStr>, next: Option<&OsString>, options: &mut Options) -> Result<usize> {
    let (value, length) = match (flag.takes_value(), joined, next) {
        (true, Some(value), _) => (value, 1),
        (true, None, Some(value)) => (value.as_os_str(), 2),
        (true, None, None) => bail!("a value is missing: write {}", flag.spelling),
        (false, Some(_), _) => bail!("{} takes no value", flag.spelling),
        (false, None, _) => (OsStr::new(""), 1),
    };
    match flag.action {
        Switch(switch) => switch(options),
        Action::Set(set) => set(options, value)?,
        HandOver => options.stock_only_flag = options.stock_only_flag.or(Some(flag.name())),
        Unsupported => diagnostics::unsupported(flag.name()),
    }
    Ok(length)
}

fn text(value: &OsStr) -> Result<String> {
    Ok(value.to_str().context("the value must be UTF-8")?.to_owned())
}

fn count(value: &OsStr) -> Result<std::num::NonZeroUsize> {
    const MOST: usize = 4096;
    let count = text(value)?.parse().ok().filter(|count: &std::num::NonZeroUsize| count.get() <= MOST);
    count.with_context(|| format!("expected a number from 1 to {MOST}"))
}

fn level(value: &OsStr) -> Result<u8> {
    match value.as_bytes() {
        [b'O', digit @ b'0'..=b'3'] | [digit @ b'0'..=b'3'] => Ok(digit - b'0'),
        _ => bail!("expected O0, O1, O2 or O3"),
    }
}

fn partition(value: &OsStr) -> Result<Partition> {
    match value.as_bytes() {
        b"auto" => Ok(Partition::Auto),
        b"kernel" => Ok(Partition::Kernel),
        b"none" => Ok(Partition::None),
        _ => bail!("expected auto, kernel or none"),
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

pub fn help() -> String {
    let mut help = String::from(
        "offlink: links OpenMP device code, then runs the host linker\n\n\
         Usage: clang -B\"$(offlink shim-dir)\" -fopenmp ... [-Wl,FLAG]...\n       \
         offlink link [FLAG]... HOST-LINKER-ARGUMENTS\n\n\
         Flags (all other arguments go to the host linker):\n",
    );
    for flag in FLAGS.iter().filter(|flag| !flag.help.is_empty()) {
        help += &format!("  {:32}{}\n", flag.spelling, flag.help);
    }
    help
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn parse_line(mode: Mode, line: &str) -> Result<Options> {
        parse(mode, &line.split(' ').map(OsString::from).collect::<Vec<_>>())
    }

    #[test]
    fn values_may_be_joined_or_separate_and_the_last_wins() {
        let options = parse_line(Mode::Wrapper, "--opt-level=O1 a.o --opt-level O3 -mllvm -x=1 --threads=3").unwrap();
        assert_eq!((options.opt_level, options.threads.map(usize::from)), (Some(3), Some(3)));
        assert_eq!(options.llvm_options, ["-x=1"]);
        assert_eq!(options.host_arguments, ["a.o"]);
        assert_eq!(options.stock_arguments, ["--opt-level=O1", "a.o", "--opt-level", "O3", "-mllvm", "-x=1"]);
    }

    #[test]
    fn the_host_linker_keeps_its_own_flags_and_values() {
        let line = "-o --time --threads --time-trace -mllvm --help";
        let options = parse_line(Mode::Ld { real: "ld" }, line).unwrap();
        assert_eq!(options.host_arguments, line.split(' ').collect::<Vec<_>>());
        assert!(!options.time && options.topic.is_none());
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn foreign_arguments_pass_unchanged(words in prop::collection::vec("(-{0,2}[lLoz=,x ]{0,4})", 0..12)) {
            let words: Vec<OsString> = words.into_iter().map(OsString::from).collect();
            let line = [&["--time".into()], &words[..]].concat();
            prop_assert_eq!(parse(Mode::Wrapper, &line).unwrap().host_arguments, words);
        }
    }
}
