//! The layout that ARCHITECTURE.md describes: which crate may use which, and no cycle among modules.

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use tickbench_tests::in_workspace;

/// A crate may use only those before it, so crates cannot form a cycle, not even through their tests.
const CRATES: [&str; 40] = [
    "suite/abi",
    "suite/tickbench",
    "suite/harnesses/common",
    "suite/harnesses/attributes",
    "suite/harnesses/criterion",
    "suite/harnesses/libtest",
    "suite/harnesses/bencher",
    "suite/harnesses/divan",
    "suite/harnesses/bindgen-test",
    "suite/c-fork",
    "course/lessons",
    "command/installer",
    "dev/site",
    "dev/xtask",
    "core/wasmtext",
    "core/model",
    "core/typescript",
    "core/snippets",
    "page/snippets-module",
    "page/worker",
    "core/analysis",
    "core/engine",
    "core/report",
    "core/exchange",
    "page/figure",
    "course/course",
    "course/pictures",
    "page/pictures-module",
    "page/background",
    "page/web",
    "command/os",
    "command/assets",
    "command/builder",
    "command/room",
    "command/network",
    "command/targets",
    "command/profiler",
    "command/compare",
    "command/server",
    "command/cli",
];

/// Who must not use whom, though the order above would allow it.
const APART: [(&str, &str); 2] = [("core/report", "core/engine"), ("command/room", "command/builder")];

type ModulePath = Vec<String>;

fn files_below(folder: &Path, name_ending: &str) -> Vec<PathBuf> {
    let paths = walkdir::WalkDir::new(folder).into_iter().map(|entry| entry.unwrap().into_path());
    paths.filter(|path| path.to_string_lossy().ends_with(name_ending)).collect()
}

#[test]
fn a_crate_uses_only_the_layers_below_it() {
    assert_eq!(files_below(&in_workspace("crates"), "Cargo.toml").len(), CRATES.len());
    let package = |folder: &str| match folder.rsplit('/').next().unwrap() {
        "tickbench" => "tickbench".to_owned(),
        "common" => "tickbench-harness-common".to_owned(),
        name => format!("tickbench-{name}"),
    };
    for (position, folder) in CRATES.iter().enumerate() {
        let text = std::fs::read_to_string(in_workspace(&format!("crates/{folder}/Cargo.toml"))).unwrap();
        let manifest: toml::Table = text.parse().unwrap();
        let targets = manifest
            .get("target")
            .and_then(toml::Value::as_table)
            .into_iter()
            .flat_map(|targets| targets.values());
        let lists = targets
            .filter_map(toml::Value::as_table)
            .chain([&manifest])
            .flatten()
            .filter(|(key, _)| key.ends_with("dependencies"));
        let used: Vec<&String> = lists.flat_map(|(_, list)| list.as_table().unwrap().keys()).collect();
        let apart = APART.iter().filter(|(user, _)| user == folder).map(|(_, other)| other);
        for other in CRATES[position..].iter().chain(apart) {
            assert!(!used.contains(&&package(other)), "{folder} must not use {other}");
        }
    }
}

/// Each package's sets of features in a build for wasm. One that also runs at build time may have two.
fn features_in_wasm_build(packages: &[&str]) -> BTreeMap<String, BTreeSet<String>> {
    let output = std::process::Command::new("cargo")
        .current_dir(in_workspace(""))
        .args(
            "tree --target wasm32-unknown-unknown --edges normal,build --prefix none --format {p}|{f}"
                .split(' '),
        )
        .args(packages.iter().map(|name| format!("--package=tickbench-{name}")))
        .output()
        .unwrap();
    let mut features = BTreeMap::<String, BTreeSet<String>>::new();
    for line in String::from_utf8(output.stdout).unwrap().lines() {
        if let Some((package, list)) = line.trim_end_matches(" (*)").split_once('|') {
            features.entry(package.into()).or_default().insert(list.into());
        }
    }
    features
}

#[test]
fn no_crate_is_built_twice_for_the_page_and_its_workers() {
    let page = features_in_wasm_build(&["web"]);
    let workers = features_in_wasm_build(&["background", "typescript"]);
    assert!(page.keys().filter(|package| workers.contains_key(*package)).count() > 20);
    for (package, features) in &page {
        let theirs = workers.get(package).unwrap_or(features);
        assert!(features.is_subset(theirs), "{package}: the page has {features:?}, the workers {theirs:?}");
    }
}

