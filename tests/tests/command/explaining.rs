use crate::BRIEF;
use serde_json::Value;
use tickbench_tests::command::{Desk, result};

fn counting_to(name: &str, count: u32) -> String {
    let body = format!(
        "(loop (br_if 0 (i32.lt_u (local.tee 0 (i32.add (local.get 0) (i32.const 1))) (i32.const {count}))))"
    );
    format!(
        "[[case]]\nname = '{name}'\ncode = '(module (func (export \"bench\") (result i32) (local i32) {body} local.get 0))'\n"
    )
}

#[test]
fn wasm_instructions_are_counted_exactly_in_every_engine() {
    let desk = Desk::default();
    desk.write("s.toml", format!("language = 'wat'\n{}{}", counting_to("a", 100), counting_to("b", 110)));
    let summary = desk.run(&format!("run s.toml --on node,firefox --counters {BRIEF}")).exits(0).json();
    for target in ["node", "firefox"] {
        let count = |name| {
            result(&summary, name, target)["events"]["wasm-instructions"]["estimate"].as_f64().unwrap()
        };
        // The loop's body has seven instructions.
        assert_eq!(count("b") - count("a"), 10.0 * 7.0);
    }
}

fn function_names(profiles: &Value) -> Vec<&str> {
    profiles["profiles"][0]["functions"]
        .as_array()
        .unwrap()
        .iter()
        .map(|function| function["name"].as_str().unwrap())
        .collect()
}

#[test]
fn a_profile_names_the_users_function_and_is_shown_again_in_every_format() {
    let desk = Desk::default();
    let setup =
        "function churn(n) { let s = 1; for (let i = 0; i < n; i++) s = Math.imul(s, 31) ^ i; return s; }";
    desk.write(
        "s.toml",
        format!("setup = '{setup}'\n[[case]]\nname = '<a>'\ncode = 'return churn(100000);'\n"),
    );
    for target in ["node", "chromium"] {
        let profiles =
            desk.run(&format!("profile s.toml --on {target} --format json --out p.json")).exits(0).json();
        assert!(function_names(&profiles).iter().any(|name| name.contains("churn")), "{profiles:#}");
    }
    for format in ["text", "folded", "speedscope", "svg", "html"] {
        let shown = desk.run(&format!("profile p.json --format {format}")).exits(0).stdout;
        assert!(
            shown.contains("churn") && shown.contains("<a>") != ["svg", "html"].contains(&format),
            "{shown}"
        );
    }
    desk.run("profile s.toml --on firefox").refuses("firefox");
}

#[test]
fn machine_code_stands_beside_the_wasm() {
    let listing = Desk::default().run("code --filter ^dead/baseline --on native").exits(0).stdout;
    assert!(["on native", "ret", "local.get"].iter().all(|word| listing.contains(word)), "{listing}");
}
