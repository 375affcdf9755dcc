//! `offlink cache`, and the variables that control the store.

use crate::common::files_under;
use crate::common::{Target, repository, stdout_of};
use crate::program::{PARTS, Program};
use serde_json::json;
use std::fs::File;
use std::time::{Duration, SystemTime};

#[test]
fn stats_prune_and_clear_keep_to_the_store() {
    let program = Program::new(Target::CPU_22);
    let users_files = ["shims/a", "runtime/b", "0/c.part", "link-cache/notes", "link-cache/0/d.part"];
    users_files.iter().for_each(|name| program.write(&format!("cache/{name}"), "mine"));
    program.link_with(&[]).reuses(0);
    let stats = program.json(&["stats"]);
    let expected = json!([PARTS, 0, PARTS, 5_000_000_000u64]);
    assert_eq!(json!(["parts", "hits", "misses", "limit_bytes"].map(|field| &stats[field])), expected);
    let text = stdout_of(&mut program.cache_command(&["stats"]));
    assert!(text.contains(" of 5.0 GB\n") && text.contains("Misses      3\n"), "{text}");

    // Leaves only the parts, one of them old.
    let is_part = |path: &std::path::PathBuf| path.extension().is_some_and(|extension| extension == "part");
    let (mut parts, mut old): (Vec<_>, Vec<_>) =
        program.entries().into_iter().filter(|path| !path.ends_with("d.part")).partition(is_part);
    old.extend(parts.pop());
    let last_week = SystemTime::now() - Duration::from_secs(7 * 24 * 3600);
    old.iter().for_each(|path| File::open(path).unwrap().set_modified(last_week).unwrap());
    assert_eq!(program.json(&["prune", "--older-than=8"])["removed_entries"], 0);
    assert_eq!(program.json(&["prune", "--older-than=6"])["removed_entries"], old.len());
    program.link_with(&[]).reuses(PARTS - 1);
    assert_eq!(program.json(&["stats"])["hits"], PARTS - 1);

    let size = program.json(&["stats"])["size_bytes"].as_u64().unwrap();
    let pruned = program.json(&["prune", &format!("--max-size={}", size - 1)]);
    assert_eq!(pruned["removed_entries"], 1);
    assert_eq!(pruned["size_bytes"], size - pruned["removed_bytes"].as_u64().unwrap());

    assert_eq!(program.json(&["clear"])["size_bytes"], 0);
    let stats = program.json(&["stats"]);
    assert_eq!(["entries", "size_bytes", "hits", "misses"].map(|field| &stats[field]), [0; 4]);
    users_files.iter().for_each(|name| assert_eq!(program.read(&format!("cache/{name}")), b"mine"));
    program.link_with(&[]).reuses(0);
}

#[test]
fn only_a_link_that_uses_the_cache_creates_it() {
    let program = Program::new(Target::CPU_22);
    program.link_to("app").arg("-Wl,--dry-run").assert().success();
    for action in ["stats", "prune", "clear"] {
        assert_eq!(program.json(&[action])["size_bytes"], 0);
    }
    for (name, value) in [("OFFLINK_CACHE", "maybe"), ("OFFLINK_CACHE_SIZE", "big"), ("OFFLINK_REMOTE_CACHE", "host")] {
        program.assert_fails(program.link_to("app").env(name, value), &[&format!("{name}: expected")]);
        program.assert_refused(program.cache_command(&["stats"]).env(name, value), &[name]);
    }
    assert!(!program.store().exists());

    program.link_with(&[("OFFLINK_CACHE_DIR", ""), ("XDG_CACHE_HOME", program.join("home").to_str().unwrap())]);
    assert!(program.join("home/offlink/link-cache/ledger").exists());
}

#[test]
fn compiled_runtimes_are_counted_and_evicted_even_with_the_cache_off() {
    let program = Program::new(Target::GFX90A_22);
    let runtimes = || files_under(&program.join("cache/runtime"));
    let link = |heap: &str, limit: &str| {
        let variables = [("OFFLINK_CACHE", "off"), ("OFFLINK_DEVICE_HEAP", heap), ("OFFLINK_CACHE_SIZE", limit)];
        program.link_to("other").envs(variables).assert().success();
    };
    let [old] = &runtimes()[..] else { panic!("{:?}", runtimes()) };
    let size = program.json(&["stats"])["size_bytes"].as_u64().unwrap();
    assert!(size >= old.metadata().unwrap().len() && !program.store().exists());

    link("1MiB", &(size * 3 / 2).to_string());
    assert!(runtimes().len() == 1 && !old.exists(), "{:?}", runtimes());
    assert_eq!(program.json(&["clear"])["removed_entries"], 1);

    program.link_with(&[]).is_quiet();
    assert_eq!(runtimes().len(), 1);
    File::open(&runtimes()[0]).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    program.link_with(&[]).reuses(PARTS);
    assert_eq!(program.json(&["prune", "--older-than=1"])["removed_entries"], 0, "a use keeps it young");
    assert_eq!(program.json(&["clear"])["size_bytes"], 0);
    assert!(runtimes().is_empty());
}

/// The archive is what two links of a program with two parts left, in the first release.
#[test]
fn a_cache_of_the_first_release_opens_counts_and_prunes() {
    let program = Program::new(Target::CPU_22);
    program.write(&format!("cache/runtime/{}", "ab".repeat(32)), "named as that release named its runtimes");
    let archive = repository("tests/cache-store/first-release.tar.gz");
    program.run_tool("tar", &["-C", "cache", "--touch", "--no-same-owner", "-xf", archive.to_str().unwrap()]);
    let old = program.entries();
    let counts = || json!(["parts", "hits", "misses"].map(|field| program.json(&["stats"])[field].clone()));
    assert_eq!(counts(), json!([2, 2, 2]));
    assert_eq!(program.json(&["stats"])["entries"], old.len() + 1);

    program.link_with(&[]).reuses(0).is_quiet();
    assert_eq!(counts(), json!([2 + PARTS, 2, 2 + PARTS]));
    old.iter().for_each(|path| File::open(path).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap());
    assert_eq!(program.json(&["prune", "--older-than=30"])["removed_entries"], old.len());
    program.link_with(&[]).reuses(PARTS);
    program.json(&["clear"]);
    assert!(program.entries().is_empty() && files_under(&program.join("cache/runtime")).is_empty());
}
