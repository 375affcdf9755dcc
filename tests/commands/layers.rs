//! The shape of `src/`: imports point one way, and a type's name means one thing.

use crate::common::files_under;
use crate::common::repository;
use regex::Regex;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;

/// Such as `["device", "plan", "atoms"]`.
type ModulePath = Vec<String>;

/// Each module's code, without its unit tests.
fn sources() -> BTreeMap<ModulePath, String> {
    let mut sources = BTreeMap::new();
    for file in files_under(&repository("src")) {
        let path = file.strip_prefix(repository("src")).unwrap().with_extension("");
        let module: Vec<_> =
            path.iter().map(|name| name.to_str().unwrap().into()).filter(|name| name != "mod").collect();
        if !module.iter().any(|name: &String| ["lib", "main", "fuzz", "tests"].contains(&name.as_str())) {
            let text = fs::read_to_string(&file).unwrap();
            sources.insert(module, text.split("#[cfg(test)]\nmod tests {").next().unwrap().to_owned());
        }
    }
    sources
}

/// `a::{b, c::d}` gives `a::b` and `a::c::d`.
fn flatten(tree: &str) -> Vec<String> {
    let Some(close) = tree.find('}') else { return vec![tree.into()] };
    let open = tree[..close].rfind('{').unwrap();
    let start = tree[..open].rfind(['{', ',']).map_or(0, |before| before + 1);
    let items: Vec<_> = tree[open + 1..close].split(',').map(|item| format!("{}{item}", &tree[start..open])).collect();
    let flatter = format!("{}{}{}", &tree[..start], items.join(","), &tree[close + 1..]);
    if flatter.contains('{') { flatten(&flatter) } else { flatter.split(',').map(Into::into).collect() }
}

/// The modules that each module imports from, its own children included.
fn imports() -> BTreeMap<ModulePath, BTreeSet<ModulePath>> {
    let sources = sources();
    let paths = Regex::new(r"\buse ((?:crate|super)::[^;]*);|\b((?:crate|super)(?:::\w+)+)|\bmod (\w+);").unwrap();
    let imports_of = |(module, text): (&ModulePath, &String)| {
        let trees = paths.captures_iter(text).map(|found| found.extract::<1>().1[0].split_whitespace().collect());
        let resolve = |path: String| {
            let mut named = module.clone();
            for name in path.split("::") {
                match name {
                    "crate" => named.clear(),
                    "super" => _ = named.pop(),
                    _ => named.push(name.into()),
                }
            }
            (1..=named.len()).rev().map(|length| named[..length].to_vec()).find(|own| sources.contains_key(own))
        };
        let imported = trees.flat_map(|tree: String| flatten(&tree.replace(",}", "}"))).filter_map(resolve);
        (module.clone(), imported.filter(|other| other != module).collect())
    };
    sources.iter().map(imports_of).collect()
}

#[test]
fn each_module_uses_only_those_before_it() {
    let page = fs::read_to_string(repository("docs/internals/architecture.md")).unwrap();
    for (parent, lowest) in [(&[][..], "ffi <"), (&["device".to_owned()], "abi <"), (&["report".to_owned()], "tally <")]
    {
        let order = page.lines().find(|line| line.starts_with(lowest)).unwrap();
        let rank = |module: &ModulePath| {
            let name = module.strip_prefix(parent)?.first()?;
            Some(order.split(" < ").position(|own| own == name).unwrap_or_else(|| panic!("{name} is not in {order}")))
        };
        for (module, imported) in imports().iter().filter(|(module, _)| rank(module).is_some()) {
            for other in imported {
                assert!(rank(other) <= rank(module), "{} uses {}", module.join("::"), other.join("::"));
            }
        }
    }
}

#[test]
fn no_files_import_each_other() {
    let mut left = imports();
    assert!(left.len() > 40 && left.values().map(BTreeSet::len).sum::<usize>() > 200, "imports go unseen");
    while let Some((lowest, _)) = left.iter().find(|(_, imported)| !imported.iter().any(|own| left.contains_key(own))) {
        left.remove(&lowest.clone());
    }
    assert!(left.is_empty(), "these are in a circle, or above one: {:?}", left.keys());
}

#[test]
fn no_two_types_have_one_name() {
    let definitions =
        Regex::new(r"(?m)^\s*(?:pub\S* )?(?:struct|enum|union|trait) (\w+)|^(?:pub\S* )?type (\w+)").unwrap();
    let mut homes = BTreeMap::<String, Vec<String>>::new();
    for (module, text) in sources() {
        for found in definitions.captures_iter(&text) {
            homes.entry(found.extract::<1>().1[0].into()).or_default().push(module.join("::"));
        }
    }
    assert!(homes.len() > 150, "types go unseen");
    homes.retain(|_, modules| modules.len() > 1);
    assert!(homes.is_empty(), "rename all but one of each: {homes:?}");
}
