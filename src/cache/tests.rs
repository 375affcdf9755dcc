//! Tests of the store within one process. Those that need several processes or a server are in `tests/cache-store`.

use super::*;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use tempfile::{TempDir, tempdir};

const BLOCK: u64 = 4096;

fn open(folder: &TempDir, blocks: u64) -> Cache {
    Cache::new(Some(folder.path()), CacheSettings { is_on: true, limit: blocks * BLOCK, server: None })
}

fn store(cache: &Cache) -> &Store {
    cache.store.as_ref().unwrap()
}

fn key(number: u32) -> Key {
    Key::of(&number)
}

fn path(cache: &Cache, number: u32) -> PathBuf {
    store(cache).path(&EntryKind::Part.name(key(number)))
}

/// Puts parts of one block each.
fn link(folder: &TempDir, blocks: u64, numbers: impl IntoIterator<Item = u32>) {
    let cache = open(folder, blocks);
    numbers.into_iter().for_each(|number| cache.put(EntryKind::Part, key(number), &number));
    cache.finish();
}

fn present(folder: &TempDir) -> Vec<u32> {
    let cache = open(folder, 1);
    (0..100).filter(|&number| path(&cache, number).exists()).collect()
}

fn totals(folder: &TempDir) -> ledger::Totals {
    store(&open(folder, 1)).ledger().unwrap().update(|_| {}).unwrap()
}

#[test]
fn kinds_are_kept_apart_and_only_parts_are_counted_once_each() {
    let folder = tempdir().unwrap();
    let cache = open(&folder, 100);
    assert_eq!([1, 2, 2].map(|number| cache.get::<u32>(EntryKind::Part, key(number))), [None; 3]);
    cache.put(EntryKind::Part, key(1), &10u32);
    (11..=12u32).for_each(|value| cache.put(EntryKind::History, key(1), &value));
    let found = [EntryKind::Part, EntryKind::Part, EntryKind::History, EntryKind::Summary]
        .map(|kind| cache.get::<u32>(kind, key(1)));
    assert_eq!(found, [Some(10), Some(10), Some(12), None]);
    cache.finish();
    open(&folder, 100).put(EntryKind::History, key(1), &13u32);
    let totals = totals(&folder);
    assert_eq!((totals.counts.hits, totals.counts.misses, totals.size()), (1, 1, Some(2 * BLOCK)));
}

#[test]
fn the_least_recently_used_go_first_and_leave_room() {
    let folder = tempdir().unwrap();
    link(&folder, 10, 0..10);
    assert_eq!(open(&folder, 10).get(EntryKind::Part, key(0)), Some(0u32));
    link(&folder, 10, [10]);
    assert_eq!(present(&folder), [0, 3, 4, 5, 6, 7, 8, 9, 10]);
    assert_eq!(totals(&folder).size(), Some(9 * BLOCK));
}

#[test]
fn only_a_full_cache_or_a_damaged_ledger_makes_a_link_scan() {
    let folder = tempdir().unwrap();
    link(&folder, 10, [0]);
    // A scan would find this file, which no link has counted, and evict it.
    let uncounted = path(&open(&folder, 10), 0);
    File::options().write(true).open(&uncounted).unwrap().set_len(100 * BLOCK).unwrap();
    link(&folder, 10, 1..10);
    assert!(uncounted.exists());

    fs::write(store(&open(&folder, 10)).folder.join("ledger"), [0xff; 200]).unwrap();
    link(&folder, 10, []);
    assert_eq!(present(&folder), Vec::from_iter(1..10));
    assert_eq!(totals(&folder).size(), Some(9 * BLOCK));
}

#[test]
fn a_link_that_never_finishes_has_counted_what_it_wrote() {
    let folder = tempdir().unwrap();
    link(&folder, 10, []);
    let cache = open(&folder, 10);
    std::thread::scope(|scope| {
        for number in 0..20 {
            let cache = &cache;
            scope.spawn(move || cache.put(EntryKind::Part, key(number), &number));
        }
    });
    assert_eq!(totals(&folder).size(), Some(20 * BLOCK));
}

#[test]
fn an_entry_above_the_limit_evicts_nothing() {
    let folder = tempdir().unwrap();
    link(&folder, 2, [0]);
    let cache = open(&folder, 2);
    cache.put(EntryKind::Part, key(1), &vec![0u8; 3 * BLOCK as usize]);
    cache.finish();
    assert_eq!(present(&folder), [0]);
}

#[test]
fn what_is_no_plain_file_is_a_miss_and_is_replaced() {
    let folder = tempdir().unwrap();
    link(&folder, 10, 0..2);
    let cache = open(&folder, 10);
    let elsewhere = folder.path().join("elsewhere");
    fs::rename(path(&cache, 0), &elsewhere).unwrap();
    symlink(&elsewhere, path(&cache, 0)).unwrap();
    fs::remove_file(path(&cache, 1)).unwrap();
    assert!(std::process::Command::new("mkfifo").arg(path(&cache, 1)).status().unwrap().success());
    for number in 0..2 {
        assert_eq!(cache.get::<u32>(EntryKind::Part, key(number)), None);
        cache.put(EntryKind::Part, key(number), &number);
        assert_eq!(cache.get(EntryKind::Part, key(number)), Some(number));
    }
}

#[test]
fn a_store_is_made_private_and_survives_its_removal() {
    let folder = tempdir().unwrap();
    let own = store(&open(&folder, 10)).folder.clone();
    fs::set_permissions(&own, fs::Permissions::from_mode(0o777)).unwrap();
    let cache = open(&folder, 10);
    let mode = |path: &Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    assert_eq!(mode(&own), 0o700);
    fs::remove_dir_all(&own).unwrap();
    cache.put(EntryKind::Part, key(0), &0u32);
    assert_eq!([mode(&own), mode(&path(&cache, 0))], [0o700, 0o600]);
}
