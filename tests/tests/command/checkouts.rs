//! `--against` in the kinds of checkout that CI and hooks have.

use tickbench_tests::command::{Desk, finish};

/// Its one case fails with the first bytes of `data.txt`.
const TELLS_DATA: &str = "import fs from 'node:fs';\nimport { Bench } from 'tinybench';\n\
    await new Bench().add('a', () => { throw new Error(fs.readFileSync('data.txt', 'utf8').slice(0, 7)); }).run();";
const PLAIN: &str = "import { Bench } from 'tinybench';\nawait new Bench().add('a', () => 1).run();";

#[test]
fn both_sides_have_the_content_of_a_large_file_or_both_its_pointer() {
    let desk = Desk::default();
    desk.git("init -q");
    desk.git("lfs install --local");
    desk.git("lfs track *.txt");
    desk.write("a.mjs", TELLS_DATA);
    desk.write("data.txt", "content");
    desk.commit_all(".");
    let sides_that_read = |text: &str| {
        let summary = desk.run("run a.mjs --against HEAD --test --format json").exits(1).json();
        let results = summary["results"].as_array().unwrap().iter();
        results.filter(|result| result["error"].as_str().unwrap().contains(text)).count()
    };
    assert_eq!(sides_that_read("content"), 2);
    desk.write("data.txt", desk.git("show HEAD:data.txt"));
    std::fs::remove_dir_all(desk.path().join(".git/lfs/objects")).unwrap();
    assert_eq!(sides_that_read("version"), 2);
}

#[test]
fn what_a_clone_lacks_and_the_benchmark_does_not_need_stops_nothing() {
    let desk = Desk::default();
    desk.write("origin/bench/a.mjs", PLAIN);
    desk.write("origin/media/film", "large");
    desk.commit_all("origin");
    desk.git("-C origin config uploadpack.allowFilter true");
    desk.git(&format!("clone -q --filter=blob:none --sparse file://{}/origin job", desk.path().display()));
    desk.git("-C job sparse-checkout set bench");
    std::fs::remove_dir_all(desk.path().join("origin")).unwrap();
    desk.run("run job/bench/a.mjs --against HEAD --test").exits(0);

    desk.git(&format!("-C job update-index --add --cacheinfo 160000,{},bench/theme", "1".repeat(40)));
    desk.git("-C job commit -qm submodule");
    desk.git("init -q job/bench/theme");
    let mut in_hook = desk.command("run job/bench/a.mjs --against HEAD --test");
    let ran = finish(in_hook.env("GIT_DIR", desk.path().join("job/.git"))).exits(0);
    assert!(ran.stderr.contains("bench/theme is left out"), "{}", ran.stderr);
}
