//! The workloads in JavaScript: a snippet, or a bench file of another harness.

use super::axes::{Trait, WrittenAs};
use super::snippets::snippet_file;
use super::workload::{Files, INPUT_COST, Workload};

const STEP: &str = "(hash, i) => Math.imul((hash >>> 7) ^ i, 1540483477)";
const WORK: &str = "function work(hash, count) { for (let i = 0; i < count; i++) hash = Math.imul((hash >>> 7) ^ i, 1540483477); return hash; }";

pub fn files(workload: &Workload) -> Files {
    let main = match workload.row.written_as {
        WrittenAs::JsSnippet => snippet(workload, "js"),
        WrittenAs::TsSnippet => snippet(workload, "ts"),
        WrittenAs::Eval => ("factor.mjs", format!("export const factor = {};", workload.factor)),
        WrittenAs::PlainModule => ("work.mjs", plain_module(workload)),
        _ => ("work.bench.mjs", bench_file(workload)),
    };
    let factor = workload.factor;
    let beside = match workload.row.with {
        Trait::DataFile => Some(("factor.json", format!("{{ \"factor\": {factor} }}"))),
        Trait::Import => {
            Some(("library.mjs", format!("export const factor = {factor};\nexport const step = {STEP};")))
        }
        _ => None,
    };
    [main].into_iter().chain(beside).collect()
}

fn setup(workload: &Workload) -> String {
    let (with, is_browser) = (workload.row.with, workload.row.target.is_browser());
    let factor = match with {
        // A browser has no files, so there the bundle holds it.
        Trait::DataFile if is_browser => "import data from './factor.json'; const factor = data.factor;".into(),
        Trait::DataFile => {
            "import { readFileSync } from 'node:fs'; const { factor } = JSON.parse(readFileSync('factor.json', 'utf8'));".into()
        }
        Trait::Import => "import { factor, step } from './library.mjs';".into(),
        // The typed line is the same for both sides, so what changes must be in a file.
        _ if workload.row.written_as == WrittenAs::Eval => "import { factor } from './factor.mjs';".into(),
        _ => format!("const factor = {};", workload.factor),
    };
    let more = match with {
        Trait::RandomSetup => "steps += Math.floor(3 * steps * Math.random());".into(),
        Trait::InputForEachCall => {
            format!(
                "const makeInput = () => ({{ hash: work(1, steps * {INPUT_COST}), isFresh: 1 }});\nlet next;"
            )
        }
        Trait::Threads if is_browser => format!(
            "const worker = new Worker('data:text/javascript,' + encodeURIComponent('{WORK} onmessage = (event) => postMessage(work(1, event.data));'));\n\
             const inWorker = (count) => new Promise((resolve) => {{ worker.onmessage = (event) => resolve(event.data); worker.postMessage(count); }});"
        ),
        // The worker keeps the program alive only while it works.
        Trait::Threads => format!(
            "import {{ Worker }} from 'node:worker_threads';\n\
             const worker = new Worker('{WORK} const port = require(\"node:worker_threads\").parentPort; port.on(\"message\", (count) => port.postMessage(work(1, count)));', {{ eval: true }});\n\
             worker.unref();\n\
             const inWorker = (count) => new Promise((resolve) => {{ worker.ref(); worker.once('message', (hash) => {{ worker.unref(); resolve(hash); }}); worker.postMessage(count); }});"
        ),
        Trait::ChangesInput => "const state = [1];".into(),
        _ => String::new(),
    };
    format!("{factor}\n{WORK}\nlet steps = {};\n{more}", workload.steps())
}

/// Statements that leave their result in `hash`. Where each call has an input, that is `input`.
fn body(workload: &Workload, name: &str) -> String {
    let count = if name == "second" { "steps * factor" } else { "steps" };
    match workload.row.with {
        Trait::InputForEachCall => {
            format!("const hash = work(input.hash, {count} * input.isFresh); input.isFresh = 0;")
        }
        Trait::Threads => format!("const hash = await inWorker({count});"),
        Trait::Import if name == "second" => {
            format!("let hash = 1; for (let i = 0, count = {count}; i < count; i++) hash = step(hash, i);")
        }
        Trait::Async => format!("await null; const hash = work(1, {count});"),
        Trait::ChangesInput => format!("const hash = (state[0] = work(state[0], {count}));"),
        _ => format!("const hash = work(1, {count});"),
    }
}

