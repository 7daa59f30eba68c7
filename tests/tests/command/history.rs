//! Runs over commits. Each case says how long it took, so no clock has a say in which commit is named.

use serde_json::Value;
use std::collections::BTreeSet;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use tickbench_tests::command::{Desk, files_below, finish};

const RUN: &str = "run a.mjs --on node -f 2 -i 2 -bs 1 -wi 0 --format json";

fn bench_file(edited_ms: &str) -> String {
    format!(
        "import {{ Bench }} from 'tinybench';\nawait new Bench().add('kept', () => ({{ overriddenDuration: 1 }}))\
         .add('edited', () => ({{ overriddenDuration: {edited_ms} }})).run();"
    )
}

/// Commits one file, and returns the hash.
fn commit(desk: &Desk, name: &str, content: &str) -> String {
    desk.write(name, content);
    desk.git("init -q");
    desk.git(&format!("add {name}"));
    desk.git("commit -qm <img/src=x>");
    desk.git("rev-parse HEAD").trim().to_owned()
}

/// Each line's commit and case, and its ratio in percent.
fn lines(summary: &Value, field: &str) -> Vec<(String, String, f64)> {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let line = |line: &Value| {
        (
            text(&line["commit"]),
            text(&line["name"]),
            (100.0 * line["ratio"]["estimate"].as_f64().unwrap()).round(),
        )
    };
    summary[field].as_array().unwrap().iter().map(line).collect()
}

#[test]
fn a_range_names_each_change_goes_on_after_ctrl_c_and_leaves_the_working_tree_alone() {
    let desk = Desk::default();
    let old = commit(&desk, "a.mjs", &bench_file("1"));
    let unrelated = commit(&desk, "README.md", "words");
    let slower = commit(&desk, "a.mjs", &bench_file("2"));
    let broken = commit(&desk, "a.mjs", &bench_file("("));
    let mended = commit(&desk, "a.mjs", &bench_file("1"));
    desk.write("a.mjs", bench_file("50"));
    let line = format!("{RUN} --against {old}..HEAD");

    // The second time it is stopped at the broken commit, before it has asked for most of its earlier answers.
    for stop_at in ["Judging", "Building"] {
        let mut child = desk.command(&line).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        let mut said = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
        said.find(|line| line.starts_with(stop_at)).unwrap();
        finish(Command::new("kill").args(["-INT", &child.id().to_string()])).exits(0);
        assert!(said.any(|line| line.contains("The same command goes on from here")));
        assert_eq!(child.wait().unwrap().code(), Some(130));
    }

    let ran = desk.run(&line).exits(0);
    assert!(ran.stderr.contains("Going on") && !ran.stderr.contains("Measuring"), "{}", ran.stderr);
    let summary = ran.json();
    assert_eq!(
        lines(&summary, "changes"),
        [(slower, "edited".into(), 200.0), (mended.clone(), "edited".into(), 50.0)]
    );
    assert_eq!(summary["changes"][1]["range"], serde_json::json!([broken, mended]));
    assert!(lines(&summary, "history").contains(&(unrelated, "edited".into(), 100.0)));
    let cause = summary["skipped"][&broken].as_str().unwrap();
    assert!(cause.contains("a.mjs") && !cause.contains("revisions"), "{cause}");
    assert_eq!((desk.git("status --porcelain"), desk.read("a.mjs")), (" M a.mjs\n".into(), bench_file("50")));
}

