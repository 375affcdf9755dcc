//! Parses offlink's flags out of a linker's command line, and writes the text of `--help`.

mod table;

use super::controls::Controls;
use super::options::{Choice, Control, Mode, Options, Topic};
use super::triple::{split_triple, usual_triple};
use super::{ld_syntax, response};
use crate::report::diagnostics;
use anyhow::{Context, Result, bail, ensure};
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use table::{Action, CONTROLS, FLAGS, Flag, Tool};

const ENVIRONMENT_FLAGS: &str = "OFFLINK_FLAGS";

pub fn parse(mode: Mode, arguments: &[OsString]) -> Result<Options> {
    parse_with(mode, arguments, &std::env::var_os(ENVIRONMENT_FLAGS).unwrap_or_default())
}

fn parse_with(mode: Mode, arguments: &[OsString], from_environment: &OsStr) -> Result<Options> {
    let mut options = Options { mode, ..Options::default() };
    let mut rest = arguments;
    while !rest.is_empty() {
        // Host linkers have their own `--threads` and `--time-trace`, without a value. And when offlink is called as a
        // linker, `-mllvm` is meant for that linker.
        let is_for_host = match ld_syntax::split_value(rest[0].as_bytes()) {
            (b"--threads" | b"--time-trace", joined) => joined.is_none(),
            (b"-mllvm", _) => matches!(mode, Mode::Ld { .. } | Mode::Lld),
            _ => false,
        };
        // The clang driver writes its own flags before `--linker-path`, and the user's `-Wl` flags after it.
        let is_drivers = mode == Mode::Wrapper && options.linker_path.is_none();
        let length = if is_for_host { None } else { take(rest, is_drivers, &mut options)? }.unwrap_or_else(|| {
            let words = &rest[..ld_syntax::first_argument(rest).1];
            options.host_arguments.extend_from_slice(words);
            options.stock_arguments.extend_from_slice(words);
            words.len()
        });
        rest = &rest[length..];
    }
    take_all(from_environment, &mut options).context(ENVIRONMENT_FLAGS)?;
    Ok(options)
}

/// Applies the flags in `text`, all of which must be offlink's.
fn take_all(text: &OsStr, options: &mut Options) -> Result<()> {
    let mut rest = &response::split(text.as_bytes())?[..];
    while let [first, ..] = rest {
        let length = take(rest, false, options)?;
        rest = &rest[length.with_context(|| format!("{} is not a flag of offlink", first.display()))?..];
    }
    Ok(())
}

/// If `words` start with a flag of ours, applies it and returns how many of them it took.
fn take(words: &[OsString], is_drivers: bool, options: &mut Options) -> Result<Option<usize>> {
    let applied = apply_first(words, is_drivers, options).with_context(|| words[0].display().to_string())?;
    let Some((length, is_stock)) = applied else { return Ok(None) };
    options.own_arguments.push(words[..length].join("=".as_ref()));
    if is_stock {
        options.stock_arguments.extend_from_slice(&words[..length]);
    }
    Ok(Some(length))
}

/// Returns how many words the flag takes, and whether the stock wrapper may be given them.
fn apply_first(words: &[OsString], is_drivers: bool, options: &mut Options) -> Result<Option<(usize, bool)>> {
    if let Some((flag, value, length)) = find(CONTROLS, &words[0], words.get(1))? {
        // The stock wrapper has no levels beyond LLVM's four.
        let is_own_level = flag.name() == "--opt-level" && !matches!(value.as_bytes(), [.., b'0'..=b'3']);
        let is_stock = flag.is_stock && !is_own_level;
        let is_for_llvm = matches!(flag.name(), "-mllvm" | "--offload-opt" | "-offload-opt");
        if is_for_llvm && matches!(value.as_bytes(), b"-help" | b"--help") {
            options.topic = Some(Topic::LlvmOptions);
        }
        options.choices.push(Choice { is_drivers, is_stock, ..choice(flag, value)? });
        return Ok(Some((length, is_stock)));
    }
    let Some((flag, value, length)) = find(FLAGS, &words[0], words.get(1))? else { return Ok(None) };
    let earlier = options.choices.len();
    apply(flag, value, options)?;
    // A stock flag may carry a control of ours, as in `--device-linker=--opt-level=O4`.
    Ok(Some((length, flag.is_stock && options.choices[earlier..].iter().all(|choice| choice.is_stock))))
}

