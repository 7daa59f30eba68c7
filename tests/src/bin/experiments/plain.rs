//! Whether a snippet runs as fast as the same text in a plain script. The rival is a worker that holds
//! only that script, with its own loop, so the two take turns like any other cases.

use crate::{Options, header, records};
use tickbench_analysis::analyse;
use tickbench_report::numbers;
use tickbench_tests::command::{Desk, finish};

struct Text {
    name: &'static str,
    setup: &'static str,
    body: &'static str,
    /// Calls that take about 5 ms, which hides the cost of a message to the worker.
    calls: u32,
}

const TEXTS: [Text; 5] = [
    Text {
        name: "Globals",
        setup: "const data = Array.from({ length: 1000 }, (_, i) => i - 500);",
        body: "let s = 0; for (let i = 0; i < 1000; i++) s += Math.abs(data[i]); return s;",
        calls: 8_000,
    },
    Text {
        name: "Closures",
        setup: "const scale = 3, data = new Int32Array(1000).fill(7); let seen = 0; function step(x) { seen = seen + 1 | 0; return x * scale; }",
        body: "let s = 0; for (let i = 0; i < data.length; i++) s += step(data[i]); return s;",
        calls: 6_000,
    },
    Text {
        name: "Built-ins",
        setup: "const text = JSON.stringify({ id: 1, tags: ['a', 'b'] });",
        body: "return Object.keys(JSON.parse(text)).length + Number.parseInt('12', 10);",
        calls: 20_000,
    },
    Text {
        name: "Async",
        setup: "const load = async (id) => id;",
        body: "return await load(1) + await load(2);",
        calls: 30_000,
    },
    Text {
        name: "The loop",
        setup: "let x = 1;",
        body: "return x = Math.imul(x, 31) + 7 & 0xffff;",
        calls: 3_000_000,
    },
];

fn snippet(text: &Text) -> String {
    let Text { setup, body, calls, .. } = text;
    let (r#async, r#await) = if body.contains("await") { ("async", "await") } else { ("", "") };
    let script = format!(
        "{setup} {async} function body() {{ {body} }} const kept = new Float64Array(1);
        onmessage = {async} () => {{ for (let i = 0; i < {calls}; i++) kept[0] = {await} body(); postMessage(0); }};"
    );
    format!(
        "settings = {{ check-answers = false, check-state = false }}
        setup = '''{setup} let plain; const script = `{script}`;'''
        [[case]]
        name = 'plain'
        code = '''plain ??= new Worker('data:text/javascript,' + encodeURIComponent(script));
            return new Promise((done) => {{ plain.onmessage = done; plain.postMessage(0); }});'''
        [[case]]
        name = 'snippet'
        code = '''{body}'''"
    )
}

pub fn plain(options: &Options) {
    header(&format!("Snippet ÷ plain script | {}", TEXTS.map(|text| text.name).join(" | ")));
    let desk = Desk::default();
    for target in options.chosen(&["chromium", "firefox", "webkit"]) {
        let cells = TEXTS.map(|text| {
            desk.write("plain.toml", snippet(&text));
            let record =
                records(&desk, &format!("plain.toml --on {target} -f 6 -wi 15 -w 10ms -i 12 -r 5ms"), 1)
                    .remove(0);
            let typical = analyse(&record).set_results[0].comparisons[0].typical.expect("they took turns");
            numbers::with_bounds(typical.scaled(f64::from(text.calls)), "")
        });
        println!("| {target} | {} |", cells.join(" | "));
    }
}

/// Whether `slow-engine` tells an engine that is kept from optimising from one that is not.
pub fn probe(_: &Options) {
    header("Chromium | Warnings");
    let desk = Desk::default();
    for flags in ["", "--js-flags=--liftoff-only"] {
        let mut command = desk.command("run --filter ^dead/returned --on chromium --format json");
        let summary = finish(command.env("TICKBENCH_CHROMIUM_FLAGS", flags)).exits(0).json();
        println!("| {flags} | {} |", summary["results"][0]["warnings"]);
    }
}