#[test]
fn a_range_of_rust_judges_in_fresh_layouts() {
    let desk = Desk::default();
    let places = desk.write("places", "");
    let benchmark = |ns: u32| {
        format!(
            "use std::io::Write;\nfn a(c: &mut criterion::Criterion) {{ c.bench_function(\"a\", |b| {{\n\
             let distance = (a as fn(_) as usize).wrapping_sub(main as fn() as usize);\n\
             if {ns} > 1000 {{ writeln!(std::fs::File::options().append(true).open({places:?}).unwrap(), \"{{distance}}\").unwrap(); }}\n\
             b.iter_custom(|calls| std::time::Duration::from_nanos(calls * {ns})) }}); }}\n\
             criterion::criterion_group!(all, a);\ncriterion::criterion_main!(all);"
        )
    };
    let manifest = "[package]\nname = 'probe'\nversion = '0.1.0'\nedition = '2021'\n[dev-dependencies]\ncriterion = '0.5'\n\
                    [[bench]]\nname = 'a'\nharness = false\n[profile.bench]\nopt-level = 0";
    commit(&desk, "Cargo.toml", manifest);
    let old = commit(&desk, "benches/a.rs", &benchmark(1000));
    let slower = commit(&desk, "benches/a.rs", &benchmark(3000));
    commit(&desk, "README.md", "words");
    let ran = desk.run(&format!("run . --against {old}.. -f 2 -i 2 -bs 1 -wi 0 --format json")).exits(0);
    assert_eq!(lines(&ran.json(), "changes"), [(slower, "a".into(), 300.0)]);
    // The two forks of the verdict have other layouts than those of the two brief runs.
    let distances: BTreeSet<String> = desk.read("places").lines().map(str::to_owned).collect();
    assert!(distances.len() >= 6 || !cfg!(target_os = "linux"), "{distances:?}");
}

#[test]
fn a_range_that_cannot_be_searched_is_refused_with_the_remedy() {
    let desk = Desk::default();
    let old = commit(&desk, "a.mjs", &bench_file("1"));
    commit(&desk, "a.mjs", &bench_file("2"));
    desk.run(&format!("{RUN} --against nowhere..HEAD")).refuses("git fetch");
    desk.run(&format!("{RUN} --against HEAD..{old}")).refuses("The older revision goes first");
    desk.run(&format!("{RUN} --against {old}...HEAD")).refuses("two dots");
    desk.run(&format!("{RUN} --against {old}.. --fail-if-slower 2")).refuses("gates one change");
    desk.git(&format!("clone -q --depth 1 file://{} shallow", desk.path().display()));
    desk.run(&format!("run shallow/a.mjs --against {old}..HEAD")).refuses("git fetch --unshallow");
    desk.run("run shallow/a.mjs --history kept").refuses("fetch-depth: 0");
}

#[test]
fn a_history_grows_by_one_record_a_run_and_a_damaged_one_costs_only_itself() {
    let desk = Desk::default();
    let pinned = commit(&desk, "a.mjs", &bench_file("1"));
    desk.git("remote add origin https://name:secret@example.org/a/b.git");
    let doubled = commit(&desk, "a.mjs", &bench_file("2"));
    let line = format!("{RUN} --history kept");
    desk.run(&line).exits(0);
    let tripled = commit(&desk, "a.mjs", &bench_file("6"));
    let jobs =
        [0, 1].map(|_| desk.command(&line).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());
    assert!(jobs.into_iter().all(|mut job| job.wait().unwrap().success()));
    let records = files_below(&desk.path().join("kept"));
    assert!(records.len() == 3 && records.iter().all(|(_, bytes)| bytes.len() < 4_000));

    desk.write("kept/cut.json", &records[0].1[..100]);
    let ran = desk.run("report kept --format json").exits(0);
    assert!(ran.stderr.contains("cut.json is left out"), "{}", ran.stderr);
    let summary = ran.json();
    assert_eq!(
        lines(&summary, "changes"),
        [(doubled, "edited".into(), 200.0), (tripled.clone(), "edited".into(), 300.0)]
    );
    assert!(lines(&summary, "history").contains(&(tripled.clone(), "edited".into(), 600.0)));
    assert_eq!(summary["history"][1]["against"], pinned);

    for _ in 0..2 {
        desk.run("export kept --out site").exits(0);
    }
    let page = desk.read("site/index.html");
    assert!(page.contains("&lt;img/src=x&gt;") && !page.contains("<img") && !page.contains("secret"));
    for part in ["href=\"#c", "id=\"c"].map(|start| start.to_owned() + &tripled[..12]) {
        assert!(page.contains(&part), "{part}");
    }
    assert!(page.contains(&format!("href=\"https://example.org/a/b/commit/{tripled}\"")));
    desk.write("site/index.html", "mine");
    desk.run("export kept --out site").refuses("choose another folder");
}

