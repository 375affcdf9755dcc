//! Small self-checking programs, each linked in every partition mode for every target.
//! docs/internals/testing.md says how to add one.

#[path = "../common/mod.rs"]
mod common;

mod amdgcn;
mod checks;
mod linked;
mod program;
mod symbols;

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::{env, fs, panic};

use common::{Device, Target, is_wide, repository, scratch, tool};
use libtest_mimic::{Arguments, Failed, Trial};
use program::Program;

const USUAL_SEEDS: RangeInclusive<u32> = 1..=2;

fn main() {
    let mut trials = Vec::new();
    for (shift, target) in targets().into_iter().enumerate() {
        for (index, folder) in program_folders().into_iter().enumerate() {
            let name = format!("{}::{target}", folder.file_name().unwrap().display());
            trials.push(trial(name, target, index + shift, move |_| folder));
        }
        for seed in seeds() {
            let name = format!("random_{seed}::{target}");
            trials.push(trial(name, target, seed as usize + shift, move |work| generate(seed, work)));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}

fn targets() -> Vec<Target> {
    let bundled = [Target::SM_80_22, Target::SM_80_BUNDLED, Target::GFX90A_22, Target::GFX1100_22];
    let from_conda =
        [20, 21].map(|llvm| [Device::Nvidia, Device::Amd, Device::Cpu].map(|device| Target::new(llvm, device)));
    let wide = [from_conda.as_flattened(), &[Target::GFX90A_BUNDLED, Target::GFX942_22]].concat();
    [&Target::ALL[..], &bundled, if is_wide() { &wide } else { &[] }].concat()
}

fn program_folders() -> Vec<PathBuf> {
    let entries = fs::read_dir(repository("tests/corpus/programs")).unwrap();
    let mut folders: Vec<_> = entries.map(|entry| entry.unwrap().path()).filter(|path| path.is_dir()).collect();
    folders.sort();
    folders
}

/// `CORPUS_SEEDS=FIRST-LAST`, or one number, replaces the usual few.
fn seeds() -> RangeInclusive<u32> {
    let Ok(range) = env::var("CORPUS_SEEDS") else { return USUAL_SEEDS };
    let (first, last) = range.split_once('-').unwrap_or((&range, &range));
    let [first, last] = [first, last].map(|seed| seed.parse().expect("CORPUS_SEEDS must look like 7 or 1-50"));
    first..=last
}

fn generate(seed: u32, work: &Path) -> PathBuf {
    let folder = work.join("sources");
    tool(repository("scripts/random-program"), work).arg(&folder).arg(format!("--seed={seed}")).assert().success();
    folder
}

/// In an ordinary run, each program gets only one target of each of these pairs.
/// `turn` is the program's index plus the target's.
fn is_left_to_wide_run(target: Target, turn: usize) -> bool {
    let pairs = [
        [Target::CPU_19, Target::CPU_22],
        [Target::SM_80, Target::SM_80_BUNDLED],
        [Target::GFX90A_22, Target::GFX1100_22],
    ];
    // The indices of a pair differ by an odd number, so just one of its turns is odd.
    pairs.as_flattened().contains(&target) && turn % 2 == 1
}

/// `sources` is given the trial's own folder, and returns that of the program.
fn trial(name: String, target: Target, turn: usize, sources: impl FnOnce(&Path) -> PathBuf + Send + 'static) -> Trial {
    Trial::test(name, move || {
        let work = scratch();
        let check = || checks::check_every_way(&Program::read(&sources(work.path())), target, turn, work.path());
        panic::catch_unwind(panic::AssertUnwindSafe(check)).map_err(|panic| {
            let message = panic.downcast_ref::<String>().map_or("see the panic above", String::as_str);
            Failed::from(format!("{message}\nThe files are kept in {}", work.keep().display()))
        })
    })
    .with_ignored_flag(is_left_to_wide_run(target, turn))
}
