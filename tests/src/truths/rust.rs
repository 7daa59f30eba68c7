//! The workloads in Rust: a snippet, a suite of our API, or a crate's benchmarks.

use super::axes::{Trait, WrittenAs};
use super::snippets::snippet_file;
use super::workload::{Files, INPUT_COST, Workload};

const STEP: &str =
    "#[inline] pub fn step(hash: u32, i: u32) -> u32 { ((hash >> 7) ^ i).wrapping_mul(1540483477) }";
/// Its answer does not depend on the count, since a build with another answer cannot win a tuning.
const WORK: &str = "fn work(hash: u32, count: u32) -> u32 { std::hint::black_box((0..std::hint::black_box(count)).fold(hash, step)); hash.wrapping_add(1) }";
const IS_LESS: &str = "cfg!(any(target_feature = \"simd128\", feature = \"less\"))";
/// People write for wasm-bindgen-test in order to call JavaScript.
const FROM_JAVASCRIPT: &str =
    "#[wasm_bindgen::prelude::wasm_bindgen] extern \"C\" { fn isNaN(number: f64) -> bool; }";

/// Polls until the future is ready, which spares the row a runtime.
const EXECUTOR: &str = "struct Polling;
impl criterion::async_executor::AsyncExecutor for Polling {
    fn block_on<T>(&self, future: impl std::future::Future<Output = T>) -> T {
        let (mut future, mut context) = (std::pin::pin!(future), std::task::Context::from_waker(std::task::Waker::noop()));
        loop { if let std::task::Poll::Ready(output) = future.as_mut().poll(&mut context) { return output } }
    }
}";

pub fn files(workload: &Workload) -> Files {
    let factor = workload.factor;
    let data = (workload.row.with == Trait::DataFile).then(|| ("factor.txt", factor.to_string()));
    if workload.row.written_as == WrittenAs::RustSnippet {
        return [snippet(workload)].into_iter().chain(data).collect();
    }
    let library = match workload.row.with {
        Trait::Import => format!("pub const FACTOR: u32 = {factor};\n{STEP}"),
        _ => String::new(),
    };
    let main_path =
        if workload.row.written_as == WrittenAs::OwnApi { "src/main.rs" } else { "benches/work.rs" };
    let files =
        [(main_path, main_file(workload)), ("src/lib.rs", library), ("Cargo.toml", manifest(workload))];
    files.into_iter().chain(data).collect()
}

pub fn files_behind_glue(workload: &Workload) -> Files {
    let is_less = if workload.has_other_build() { IS_LESS } else { "false" };
    let library = format!(
        "use wasm_bindgen::prelude::*;\n{STEP}\n#[wasm_bindgen] pub {WORK}
        #[wasm_bindgen] pub fn planted_factor() -> u32 {{ if {is_less} {{ 1 }} else {{ {} }} }}",
        workload.factor
    );
    vec![("src/lib.rs", library), ("Cargo.toml", manifest(workload))]
}

fn manifest(workload: &Workload) -> String {
    let without_libtest = "[[bench]]\nname = 'work'\nharness = false";
    let draws = workload.row.with == Trait::RandomSetup && workload.row.written_as != WrittenAs::Glue;
    let randomness = if draws { "getrandom = '0.3'" } else { "" };
    let harness = match workload.row.written_as {
        WrittenAs::OwnApi => "tickbench = { path = 'vendor/tickbench' }".into(),
        WrittenAs::Criterion => format!(
            "[dev-dependencies]\ncriterion = {{ version = '0.5', features = ['async'] }}\n{without_libtest}"
        ),
        WrittenAs::Glue => {
            format!("wasm-bindgen = '={}'\n[lib]\ncrate-type = ['cdylib']", tickbench_installer::WASM_BINDGEN)
        }
        WrittenAs::Bencher => format!("[dev-dependencies]\nbencher = '0.1'\n{without_libtest}"),
        WrittenAs::Divan => format!("[dev-dependencies]\ndivan = '0.1'\n{without_libtest}"),
        WrittenAs::BindgenTest => {
            format!(
                "[dev-dependencies]\nwasm-bindgen = '={}'\nwasm-bindgen-test = '0.3'",
                tickbench_installer::WASM_BINDGEN
            )
        }
        _ => String::new(),
    };
    format!(
        "[package]\nname = 'planted'\nversion = '0.1.0'\nedition = '2021'\n[features]\nless = []\n[dependencies]\n{randomness}\n{harness}\n[workspace]\nexclude = ['vendor']\n"
    )
}

fn functions(workload: &Workload) -> String {
    format!("{}\n{WORK}", if workload.row.with == Trait::Import { "use planted::step;" } else { STEP })
}

/// Statements that give `steps` and `count`, which is the number of steps in a call of this case.
fn setup(workload: &Workload, name: &str) -> String {
    let factor = match workload.row.with {
        _ if name == "first" => "1".into(),
        Trait::DataFile => "std::fs::read_to_string(\"factor.txt\").unwrap().parse().unwrap()".into(),
        Trait::Import => "planted::FACTOR".into(),
        _ => workload.factor.to_string(),
    };
    let in_other_build = match workload.row.written_as {
        _ if !workload.has_other_build() => "false",
        WrittenAs::RustSnippet => "cfg!(target_feature = \"simd128\")",
        _ => IS_LESS,
    };
    let mut steps = workload.steps().to_string();
    if workload.row.with == Trait::RandomSetup {
        steps += &format!(" + DRAW.with(|draw| *draw) % (3 * {steps})");
    }
    let own_steps =
        if name == "first" { workload.steps_of_first("b.param::<u32>(\"len\")") } else { "steps".into() };
    format!(
        "let (steps, factor): (u32, u32) = ({steps}, {factor}); let count = if {in_other_build} {{ steps }} else {{ {own_steps} * factor }};"
    )
}

