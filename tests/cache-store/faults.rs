//! Nothing that happens to the local store fails a link or changes its output.

use crate::common::files_under;
use crate::common::{Target, repository};
use crate::program::{PARTS, Program};
use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, SystemTime};

/// Builds `faults.c`, and returns its path for `LD_PRELOAD`.
fn fault_library(program: &Program) -> &'static str {
    let mut compiler = program.tool("cc");
    compiler.args(["-Wall", "-Werror", "-shared", "-fPIC", "-o", "faults.so"]);
    compiler.arg(repository("tests/cache-store/faults.c")).assert().success();
    "./faults.so"
}

#[test]
fn damaged_entries_are_compiled_again_and_replaced() {
    let program = Program::new(Target::CPU_22);
    program.link_with(&[]).reuses(0).is_quiet();
    let damages: [fn(&mut [Vec<u8>]); 4] = [
        |files| files.iter_mut().for_each(|bytes| *bytes.last_mut().unwrap() ^= 1),
        |files| files.iter_mut().for_each(|bytes| bytes.truncate(bytes.len() / 2)),
        // Another version of the format.
        |files| files.iter_mut().for_each(|bytes| bytes[8] += 1),
        |files| files.rotate_left(1),
    ];
    for damage in damages {
        let paths = files_under(&program.store());
        let mut files: Vec<_> = paths.iter().map(|path| fs::read(path).unwrap()).collect();
        damage(&mut files);
        paths.iter().zip(files).for_each(|(path, bytes)| fs::write(path, bytes).unwrap());
        program.link_with(&[]).reuses(0).is_quiet();
    }
    program.link_with(&[]).reuses(PARTS).is_quiet();
    program.target.run(program.path(), "app").assert().success();
}

#[test]
fn a_full_disk_costs_one_warning_and_leaves_no_file() {
    let program = Program::new(Target::CPU_22);
    let full = [("LD_PRELOAD", fault_library(&program)), ("FAULT", "full")];
    program.link_with(&full).reuses(0).warns_once("No space left on device");
    assert!(program.entries().is_empty());
    program.link_with(&[]).reuses(0).is_quiet();
    program.link_with(&full).reuses(PARTS);
}

#[test]
fn a_kill_in_mid_write_leaves_no_entry_and_its_file_is_pruned() {
    let program = Program::new(Target::CPU_22);
    program.link_to("app").env("LD_PRELOAD", fault_library(&program)).env("FAULT", "kill").assert().failure();
    let unfinished = program.entries();
    assert!(!unfinished.is_empty());
    assert_eq!(program.json(&["stats"])["entries"], 0);
    program.link_with(&[]).reuses(0).is_quiet();

    // Until it is old, a file may be that of a link that still runs.
    assert_eq!(program.json(&["prune"])["removed_entries"], 0);
    let yesterday = SystemTime::now() - Duration::from_secs(24 * 3600);
    unfinished.iter().for_each(|path| File::open(path).unwrap().set_modified(yesterday).unwrap());
    assert_eq!(program.json(&["prune"])["removed_entries"], unfinished.len());
    program.link_with(&[]).reuses(PARTS).is_quiet();
}

#[test]
fn a_read_only_folder_is_still_read() {
    let program = Program::new(Target::CPU_22);
    let link_read_only = || {
        let link = program.link_to("app");
        let mut unprivileged = program.with_own_cache(program.tool("setpriv"));
        if fs::metadata(program.path()).unwrap().uid() == 0 {
            unprivileged.args(["--bounding-set=-dac_override", "--inh-caps=-dac_override"]);
        }
        program.run_tool("chmod", &["-R", "a-w", "cache"]);
        let output = unprivileged.arg(link.get_program()).args(link.get_args()).output().unwrap();
        program.run_tool("chmod", &["-R", "u+w", "cache"]);
        assert!(output.status.success(), "{output:?}");
        program.report("app", String::from_utf8(output.stderr).unwrap())
    };
    fs::create_dir(program.join("cache")).unwrap();
    link_read_only().warns_once("Permission denied");
    program.link_with(&[]).reuses(0).is_quiet();
    link_read_only().reuses(PARTS);

    program.json(&["clear"]);
    link_read_only().reuses(0).warns_once("Permission denied");
    program.link_with(&[("OFFLINK_CACHE_DIR", "main.c")]).warns_once("Not a directory");
}

#[test]
fn the_store_is_private_to_its_user() {
    let program = Program::new(Target::CPU_22);
    program.link_with(&[]);
    assert_eq!(program.run_tool("find", &["cache", "-perm", "/077", "!", "-name", "CACHEDIR.TAG"]), "");
    let stranger = [("LD_PRELOAD", fault_library(&program)), ("FAULT", "other-user")];
    program.link_with(&stranger).warns_once("belongs to another user");
    assert_eq!(program.json(&["stats"])["hits"], 0);
    program.assert_refused(program.cache_command(&["clear"]).envs(stranger), &["belongs to another user"]);
}

#[test]
fn a_file_system_without_locks_still_caches() {
    let program = Program::new(Target::CPU_22);
    let no_locks = [("LD_PRELOAD", fault_library(&program)), ("FAULT", "no-locks")];
    program.link_with(&no_locks).reuses(0).is_quiet();
    program.link_with(&no_locks).reuses(PARTS).is_quiet();
}

#[test]
fn many_links_evict_under_each_other_and_under_prunes() {
    let program = &Program::new(Target::CPU_22);
    let is_done = AtomicBool::new(false);
    thread::scope(|scope| {
        scope.spawn(|| {
            let actions = [&["clear"][..], &["prune", "--max-size=8K"], &["stats"]];
            for action in actions.iter().cycle().take_while(|_| !is_done.load(Ordering::Relaxed)) {
                program.json(action);
                thread::sleep(Duration::from_millis(30));
            }
        });
        let links = ["5G", "5G", "20K", "12K"].into_iter().enumerate().map(|(index, size)| {
            scope.spawn(move || {
                let output = format!("app{index}");
                for _ in 0..3 {
                    let link = program.link_to(&output).env("OFFLINK_CACHE_SIZE", size).assert().success();
                    program.report(&output, crate::common::project::stderr_of(link)).is_quiet();
                }
            })
        });
        let results: Vec<_> = links.collect::<Vec<_>>().into_iter().map(|link| link.join()).collect();
        is_done.store(true, Ordering::Relaxed);
        assert!(results.iter().all(Result::is_ok));
    });
    program.link_with(&[("OFFLINK_CACHE_SIZE", "12K")]).is_quiet();
    assert!(program.json(&["stats"])["size_bytes"].as_u64().unwrap() <= 12_000);
}
