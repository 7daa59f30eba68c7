//! The manual against the product.

use regex_lite::Regex;
use std::path::{Path, PathBuf};
use tickbench_model::plan::{Input, Setting, settings};
use tickbench_tests::in_workspace;

fn read(path: &Path) -> String {
    std::fs::read_to_string(path).unwrap()
}

fn pages() -> Vec<PathBuf> {
    let docs = std::fs::read_dir(in_workspace("docs")).unwrap().map(|entry| entry.unwrap().path());
    let docs = docs.filter(|path| path.extension().is_some_and(|ending| ending == "md"));
    docs.chain(["README.md", "ARCHITECTURE.md", "CHANGELOG.md"].map(in_workspace)).collect()
}

fn has_heading(page: &Path, anchor: &str) -> bool {
    let anchor_of =
        |heading: &str| heading.trim().to_lowercase().replace(' ', "-").replace(['?', ',', '`', '\''], "");
    read(page).lines().any(|line| line.starts_with('#') && anchor_of(line.trim_start_matches('#')) == anchor)
}

#[test]
fn every_link_and_path_leads_somewhere() {
    let (link, path) = (
        Regex::new(r"\]\(([^)#:]*)(?:#([^)]*))?\)").unwrap(),
        Regex::new(r"`((?:crates|tests|www|docs|peers|\.github)/[^` ]*)`").unwrap(),
    );
    for page in pages() {
        let text = read(&page);
        for found in link.captures_iter(&text) {
            let file = if found[1].is_empty() { page.clone() } else { page.with_file_name(&found[1]) };
            assert!(
                file.exists() && found.get(2).is_none_or(|anchor| has_heading(&file, anchor.as_str())),
                "{page:?}: {}",
                &found[0]
            );
        }
        // A reader is told to make the files that are named `my-slug` or `my_slug`.
        for found in path.captures_iter(&text).filter(|found| !found[1].contains("slug")) {
            assert!(in_workspace(&found[1]).exists(), "{page:?}: {}", &found[1]);
        }
    }
}

#[test]
fn the_manual_holds_the_table_of_settings() {
    let row = |setting: &Setting| {
        let flag = setting.jmh_flag.map(|flag| format!(" `-{flag}`")).unwrap_or_default();
        let remark = match setting.input {
            _ if !setting.is_offered => ". It has no flag".to_owned(),
            Input::Switch(true) => format!(". On, unless `--no-{}`", setting.name),
            Input::Choice(choices) => format!(". One of `{}`", choices.join("`, `")),
            _ => String::new(),
        };
        format!("| `{}` |{flag} | {}{remark} |\n", setting.label, setting.help())
    };
    let table: String = settings().map(row).collect();
    assert!(
        read(&in_workspace("docs/command.md")).contains(&table),
        "docs/command.md needs these rows:\n{table}"
    );
}
