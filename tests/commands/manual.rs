//! The manual agrees with the program.

use crate::common::files_under;
use crate::common::{offlink, repository, stdout_of};
use regex::Regex;
use std::fs;

fn read(path: &str) -> String {
    fs::read_to_string(repository(path)).unwrap()
}

#[test]
fn the_page_of_flags_is_the_generated_one() {
    let generated = stdout_of(offlink(&repository("")).arg("flags-page"));
    assert!(read("docs/flags.md") == generated, "run: cargo run flags-page > docs/flags.md");
}

#[test]
fn every_stock_flag_is_on_its_page() {
    let (table, page) = (read("src/cli/flags/table.rs"), read("docs/stock-flags.md"));
    let flags = Regex::new(r#"stock\("([a-z-]+)"#).unwrap();
    assert!(flags.is_match(&table));
    flags.captures_iter(&table).for_each(|flag| assert!(page.contains(&format!("`{}", &flag[1])), "{}", &flag[1]));
}

#[test]
fn links_between_pages_lead_somewhere() {
    let pages = ["README.md", "CONTRIBUTING.md"].map(repository).into_iter().chain(files_under(&repository("docs")));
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
