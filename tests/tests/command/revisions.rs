use crate::BRIEF;
use std::process::Command;
use tickbench_tests::command::{Desk, finish, result};

fn git(desk: &Desk, line: &str) -> String {
    let identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"];
    finish(Command::new("git").current_dir(desk.path()).args(identity).args(line.split(' '))).exits(0).stdout
}

fn commit_all(desk: &Desk) {
    ["init -q", "add -A", "commit -qm old"].into_iter().for_each(|line| drop(git(desk, line)));
}

#[test]
fn a_revision_is_built_beside_the_working_tree_and_each_round_has_another_layout() {
    let desk = Desk::default();
    let places = desk.write(".git/places", "");
    let snippet = |answer: u32| {
        format!(
            "language = 'rust'\nsetup = '''\nuse std::io::Write;\nlet distance = (burn as fn(u64) as usize).wrapping_sub(main as fn() as usize);\n\
             if {answer} == 2 {{ std::fs::File::options().append(true).open({places:?}).map(|mut file| writeln!(file, \"{{distance}}\")); }}'''\n\
             [[case]]\nname = 'a'\ncode = 'black_box({answer})'\n"
        )
    };
    desk.write("s.toml", snippet(1));
    commit_all(&desk);
    desk.write("s.toml", snippet(2) + "[[case]]\nname = 'added'\ncode = '0'");
    let summary =
        desk.run("run s.toml --against HEAD --preset thorough -f 4 -i 2 -wi 1 --format json").exits(0).json();
    assert_eq!(summary["comparisons"][0]["baseline"], "a [HEAD]");
    assert!(result(&summary, "a [now]", "native")["warnings"].to_string().contains("results-differ"));
    assert!(result(&summary, "added [now]", "native")["error"].is_null());
    assert_eq!(git(&desk, "status --porcelain"), " M s.toml\n");

    // A gate takes the thorough preset, which has more layouts than the default's 16. Whether it trips is up to the clock.
    desk.write(".git/places", "");
    let gated = desk.run("run s.toml --against HEAD --fail-if-slower 2 -f 24 -i 2 -r 5ms -wi 1 -w 5ms");
    assert!(matches!(gated.status, Some(0 | 1)), "{}", gated.stderr);
    let distances: std::collections::BTreeSet<String> =
        desk.read(".git/places").lines().map(str::to_owned).collect();
    assert!(distances.len() > 17 || !cfg!(target_os = "linux"), "{distances:?}");

    let code = desk.run("code s.toml --against HEAD --filter ^a$").exits(0).stdout;
    assert!(
        code.lines().next().unwrap().contains("| ;; a [now]") && code.starts_with(";; a [HEAD]"),
        "{code}"
    );
    desk.run("run s.toml --against nowhere").refuses("git knows no revision \"nowhere\"");
}

#[test]
fn a_bench_file_meets_its_revision_with_the_same_packages() {
    let desk = Desk::default();
    desk.write(".gitignore", "node_modules");
    desk.write(
        "node_modules/wait/index.js",
        "exports.wait = (ms) => new Promise((done) => setTimeout(done, ms));",
    );
    desk.write("pause.ts", "export const pause: number = 1;");
    desk.write("a.bench.ts", "import { bench } from 'vitest'; import { wait } from 'wait'; import { pause } from './pause';\nbench('a', () => wait(pause));");
    commit_all(&desk);
    desk.write("pause.ts", "export const pause: number = 30;");
    let summary = desk.run(&format!("run a.bench.ts --against HEAD {BRIEF}")).exits(0).json();
    assert!(result(&summary, "a [now]", "node")["ns_per_op"]["estimate"].as_f64().unwrap() > 25e6);
    assert_eq!(summary["comparisons"][0]["baseline"], "a [HEAD]");
}
