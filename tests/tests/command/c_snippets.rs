//! C and C++, and snippets of several languages.

use crate::BRIEF;
use tickbench_tests::command::{Desk, error, finish, result};

#[test]
fn four_languages_are_rivals_with_one_answer_and_the_compiled_ones_also_run_natively() {
    let line = format!(
        "run @crates/course/lessons/snippets/8-four-languages.toml --on native,chromium -p len=500 {BRIEF}"
    );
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
fn each_fills_the_input_of_every_call_and_no_assertion_is_timed() {
    let desk = Desk::default();
    desk.write(
        "s.toml",
        r##"
        language = "c"
        setup = """
        #include <assert.h>
        static inline void check(int n) { assert(n == 5); }
        #undef NDEBUG
        #include <assert.h>
        int left;"""
        each = "left = 1;"
        case = [
          { name = "shared", code = "assert(left-- == 1); return 1;" },
          { name = "own", each = "left = 2;", code = "assert(left-- == 2); return 1;" },
          { name = "released", code = "check(left); return 1;" },
          { name = "asked for", code = "left++;\nassert(left == 5);" },
        ]"##,
    );
    let summary = desk.run(&format!("run s.toml --on native,node {BRIEF}")).exits(1).json();
    for target in ["native", "node"] {
        assert_eq!(["shared", "own", "released"].map(|name| error(&summary, name, target)), [""; 3]);
        let failure = error(&summary, "asked for", target);
        assert!(failure.contains("line 2: assert(left == 5) failed"), "{failure}");
    }
    let tested = desk.run("run s.toml --on native --test --format json").exits(1).json();
    assert!(error(&tested, "released", "native").contains("setup line 2: assert(n == 5) failed"));
}

#[test]
fn only_a_case_that_uses_up_its_input_changes_state_and_rivals_get_the_same_random_input() {
    let desk = Desk::default();
    desk.write(
        "s.toml",
        r##"
        language = "cpp"
        setup = """
        #include <random>
        #include <sstream>
        unsigned left = 3000000, drawn = std::random_device{}();
        char *untouched;
        void setup() { untouched = new char[1 << 20]; }"""
        case = [
          { name = "drains", code = "while (black_box(left)) left--; return drawn;" },
          { name = "refilled", each = "left = 30000;", code = "while (black_box(left)) left--; return drawn;" },
          { name = "writes", code = "if (!left) return 0; for (int i = 0; i < 1 << 20; i += 16) black_box(untouched)[i] = 1; return drawn;" },
          { name = "prints", code = "std::ostringstream text; text << left; return drawn;" },
        ]"##,
    );
    let summary = desk.run("run s.toml --on native,node -f 2 --out r.json --format json").exits(0).json();
    for target in ["native", "node"] {
        let is_flagged =
            |name| result(&summary, name, target)["warnings"].to_string().contains("state-changes");
        assert_eq!(
            ["drains", "refilled", "writes", "prints"].map(is_flagged),
            [true, false, false, false],
            "{target}"
        );
    }
    let record: serde_json::Value = serde_json::from_str(&desk.read("r.json")).unwrap();
    for first_round in &record["rounds"].as_array().unwrap()[..2] {
        let forks = first_round["forks"].as_array().unwrap();
        let answers: Vec<&str> = forks.iter().filter_map(|fork| fork["answer"]["preview"].as_str()).collect();
        assert_eq!(answers, [answers[0]; 4]);
    }
}

#[test]
fn the_compiler_may_have_arguments_and_gcc_runs_what_it_cannot_inline() {
    let desk = Desk::default();
    desk.write(
        "s.toml",
        r#"
        language = "c"
        params = { size = 100000 }
        case = [
          { name = "alloca", code = "char *bytes = __builtin_alloca(size); black_box(bytes)[0] = ONE;" },
          { name = "goto", code = "static void *to[] = { &&a, &&b }; goto *to[size & 1]; a: return 1; b: return 2;" },
        ]"#,
    );
    let run =
        |compiler: &str| finish(desk.command("run s.toml -f 1 -i 1 -wi 0 -bs 1000").env("CC", compiler));
    let said = run("env cc -DONE=1 -O2 -fwrapv").exits(0).stdout;
    assert!(said.contains("opt-level=2 natively") && said.contains(" -fwrapv, with macros"), "{said}");
    run("no-such-cc -O2").refuses("CC is \"no-such-cc -O2\"");
}

#[test]
fn every_programs_error_is_in_the_users_terms() {
    let desk = Desk::default();
    desk.write(
        "s.toml",
        r##"
        params = { index = 1 }
        case = [
          { name = "a", language = "c", setup = "int lost(int);", code = "return lost(1);" },
          { name = "b", language = "c", setup = "#include <strings.h>", code = "return 1;" },
          { name = "c", language = "cpp", code = "if (index) return 0;\nreturn \"text\";" },
        ]"##,
    );
    for target in ["native", "node"] {
        let said = desk.run(&format!("run s.toml --on {target}")).exits(2).stderr;
        let expected = [
            "add it to the sources\na, line 1",
            "the param \"index\" needs another name",
            "convert one of them\nc, line 2",
        ];
        assert_eq!(expected.map(|part| said.contains(part)), [true; 3], "{said}");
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
