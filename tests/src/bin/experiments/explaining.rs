//! Whether profiles put the time where it is known to be, and whether `each` leaves its setup out.

use crate::{Options, header};
use serde_json::Value;
use std::time::Instant;
use tickbench_analysis::stats::median;
use tickbench_tests::command::{Desk, result};

const TARGETS: [&str; 5] = ["native", "chromium", "node", "deno", "chromium-wasm"];

/// Functions `part0` to `part5`, each a dependent chain of as many steps as it is told.
/// A case calls them with its own list of steps.
fn snippet(is_rust: bool, cases: &[[u32; 6]]) -> String {
    let function = |index: usize| match is_rust {
        true => format!(
            "#[inline(never)] fn part{index}(mut x: u32, steps: u32) -> u32 {{ \
             for _ in 0..steps {{ x = (x ^ (x >> 13)).wrapping_mul(100{index}1); }} x }}\n"
        ),
        false => format!(
            "function part{index}(x, steps) {{ \
             for (let i = 0; i < steps; i++) x = Math.imul(x ^ (x >>> 13), 100{index}1); return x; }}\n"
        ),
    };
    let (language, one) = if is_rust { ("rust", "black_box(1)") } else { ("js", "1") };
    let mut text =
        format!("language = '{language}'\nsetup = '''{}'''\n", (0..6).map(function).collect::<String>());
    for (number, steps) in cases.iter().enumerate() {
        let calls = (0..6).fold(one.to_owned(), |x, index| format!("part{index}({x}, {})", steps[index]));
        text += &format!("[[case]]\nname = 'case {number}'\ncode = 'return {calls};'\n");
    }
    text
}

fn profile(desk: &Desk, target: &str, cases: &[[u32; 6]]) -> Value {
    desk.write("parts.toml", snippet(target == "native" || target.ends_with("wasm"), cases));
    desk.run(&format!("profile parts.toml --on {} --format json", target.trim_end_matches("-wasm")))
        .exits(0)
        .json()
}

fn is_named(function: &Value, index: usize) -> bool {
    function["name"].as_str().is_some_and(|name| name.contains(&format!("part{index}")))
}

pub fn profiles(options: &Options) {
    header("Target | Shares of a 70/20/10 split | Doubled function named first | Time for a case");
    let (desk, repeats) = (Desk::default(), options.repeats.unwrap_or(20));
    for target in options.chosen(&TARGETS) {
        let split = &profile(&desk, target, &[[7_000, 2_000, 1_000, 0, 0, 0]])["profiles"][0];
        let share = |index: usize| {
            let functions = split["functions"].as_array().into_iter().flatten();
            let total_ns = functions
                .filter(|function| is_named(function, index))
                .map(|function| function["total_ns"].as_f64());
            let share =
                total_ns.flatten().fold(0.0, f64::max) / split["ns_per_op"].as_f64().unwrap_or(f64::NAN);
            format!("{:.1}", 100.0 * share)
        };
        let shares = [0, 1, 2].map(share).join(", ");

        let (mut found, mut seconds) = (0, Vec::new());
        for doubled in (0..6).cycle().take(repeats) {
            let (mut steps, started) = ([1_000; 6], Instant::now());
            steps[doubled] *= 2;
            found += usize::from(is_named(
                &profile(&desk, target, &[[1_000; 6], steps])["difference"][0],
                doubled,
            ));
            seconds.push(started.elapsed().as_secs_f64() / 2.0);
        }
        println!("| {target} | {shares} | {found} of {repeats} | {:.1} s |", median(seconds));
    }
}

/// The truth is a case that copies and sorts, less one that only copies, all three taking turns.
pub fn each(options: &Options) {
    const SNIPPET: &str = r#"
        setup = "const data = Array.from({ length: len }, (_, i) => (i * 7919) % 1009), rising = (a, b) => a - b;"
        params = { len = [10, 100, 10000] }
        case = [
            { name = "each", each = "data.slice()", code = "input.sort(rising)" },
            { name = "both", code = "data.slice().sort(rising)" },
            { name = "copy", code = "data.slice()" },
        ]"#;
    header("Sorting with `each` ÷ the truth | 10 numbers | 100 | 10,000");
    let desk = Desk::default();
    desk.write("sort.toml", SNIPPET);
    for target in options.chosen(&["node", "chromium", "firefox"]) {
        let ratios = [10, 100, 10_000].map(|len| {
            let summary =
                desk.run(&format!("run sort.toml --on {target} -p len={len} --format json")).exits(0).json();
            let [each, both, copy] = ["each", "both", "copy"].map(|name| {
                result(&summary, name, target)["ns_per_op"]["estimate"].as_f64().unwrap_or(f64::NAN)
            });
            format!("{:.2}", each / (both - copy))
        });
        println!("| {target} | {} |", ratios.join(" | "));
    }
}