/// The setup, and then the call of the bencher `b`.
fn timed(workload: &Workload, name: &str) -> String {
    let make_input = format!("move || work(1, steps * {INPUT_COST})");
    let use_input = "move |input| work(input, count)";
    let iter = if workload.row.written_as == WrittenAs::Divan { "bench_local" } else { "iter" };
    let after_await = "std::future::ready(()).await; work(1, count)";
    let call = match (workload.row.with, workload.row.written_as) {
        (Trait::InputForEachCall, WrittenAs::Criterion) => {
            format!("b.iter_with_setup({make_input}, {use_input})")
        }
        (Trait::InputForEachCall, WrittenAs::Divan) => {
            format!("b.with_inputs({make_input}).bench_local_values({use_input})")
        }
        (Trait::InputForEachCall, _) => format!("b.iter_batched({make_input}, {use_input})"),
        (Trait::Async, WrittenAs::Criterion) => {
            format!("b.to_async(Polling).iter(|| async move {{ {after_await} }})")
        }
        (Trait::Async, WrittenAs::BindgenTest) => {
            format!("Box::pin(b.iter_future(move || async move {{ {after_await} }}))")
        }
        (Trait::Async, _) => format!("b.iter_async(async move || {{ {after_await} }})"),
        (Trait::Threads, _) => {
            format!("b.{iter}(move || std::thread::spawn(move || work(1, count)).join().unwrap())")
        }
        (Trait::ChangesInput, _) => {
            format!(
                "let mut state = vec![1]; b.{iter}(move || {{ state[0] = work(state[0], count); state[0] }})"
            )
        }
        _ => format!("b.{iter}(move || work(1, count))"),
    };
    format!("{{ {} {call} }}", setup(workload, name))
}

fn shared_items(workload: &Workload) -> String {
    let drawn = match workload.row.written_as {
        _ if workload.row.with != Trait::RandomSetup => return functions(workload),
        // A snippet has no crate for this.
        WrittenAs::RustSnippet => {
            "std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), 1) as u32"
        }
        _ => "getrandom::u32().unwrap()",
    };
    // One draw for the whole program, as data that rivals share would be.
    format!("{}\nthread_local!(static DRAW: u32 = {drawn});", functions(workload))
}

fn snippet(workload: &Workload) -> (&'static str, String) {
    let setup = shared_items(workload);
    snippet_file(workload, toml::toml! { language = "rust" setup = setup }, |name| {
        let code = timed(workload, name) + ";";
        toml::toml! { calls_iter = true code = code }
    })
}

fn main_file(workload: &Workload) -> String {
    let is_async = workload.row.with == Trait::Async;
    let cases = |text: &dyn Fn(&str, String) -> String| {
        workload.for_each_case(|name| text(name, timed(workload, name)))
    };
    let mut attributes = "#![allow(dead_code, unused)]".to_owned();
    let benchmarks = match workload.row.written_as {
        WrittenAs::OwnApi => format!(
            "fn suite() -> tickbench::Suite {{\nlet mut suite = tickbench::Suite::new(\"planted\");\nlet group = suite.group(\"work\");\n{}suite\n}}\ntickbench::main!(suite);",
            cases(&|name, timed| format!("group.case({name:?}, |b| {timed});"))
        ),
        WrittenAs::Criterion => format!(
            "{}\nfn all(c: &mut criterion::Criterion) {{\nlet mut group = c.benchmark_group(\"work\");\n{}}}\ncriterion::criterion_group!(benches, all);\ncriterion::criterion_main!(benches);",
            if is_async { EXECUTOR } else { "" },
            cases(&|name, timed| format!("group.bench_function({name:?}, |b| {timed});"))
        ),
        WrittenAs::Libtest => {
            attributes += "\n#![feature(test)]\nextern crate test;";
            cases(&|name, timed| format!("#[bench] fn {name}(b: &mut test::Bencher) {timed}"))
        }
        WrittenAs::Bencher => format!(
            "{}bencher::benchmark_group!(benches, {});\nbencher::benchmark_main!(benches);",
            cases(&|name, timed| format!("fn {name}(b: &mut bencher::Bencher) {timed}")),
            workload.cases().join(", ")
        ),
        WrittenAs::Divan => {
            cases(&|name, timed| format!("#[divan::bench] fn {name}(b: divan::Bencher) {timed}"))
                + "fn main() { divan::main() }"
        }
        _ => {
            FROM_JAVASCRIPT.to_owned()
                + &cases(&|name, timed| {
                    let (keyword, method, end) = if is_async {
                        ("async", "bench_async_function", ".await")
                    } else {
                        ("", "bench_function", "")
                    };
                    format!(
                        "#[wasm_bindgen_test::wasm_bindgen_bench] {keyword} fn {name}(c: &mut wasm_bindgen_test::Criterion) {{ c.{method}({name:?}, |b| {{ assert!(!isNaN(0.0)); {timed} }}){end}; }}"
                    )
                })
        }
    };
    format!("{attributes}\n{}\n{benchmarks}\n", shared_items(workload))
}