/// The flag that `word` names, its value, and how many words the two take.
fn find<'w, A>(
    table: &'static [Flag<A>],
    word: &'w OsStr,
    next: Option<&'w OsString>,
) -> Result<Option<(&'static Flag<A>, &'w OsStr, usize)>> {
    let (name, joined) = ld_syntax::split_value(word.as_bytes());
    let Some(flag) =
        table.iter().find(|flag| flag.spelling.as_bytes().starts_with(name) && flag.name().len() == name.len())
    else {
        return Ok(None);
    };
    let (value, length) = match (flag.spelling.as_bytes().get(name.len()), joined, next) {
        (Some(_), Some(value), _) => (value, 1),
        (Some(b'='), None, Some(value)) => (value.as_os_str(), 2),
        (Some(b'='), None, None) => bail!("a value is missing: write {}", flag.spelling),
        // The stock wrapper leaves this spelling to the host linker. lld has `--save-temps=STAGE`, for example.
        (None, Some(_), _) if flag.is_stock => return Ok(None),
        (None, Some(_), _) => bail!("{} takes no value", flag.spelling),
        (_, None, _) => (OsStr::new(""), 1),
    };
    Ok(Some((flag, value, length)))
}

fn apply(flag: &Flag<Action>, value: &OsStr, options: &mut Options) -> Result<()> {
    match flag.action {
        Action::Switch(switch) => switch(options),
        Action::Set(set) => set(options, value)?,
        Action::Forward(tool) => {
            let (triple, word) = split_triple(value.as_bytes()).map_or((None, value), |(own, word)| (Some(own), word));
            let arguments = match tool {
                Tool::Compiler => &mut options.device_compiler,
                Tool::Linker => &mut options.device_linker,
            };
            // ptxas and LLVM have options of the same names as our controls, such as `--opt-level`.
            let is_passed_on = passes_next_word_on(word) || arguments.last().is_some_and(passes_next_word_on);
            match (if is_passed_on { None } else { control_in(word, triple)? }, tool) {
                (Some(choice), Tool::Compiler) => {
                    options.choices.push(Choice { is_drivers: true, is_stock: true, ..choice })
                }
                (Some(choice), Tool::Linker) => options.choices.push(choice),
                (None, _) => arguments.0.push(value.into()),
            }
        }
        Action::ForTarget => {
            let (target, word) = ld_syntax::split_value(value.as_bytes());
            ensure!(
                target.first().is_some_and(u8::is_ascii_alphabetic),
                "the target is missing: write {}",
                flag.spelling
            );
            let word = word.with_context(|| format!("the control is missing: write {}", flag.spelling))?;
            let unknown = || format!("{} is not among the controls that `offlink link --help` lists", word.display());
            options.choices.push(control_in(word, Some(target))?.with_context(unknown)?);
        }
        Action::Implies(control) => {
            let choice = control_in(control.as_ref(), None)?;
            options.choices.extend(choice.map(|choice| Choice { is_drivers: true, is_stock: true, ..choice }));
        }
        Action::Unsupported => diagnostics::unsupported(flag.name()),
    }
    Ok(())
}

fn passes_next_word_on(word: &OsStr) -> bool {
    matches!(word.as_bytes(), b"-mllvm" | b"--mllvm" | b"-Xcuda-ptxas" | b"-Xptxas" | b"--Xptxas")
}

/// Parses a control that is the value of another flag. None if `word` is no control.
fn control_in(word: &OsStr, target: Option<&[u8]>) -> Result<Option<Choice>> {
    let Some((flag, value, _)) = find(CONTROLS, word, None)? else { return Ok(None) };
    Ok(Some(Choice { target: target.map(|name| usual_triple(&String::from_utf8_lossy(name))), ..choice(flag, value)? }))
}

/// Tries the value at once, so that a bad one is refused even if the link has no target that it applies to.
fn choice(flag: &Flag<Control>, value: &OsStr) -> Result<Choice> {
    (flag.action)(&mut Controls::default(), value)?;
    let (name, control) = (flag.name(), flag.action);
    Ok(Choice { name, control, value: value.into(), target: None, is_drivers: false, is_stock: false })
}

/// The spelling and help text of the documented flags, controls and environment variables.
pub fn documented() -> [Vec<(&'static str, &'static str)>; 3] {
    fn rows<A>(table: &[Flag<A>]) -> Vec<(&'static str, &'static str)> {
        table.iter().filter(|flag| !flag.help.is_empty()).map(|flag| (flag.spelling, flag.help)).collect()
    }
    [rows(FLAGS), rows(CONTROLS), table::VARIABLES.into()]
}

