//! The old side of a comparison. Each case returns something that tells which code ran.

use crate::BRIEF;
use serde_json::Value;
use std::collections::BTreeSet;
use std::os::unix::fs::symlink;
use std::process::Command;
use tickbench_tests::command::{Desk, finish, result};

#[test]
fn each_round_has_another_layout_against_a_revision_and_against_a_baseline() {
    let desk = Desk::default();
    let places = desk.write(".git/places", "");
    let snippet = |answer: u32| {
        format!(
            "language = 'rust'\nsetup = '''\nuse std::io::Write;\nlet distance = (burn as fn(u64) as usize).wrapping_sub(main as fn() as usize);\n\
             if {answer} == 1 {{ std::fs::File::options().append(true).open({places:?}).map(|mut file| writeln!(file, \"{{distance}}\")); }}'''\n\
             [[case]]\nname = 'a'\ncode = 'black_box({answer})'\n"
        )
    };
    desk.write("s.toml", snippet(1));
    desk.commit_all(".");
    desk.run("run s.toml --test --save-baseline kept").exits(0);
    desk.write("s.toml", snippet(2) + "[[case]]\nname = 'added'\ncode = '0'");
    for (rival, name) in [("--against", "HEAD"), ("--baseline", "kept")] {
        desk.write(".git/places", "");
        let summary =
            desk.run(&format!("run s.toml {rival} {name} -f 20 -i 2 -wi 1 --format json")).exits(0).json();
        assert_eq!(summary["comparisons"][0]["baseline"], format!("a [{name}]"));
        assert!(result(&summary, "a [now]", "native")["warnings"].to_string().contains("results-differ"));
        assert!(result(&summary, "added [now]", "native")["error"].is_null());
        let distances: BTreeSet<String> = desk.read(".git/places").lines().map(str::to_owned).collect();
        assert!(distances.len() > 17 || !cfg!(target_os = "linux"), "{distances:?}");
    }
    assert_eq!(desk.git("status --porcelain --untracked-files=no"), " M s.toml\n");

    let code = desk.run("code s.toml --against HEAD --filter ^a$").exits(0).stdout;
    assert!(
        code.lines().next().unwrap().contains("| ;; a [now]") && code.starts_with(";; a [HEAD]"),
        "{code}"
    );
    desk.run("run s.toml --against nowhere").refuses("git knows no revision \"nowhere\"");
}

/// What the case `a` failed with on each side, old first. Failing is how these cases say what they saw.
fn seen(summary: &Value, target: &str) -> [String; 2] {
    ["a [HEAD]", "a [now]"].map(|name| {
        let error = result(summary, name, target)["error"].as_str().unwrap_or_default();
        error.split(['<', '>']).nth(1).unwrap_or(error).to_owned()
    })
}

#[test]
fn a_crates_old_side_has_its_own_code_and_build_folder_and_the_same_local_configuration() {
    let desk = Desk::default();
    let manifest =
        "[package]\nname = 'probe'\nversion = '0.1.0'\n[workspace]\n[profile.bench]\nopt-level = 0\n";
    let bench = |edition: &str| {
        format!(
            "#![feature(test)]\nextern crate test;\n#[bench] fn a(_: &mut test::Bencher) {{\n\
             panic!(\"<{edition} {{}} {{}} {{}}>\", env!(\"ABOVE\"), env!(\"IGNORED\"), std::fs::read_to_string(\"data\").unwrap()) }}"
        )
    };
    desk.write(".cargo/config.toml", "[env]\nABOVE = 'above'");
    desk.write("repo/.cargo/config.toml", "[env]\nIGNORED = 'ignored'");
    desk.write("repo/.gitignore", ".cargo");
    desk.write("repo/Cargo.toml", manifest);
    desk.write("repo/src/lib.rs", "");
    desk.write("repo/data", "1");
    desk.write("repo/benches/a.rs", bench("old"));
    desk.write(
        "repo/benches/deleted.rs",
        "#![feature(test)]\nextern crate test;\n#[bench] fn gone(b: &mut test::Bencher) { b.iter(|| 1) }",
    );
    desk.commit_all("repo");
    desk.run("run repo --test --save-baseline kept").exits(1);
    std::fs::remove_file(desk.path().join("repo/benches/deleted.rs")).unwrap();
    desk.write("repo/data", "2");
    desk.write("repo/benches/a.rs", bench("new"));

    let mut command = desk.command(&format!("run repo --against HEAD {BRIEF}"));
    let summary = finish(command.env("CARGO_BUILD_BUILD_DIR", desk.path().join("shared"))).exits(1).json();
    assert_eq!(seen(&summary, "native"), ["old above ignored 1", "new above ignored 2"]);
    desk.run(&format!("run repo --baseline kept {BRIEF}")).refuses("data has changed since the baseline");
    desk.write("repo/data", "1");
    let against_kept = desk.run(&format!("run repo --baseline kept {BRIEF}")).exits(1).json();
    // With several codegen units, an edit changes how unrelated code is inlined.
    for build in [&summary, &against_kept].iter().flat_map(|summary| summary["builds"].as_array().unwrap()) {
        assert!(build.as_str().unwrap().ends_with(", opt-level=0, codegen-units=1"), "{build}");
    }
    assert_eq!([&summary, &against_kept].map(|summary| summary["removed"][0].clone()), ["gone"; 2]);

    desk.write("repo/Cargo.toml", format!("{manifest}codegen-units = 2"));
    let builds = &desk.run("run repo --against HEAD --test --format json").exits(1).json()["builds"];
    let is_chosen = |side: usize, end: &str| builds[side].as_str().unwrap().ends_with(end);
    assert!(is_chosen(0, ", opt-level=0") && is_chosen(1, ", codegen-units=2"), "{builds}");

    let data = desk.path().canonicalize().unwrap().join("repo/data");
    desk.write("repo/src/lib.rs", format!("pub const DATA: &str = include_str!({data:?});"));
    desk.commit_all("repo");
    desk.run("run repo --against HEAD").refuses("repo/data from the working tree");
}