#[test]
fn a_stored_history_opens_and_a_folder_of_damaged_records_says_so() {
    let desk = Desk::default();
    let summary = desk.run("report @tests/fixtures/history-1 --format json").exits(0).json();
    let percents: Vec<f64> = lines(&summary, "changes").into_iter().map(|(.., percent)| percent).collect();
    assert_eq!((percents, summary["skipped"].as_object().unwrap().len()), (vec![200.0, 50.0], 1));
    desk.write("kept/cut.json", "{");
    desk.run("report kept").refuses("cut.json is left out");
}

/// Each as its commit, its case and its outcome.
fn outcomes(summary: &Value) -> Vec<[String; 3]> {
    let fields =
        |line: &Value| ["commit", "name", "outcome"].map(|field| line[field].as_str().unwrap().to_owned());
    summary["outcomes"].as_array().unwrap().iter().map(fields).collect()
}

#[test]
fn a_commit_that_breaks_or_renames_a_case_is_named_and_sets_the_exit_status() {
    let desk = Desk::default();
    let old = commit(&desk, "a.mjs", &bench_file("1"));
    let renaming = commit(&desk, "a.mjs", &bench_file("4").replace("edited", "renamed"));
    let summary = desk.run(&format!("{RUN} --against {old}..")).exits(3).json();
    assert_eq!(outcomes(&summary), [[&*renaming, "edited", "removed"], [&renaming, "renamed", "added"]]);

    let breaking = commit(&desk, "a.mjs", &bench_file("missing").replace("edited", "renamed"));
    commit(&desk, "README.md", "words");
    let summary = desk.run(&format!("{RUN} --against {renaming}.. --out r.json")).exits(1).json();
    assert_eq!(outcomes(&summary), [[&*breaking, "renamed", "failed"]]);
    let text = desk.run("report r.json").exits(0).stdout;
    assert!(text.contains(&breaking[..7]) && text.contains("missing is not defined"), "{text}");
    desk.run(&format!("{RUN} --history kept")).exits(1);
}

#[test]
fn a_change_to_a_data_file_is_named_by_a_range_and_refused_by_a_baseline() {
    let desk = Desk::default();
    let reading = "import fs from 'node:fs';\nconst ms = Number(fs.readFileSync('ms.txt'));\n";
    commit(&desk, "a.mjs", &(reading.to_owned() + &bench_file("ms")));
    let old = commit(&desk, "ms.txt", "1");
    desk.write("notes.txt", "words");
    desk.run(&format!("{RUN} --save-baseline before")).exits(0);
    desk.write("notes.txt", "other words");
    desk.run(&format!("{RUN} --baseline before")).exits(0);
    let slower = commit(&desk, "ms.txt", "2");
    desk.run(&format!("{RUN} --baseline before")).refuses("ms.txt has changed since the baseline was saved");
    let summary = desk.run(&format!("{RUN} --against {old}..")).exits(0).json();
    assert_eq!(lines(&summary, "changes"), [(slower, "edited".into(), 200.0)]);
}

#[test]
fn a_history_judges_every_commit_since_its_last_record_and_keeps_its_pin() {
    let desk = Desk::default();
    let line = format!("{RUN} --history kept");
    let first = commit(&desk, "a.mjs", &bench_file("1"));
    desk.run(&line).exits(0);
    let slower = commit(&desk, "a.mjs", &bench_file("2"));
    let pinned = commit(&desk, "README.md", "words");
    let summary = desk.run(&format!("{line} --against HEAD")).exits(0).json();
    assert_eq!(lines(&summary, "changes"), [(slower.clone(), "edited".into(), 200.0)]);

    desk.run(&format!("{line} --against {first}..{slower}")).exits(0);
    commit(&desk, "README.md", "more words");
    assert_eq!(desk.run(&line).exits(0).json()["history"][0]["against"], pinned);

    commit(&desk, "a.mjs", &bench_file("("));
    desk.run(&line).exits(1);
    let mended = commit(&desk, "a.mjs", &bench_file("8"));
    assert_eq!(lines(&desk.run(&line).exits(0).json(), "changes"), [(mended, "edited".into(), 400.0)]);
}