pub fn help() -> String {
    let [flags, controls, variables] = documented()
        .map(|rows| String::from_iter(rows.iter().map(|(spelling, help)| format!("  {spelling:36}{help}\n"))));
    format!(
        "offlink: links OpenMP, CUDA and HIP device code, then runs the host linker\n\n\
         Usage: offlink run -- clang ... [-Wl,FLAG]...\n       \
         offlink link [FLAG]... HOST-LINKER-ARGUMENTS\n\n\
         Flags (also read from {ENVIRONMENT_FLAGS}; all other arguments go to the host linker):\n{flags}\n\
         Controls (flags that may differ between targets):\n{controls}\n\
         Environment variables:\n{variables}"
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cli::controls::{Code, Level, Pipeline};
    use proptest::prelude::*;

    fn parse_line(mode: Mode, line: &str) -> Result<Options> {
        parse_with(mode, &line.split(' ').map(OsString::from).collect::<Vec<_>>(), "".as_ref())
    }

    fn controls_for(options: &Options, target: &str) -> Controls {
        let mut controls = Controls::default();
        options.choices_for(&[target]).into_iter().for_each(|choice| choice.apply(&mut controls));
        controls
    }

    #[test]
    fn a_control_for_one_target_beats_one_for_all_which_beats_the_drivers() {
        let line = "--device-compiler=nvptx64-nvidia-cuda=-Rpass=a --target-option=gfx90a=--opt-level=Oz \
            --device-linker=--opt-level=O4 --linker-path=ld -Rpass=b";
        let options = parse_line(Mode::Wrapper, line).unwrap();
        let [amd, nvidia] = ["gfx90a", "nvptx64-nvidia-cuda"].map(|target| controls_for(&options, target).code);
        assert_eq!((amd.level, nvidia.level), (Level::Oz, Level::O4));
        assert_eq!(nvidia.remarks.printed[0].as_deref(), Some("b"));
        assert_eq!(options.stock_arguments, ["--device-compiler=nvptx64-nvidia-cuda=-Rpass=a", "--linker-path=ld"]);
    }

    #[test]
    fn the_environment_has_the_last_word() {
        let line = ["--opt-level=O1", "--split-cold-code"].map(OsString::from);
        let flags = "--opt-level Os\n'--device-passes=a, b' --no-split-cold-code";
        let options = parse_with(Mode::Direct, &line, flags.as_ref()).unwrap();
        let code = controls_for(&options, "sm_80").code;
        assert_eq!((code.level, code.splits_cold_code), (Level::Os, false));
        assert_eq!(code.pipeline, Some(Pipeline::Custom("a, b".into())));
    }

    #[test]
    fn values_may_be_joined_or_separate_and_the_last_wins() {
        let options = parse_line(Mode::Wrapper, "--opt-level=O1 a.o --opt-level O3 -mllvm -x=1 --threads=3").unwrap();
        let controls = controls_for(&options, "sm_80");
        assert_eq!((controls.code.level, options.threads.map(usize::from)), (Level::O3, Some(3)));
        assert_eq!(controls.llvm_options, ["-x=1"]);
        assert_eq!(options.host_arguments, ["a.o"]);
        assert_eq!(options.stock_arguments, ["--opt-level=O1", "a.o", "--opt-level", "O3", "-mllvm", "-x=1"]);
    }

    #[test]
    fn a_word_for_ptxas_or_llvm_is_no_control() {
        let line = "--device-compiler=nvptx64=-Xcuda-ptxas --device-compiler=nvptx64=--opt-level \
            --device-compiler=nvptx64=-Xcuda-ptxas --device-compiler=nvptx64=1 \
            --device-linker=-mllvm --device-linker=--inline-threshold=-1 --device-linker=--opt-level=Oz";
        let options = parse_line(Mode::Wrapper, line).unwrap();
        assert_eq!(options.device_compiler.for_all_triples(), ["-Xcuda-ptxas", "--opt-level", "-Xcuda-ptxas", "1"]);
        assert_eq!(options.device_linker.for_all_triples(), ["-mllvm", "--inline-threshold=-1"]);
        assert_eq!(controls_for(&options, "nvptx64").code, Code { level: Level::Oz, ..Code::default() });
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
            prop_assert_eq!(parse_with(Mode::Wrapper, &line, "".as_ref()).unwrap().host_arguments, words);
        }

        #[test]
        fn a_control_is_taken_or_refused_by_name(row in 0..CONTROLS.len(), value in "(=[Oa-z0-9,(*=-]{0,5})?") {
            let word = format!("{}{value}", CONTROLS[row].name());
            for prefix in ["", "--target-option=sm_80="] {
                match parse_line(Mode::Direct, &format!("{prefix}{word}")) {
                    Ok(options) if options.host_arguments.is_empty() => {
                        prop_assert_eq!(options.choices_for(&["sm_80"]).len(), 1)
                    }
                    Ok(_) => prop_assert!(CONTROLS[row].is_stock && !CONTROLS[row].spelling.contains('=')),
                    Err(error) => prop_assert!(error.to_string().contains(&word)),
                }
            }
        }
    }
}