fn snippet(workload: &Workload, language: &str) -> (&'static str, String) {
    let mut setup = setup(workload);
    if language == "ts" {
        setup = setup.replace("let steps =", "let steps: number =");
    }
    let mut keys = toml::toml! { language = language setup = setup };
    if workload.row.with == Trait::InputForEachCall {
        keys.insert("each".into(), "makeInput()".into());
    }
    snippet_file(workload, keys, |name| {
        let code = body(workload, name) + " return hash;";
        toml::toml! { code = code }
    })
}

pub fn eval_arguments(workload: &Workload) -> Vec<String> {
    let mut arguments = vec!["--setup".into(), setup(workload)];
    if workload.row.with == Trait::InputForEachCall {
        arguments.extend(["--each".into(), "makeInput()".into()]);
    }
    arguments.extend(workload.cases().iter().map(|name| body(workload, name) + " hash"));
    arguments
}

fn plain_module(workload: &Workload) -> String {
    let keyword = if matches!(workload.row.with, Trait::Async | Trait::Threads) { "async " } else { "" };
    let case =
        |name: &str| format!("export {keyword}function {name}() {{ {} return hash; }}", body(workload, name));
    format!("{}\n{}", setup(workload), workload.for_each_case(case))
}

fn bench_file(workload: &Workload) -> String {
    let has_input = workload.row.with == Trait::InputForEachCall;
    let is_async = matches!(workload.row.with, Trait::Async | Trait::Threads);
    let function = |name: &str, parameter: &str, before: &str, after: &str| {
        let keyword = if is_async { "async " } else { "" };
        format!(
            "{keyword}({parameter}) => {{ {before} {} globalThis.kept = hash; {after} }}",
            body(workload, name)
        )
    };
    let plain = |name: &str| function(name, "", "", "");
    let with_hook = |name: &str| function(name, "", "const input = next;", "");
    let case = |name: &str| match workload.row.written_as {
        WrittenAs::Vitest if has_input => format!(
            "bench('{name}', {}, {{ setup(task) {{ task.opts.beforeEach = () => {{ next = makeInput(); }}; }} }});",
            with_hook(name)
        ),
        WrittenAs::Tinybench if has_input => {
            format!("bench.add('{name}', {}, {{ beforeEach() {{ next = makeInput(); }} }});", with_hook(name))
        }
        WrittenAs::Tinybench => format!("bench.add('{name}', {});", plain(name)),
        WrittenAs::Mitata if has_input => format!(
            "bench('{name}', function* () {{ yield {{ [0]: makeInput, bench: {} }}; }});",
            function(name, "input", "", "")
        ),
        WrittenAs::BenchmarkJs if is_async => {
            format!(
                "suite.add('{name}', {{ defer: true, fn: {} }});",
                function(name, "call", "", "call.resolve();")
            )
        }
        WrittenAs::BenchmarkJs => format!("suite.add('{name}', {});", plain(name)),
        WrittenAs::DenoBench if has_input => format!(
            "Deno.bench('{name}', {{ group: 'work' }}, {});",
            function(name, "b", "const input = makeInput(); b.start();", "b.end();")
        ),
        WrittenAs::DenoBench => format!("Deno.bench('{name}', {{ group: 'work' }}, {});", plain(name)),
        _ => format!("bench('{name}', {});", plain(name)),
    };
    let (import, start, end) = match workload.row.written_as {
        WrittenAs::Vitest => ("import { bench, describe } from 'vitest';", "describe('work', () => {", "});"),
        WrittenAs::Tinybench => {
            ("import { Bench } from 'tinybench';", "const bench = new Bench();", "await bench.run();")
        }
        WrittenAs::Mitata => {
            ("import { bench, group, run } from 'mitata';", "group('work', () => {", "});\nawait run();")
        }
        WrittenAs::BenchmarkJs => {
            ("import Benchmark from 'benchmark';", "const suite = new Benchmark.Suite();", "suite.run();")
        }
        _ => ("", "", ""),
    };
    format!("{import}\n{}\n{start}\n{}{end}\n", setup(workload), workload.for_each_case(case))
}