/// Every path in some code, with `a::{b, c}` spelt out. Tokens are read, so that macros' bodies count.
fn paths_in(tokens: TokenStream, prefix: &[String], found: &mut Vec<ModulePath>) {
    let (mut path, mut is_joined) = (prefix.to_vec(), true);
    for token in tokens {
        match token {
            TokenTree::Punct(punct) if punct.as_char() == ':' => {
                is_joined |= punct.spacing() == proc_macro2::Spacing::Joint
            }
            TokenTree::Ident(name) if is_joined => {
                path.push(name.to_string());
                is_joined = false;
            }
            TokenTree::Group(list) if is_joined && list.delimiter() == Delimiter::Brace => {
                paths_in(list.stream(), &std::mem::replace(&mut path, prefix.to_vec()), found)
            }
            other => {
                found.push(std::mem::replace(&mut path, prefix.to_vec()));
                is_joined = !matches!(other, TokenTree::Ident(_));
                match other {
                    TokenTree::Ident(name) => path.push(name.to_string()),
                    TokenTree::Group(group) => paths_in(group.stream(), &[], found),
                    _ => {}
                }
            }
        }
    }
    found.push(path);
}

struct Module {
    /// The paths that it names, and those of them that it only passes on with `pub use`.
    uses: Vec<ModulePath>,
    passes_on: Vec<ModulePath>,
}

impl Module {
    fn parse(source: &str) -> Module {
        let mut module = Module { uses: Vec::new(), passes_on: Vec::new() };
        let source = source.split("#[cfg(test)]\nmod tests {").next().unwrap();
        let export = regex_lite::Regex::new(r"(?s)pub(\(\w+\))? use [^;]+;|\$crate(::\w+)+").unwrap();
        for statement in export.find_iter(source).filter(|found| found.as_str().starts_with("pub")) {
            paths_in(statement.as_str().parse().unwrap(), &[], &mut module.passes_on);
        }
        paths_in(export.replace_all(source, "").parse().unwrap(), &[], &mut module.uses);
        module
    }
}

/// The module that defines what `path` names in module `from`, if it is of this crate.
fn resolve(modules: &BTreeMap<ModulePath, Module>, from: &[String], path: &[String]) -> Option<ModulePath> {
    let mut at = from.to_vec();
    for (index, segment) in path.iter().enumerate() {
        let child = [&at[..], std::slice::from_ref(segment)].concat();
        match segment.as_str() {
            "crate" => at.clear(),
            "super" => drop(at.pop()),
            "self" => {}
            _ if modules.contains_key(&child) => at = child,
            _ if index == 0 => return None,
            _ => {
                let passed_on =
                    modules[&at].passes_on.iter().find(|path| path.len() > 1 && path.last() == Some(segment));
                return passed_on.map_or(Some(at.clone()), |path| resolve(modules, &at, path));
            }
        }
    }
    Some(at).filter(|_| path.len() > 1)
}

/// The uses that are part of a cycle. Between folders, each counts as one module.
fn cycles_in(modules: &BTreeMap<ModulePath, Module>) -> Vec<String> {
    let mut edges = BTreeSet::new();
    for (from, module) in modules {
        for to in module.uses.iter().filter_map(|path| resolve(modules, from, path)).filter(|to| to != from) {
            let common = from.iter().zip(&to).take_while(|(a, b)| a == b).count();
            let name = |path: &[String]| path[..path.len().min(common + 1)].join("::");
            edges.insert((name(from), name(&to)));
        }
    }
    loop {
        let before = edges.clone();
        edges.retain(|(from, to)| {
            before.iter().any(|edge| edge.0 == *to) && before.iter().any(|edge| edge.1 == *from)
        });
        if edges == before {
            return edges.iter().map(|(from, to)| format!("{from} -> {to}")).collect();
        }
    }
}

#[test]
fn no_modules_form_a_cycle() {
    let mut cycles = BTreeMap::new();
    for folder in CRATES {
        let root = in_workspace(&format!("crates/{folder}/src"));
        let module = |file: PathBuf| {
            let names = file.strip_prefix(&root).unwrap().with_extension("");
            let names = names.iter().map(|name| name.to_string_lossy().into_owned());
            let path = names.filter(|name| !["mod", "lib", "main"].contains(&name.as_str())).collect();
            (path, Module::parse(&std::fs::read_to_string(&file).unwrap()))
        };
        cycles.insert(folder, cycles_in(&files_below(&root, ".rs").into_iter().map(module).collect()));
    }
    cycles.retain(|_, uses| !uses.is_empty());
    assert_eq!(cycles, BTreeMap::new());
}

#[test]
fn a_cycle_is_seen_through_lists_macros_and_exports() {
    let sources = [
        ("", "pub use b::B;"),
        ("a", "use crate::{c, B};"),
        ("b", "fn f() { m! { (super::a::g()) } }"),
        ("c", ""),
    ];
    let module = |(name, source): (&str, &str)| {
        (name.split_terminator(' ').map(String::from).collect(), Module::parse(source))
    };
    assert_eq!(cycles_in(&sources.map(module).into()), ["a -> b", "b -> a"]);
}
