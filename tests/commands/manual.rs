//! The manual agrees with the program, and the program with its stated architecture.

use crate::common::{offlink, repository, stdout_of};
use regex::Regex;
use std::fs;
use std::path::PathBuf;

fn read(path: &str) -> String {
    fs::read_to_string(repository(path)).unwrap()
}

fn files_in(folder: PathBuf) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files_in(path) } else { vec![path] }).collect()
}

#[test]
fn the_page_of_flags_is_the_generated_one() {
    let generated = stdout_of(offlink(&repository("")).arg("flags-page"));
    assert!(read("docs/flags.md") == generated, "run: cargo run flags-page > docs/flags.md");
}

#[test]
fn the_page_on_compatibility_names_every_stock_flag() {
    let (table, page) = (read("src/cli/flags/table.rs"), read("docs/compatibility.md"));
    let flags = Regex::new(r#"stock\("([a-z-]+)"#).unwrap();
    assert!(flags.is_match(&table));
    flags.captures_iter(&table).for_each(|flag| assert!(page.contains(&format!("`{}", &flag[1])), "{}", &flag[1]));
}

#[test]
fn links_between_pages_lead_somewhere() {
    let pages = ["README.md", "CONTRIBUTING.md"].map(repository).into_iter().chain(files_in(repository("docs")));
    let links = Regex::new(r"\]\(([^):#]*)(#[^)]*)?\)").unwrap();
    for page in pages.filter(|page| page.extension().unwrap() == "md") {
        for link in links.captures_iter(&fs::read_to_string(&page).unwrap()) {
            let target = if link[1].is_empty() { page.clone() } else { page.with_file_name(&link[1]) };
            assert!(target.exists(), "{}: {}", page.display(), &link[0]);
            let Some(anchor) = link.get(2) else { continue };
            let anchor_of = |line: &str| {
                line.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-").replace(['`', ',', '\''], "")
            };
            let text = fs::read_to_string(target).unwrap();
            assert!(
                text.lines().any(|line| anchor_of(line) == anchor.as_str()[1..]),
                "{}: {}",
                page.display(),
                &link[0]
            );
        }
    }
}

#[test]
fn each_module_uses_only_those_before_it() {
    let page = read("docs/architecture.md");
    let order = page.lines().find(|line| line.starts_with("ffi <")).unwrap();
    let rank = |module: &str| order.split(" < ").position(|own| own == module);
    let uses = Regex::new(r"crate::(\w+|\{[^}]*\})").unwrap();
    for file in files_in(repository("src")) {
        let module = file.strip_prefix(repository("src")).unwrap().iter().next().unwrap().to_str().unwrap();
        if ["lib.rs", "main.rs", "fuzz.rs"].contains(&module) {
            continue;
        }
        let own = rank(module.trim_end_matches(".rs")).unwrap_or_else(|| panic!("{module} is not in the order"));
        for found in uses.captures_iter(&fs::read_to_string(&file).unwrap()) {
            let mut used = found[1].split([' ', ',', '{', '}']).filter_map(rank);
            assert!(used.all(|used| used <= own), "{} uses {}", file.display(), &found[0]);
        }
    }
}
