//! C and C++, and snippets of several languages.

use crate::BRIEF;
use tickbench_tests::command::{Desk, error, result};

#[test]
fn four_languages_are_rivals_with_one_answer_and_the_compiled_ones_also_run_natively() {
    let line =
        format!("run @crates/lessons/snippets/8-four-languages.toml --on native,chromium -p len=500 {BRIEF}");
    let summary = Desk::default().run(&line).exits(0).json();
    let compiled = ["Rust", "C", "C++"].into_iter().flat_map(|name| [(name, "native"), (name, "chromium")]);
    for (name, target) in compiled.chain([("JavaScript", "chromium")]) {
        let line = result(&summary, name, target);
        assert!(
            line["ns_per_op"]["low"].is_number() && !line["warnings"].to_string().contains("results-differ"),
            "{line}"
        );
    }
    let comparisons = summary["comparisons"].as_array().unwrap();
    assert_eq!(
        comparisons
            .iter()
            .filter(|line| line["target"] == "chromium" && line["baseline"] == "JavaScript")
            .count(),
        3
    );
}

#[test]
fn a_c_case_gets_its_params_and_its_setup_and_fails_alone() {
    let desk = Desk::default();
    desk.write(
        "s.toml",
        "language = 'c'\nsetup = 'static int n; void setup(void) { n = len; }'\nparams = { len = [7] }\n\
         [[case]]\nname = 'right'\ncode = 'if (black_box(n) != 7) __builtin_trap(); return n;'\n\
         [[case]]\nname = 'other'\ncode = 'return black_box(n) + 1;'\n\
         [[case]]\nname = 'traps'\ncode = '__builtin_trap();'",
    );
    let summary = desk.run(&format!("run s.toml --on native,node {BRIEF}")).exits(1).json();
    for target in ["native", "node"] {
        assert_eq!(error(&summary, "right", target), "");
        assert!(result(&summary, "other", target)["warnings"].to_string().contains("results-differ"));
        assert_ne!(error(&summary, "traps", target), "");
    }
}

#[test]
fn unused_work_is_left_out_of_the_code_and_a_build_changes_it() {
    let desk = Desk::default();
    let sum = "unsigned s = 0; for (int i = 0; i < 1000; i++) s += data[i];";
    desk.write(
        "s.toml",
        format!(
            "language = 'c'\nsetup = 'unsigned data[1000]; void setup(void) {{ black_box(data)[0] = 1; }}'\n\
             [[case]]\nname = 'kept'\ncode = '{sum} return s;'\n[[case]]\nname = 'dead'\ncode = '{sum}'"
        ),
    );
    let code = |more: &str| desk.run(&format!("code s.toml --on node {more}")).exits(0).stdout;
    assert!(!code("--filter dead").contains("load"));
    let both = code("--filter kept --build simd128");
    assert!(both.contains("i32.load") && both.contains("i32x4.add"), "{both}");
}

#[test]
fn a_compile_error_names_the_users_line() {
    let desk = Desk::default();
    desk.write("s.toml", "language = 'cpp'\n[[case]]\nname = 'a'\ncode = '''\nint x = 1;\nreturn nope;'''");
    for target in ["native", "node"] {
        desk.run(&format!("run s.toml --on {target}")).refuses("a, line 2");
    }
}

#[test]
fn a_stored_link_of_several_programs_runs_with_its_own_builds() {
    let link =
        std::fs::read_to_string(tickbench_tests::in_workspace("tests/fixtures/programs-1.link")).unwrap();
    let summary = Desk::default().run(&format!("run {} --on chromium {BRIEF}", link.trim())).exits(0).json();
    for name in ["c", "cpp", "js"] {
        assert!(result(&summary, name, "chromium")["ns_per_op"]["low"].is_number());
    }
}