const READS_EVERY_WAY: &str = "import { bench } from 'vitest'; import member from 'member'; import plugin from 'plugin';
import { createRequire } from 'node:module'; import { readFileSync } from 'node:fs';
const read = [member, plugin, createRequire(import.meta.url)('member'), readFileSync(new URL('data', import.meta.url)), readFileSync('data')];
bench('a', () => { throw new Error(`<${read.join(' ')}>`); });";

#[test]
fn a_workspaces_old_side_has_its_own_members_however_they_are_reached() {
    let desk = Desk::default();
    let write_edition = |edition: &str| {
        desk.write("packages/member/index.js", format!("module.exports = '{edition}';"));
        desk.write("data", edition);
    };
    desk.write(".gitignore", "node_modules\ndist");
    desk.write("package.json", r#"{ "workspaces": ["packages/*"] }"#);
    desk.write("a.bench.mjs", READS_EVERY_WAY);
    // As pnpm lays packages out.
    desk.write(
        "node_modules/.pnpm/plugin/node_modules/plugin/index.js",
        "module.exports = require('member');",
    );
    symlink(".pnpm/plugin/node_modules/plugin", desk.path().join("node_modules/plugin")).unwrap();
    symlink(
        desk.path().canonicalize().unwrap().join("packages/member"),
        desk.path().join("node_modules/member"),
    )
    .unwrap();
    write_edition("old");
    desk.commit_all(".");
    write_edition("new");
    let against = || desk.run(&format!("run a.bench.mjs --against HEAD {BRIEF}"));
    assert_eq!(seen(&against().exits(1).json(), "node"), ["old old old old old", "new new new new new"]);

    let commit_file = |text: String| {
        desk.write("a.bench.mjs", text + "\nimport { bench } from 'vitest'; bench('a', () => {});");
        desk.commit_all(".");
    };
    let member = desk.path().canonicalize().unwrap().join("packages/member/index.js");
    commit_file(format!("import {member:?};"));
    against().refuses("index.js from the working tree");
    commit_file(format!(
        "import {{ createRequire }} from 'node:module'; createRequire(import.meta.url)({member:?});"
    ));
    assert!(against().exits(1).stdout.contains("index.js from the working tree"));
    desk.write("dist/index.js", "");
    commit_file("import './dist/index.js';".into());
    against().refuses("dist/index.js, so HEAD has no version of it");
}

#[test]
fn an_upgraded_package_is_installed_again_from_the_old_lock_file() {
    let desk = Desk::default();
    let install = |version: &str| {
        desk.write("source/package.json", format!(r#"{{ "name": "package", "version": "{version}" }}"#));
        desk.write("source/index.js", format!("module.exports = '{version}';"));
        for line in ["pack ./source".to_owned(), format!("install --no-audit ./package-{version}.tgz")] {
            finish(Command::new("npm").current_dir(desk.path()).args(line.split(' '))).exits(0);
        }
    };
    desk.write(".gitignore", "node_modules");
    desk.write("package.json", "{}");
    desk.write("a.bench.mjs", "import { bench } from 'vitest'; import version from 'package'; bench('a', () => { throw `<${version}>`; });");
    install("1.0.0");
    desk.commit_all(".");
    install("2.0.0");
    let summary = desk.run(&format!("run a.bench.mjs --against HEAD {BRIEF}")).exits(1).json();
    assert_eq!(seen(&summary, "node"), ["1.0.0", "2.0.0"]);
}
