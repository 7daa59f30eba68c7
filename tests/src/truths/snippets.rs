//! Snippet files, and the workloads in WAT, C and C++, Google Benchmark's among them.

use super::axes::{AskedBy, Trait, WrittenAs};
use super::workload::{Files, INPUT_COST, Workload};

/// `keys` stand at the top of the file, and `case_keys` gives those of a case by its name.
pub fn snippet_file(
    workload: &Workload,
    mut keys: toml::Table,
    case_keys: impl Fn(&str) -> toml::Table,
) -> (&'static str, String) {
    if workload.row.asked_by == AskedBy::Sweep {
        keys.extend(toml::toml! { params = { len = "3..300" } });
    }
    let case = |name: &&str| {
        let mut case = case_keys(name);
        // A cold start needs each rival to load its own code.
        if let (AskedBy::ColdStart, Some(setup)) =
            (workload.row.asked_by, keys.get("setup").and_then(toml::Value::as_str))
        {
            case.insert("setup".into(), format!("{setup}\n// {name}\n").into());
        }
        case.into_iter().chain([("name".into(), (*name).into())]).collect()
    };
    let cases: Vec<toml::Table> = workload.cases().iter().map(case).collect();
    let file: toml::Table = keys.into_iter().chain([("case".into(), cases.into())]).collect();
    ("snippet.toml", file.to_string())
}

pub fn wat_files(workload: &Workload) -> Files {
    let start = match workload.row.with {
        Trait::ChangesInput => "(i32.load (i32.const 0))",
        _ => "(i32.const 1)",
    };
    let case = |name: &str| {
        let steps = workload.steps() * if name == "second" { workload.factor } else { 1 };
        let code = format!(
            r#"(module (memory 1) (func (export "bench") (result i32) (local $hash i32) (local $left i32)
  (local.set $hash {start})
  (local.set $left (i32.const {steps}))
  (loop $next
    (local.set $hash (i32.mul (i32.xor (i32.shr_u (local.get $hash) (i32.const 7)) (local.get $left)) (i32.const 1540483477)))
    (br_if $next (local.tee $left (i32.sub (local.get $left) (i32.const 1)))))
  (i32.store (i32.const 0) (local.get $hash))
  (local.get $hash)))"#
        );
        toml::toml! { code = code }
    };
    vec![snippet_file(workload, toml::toml! { language = "wat" }, case)]
}

pub fn c_files(workload: &Workload) -> Files {
    let (with, steps) = (workload.row.with, workload.steps());
    let language = if workload.row.written_as == WrittenAs::CSnippet { "c" } else { "cpp" };
    let in_setup = match with {
        Trait::RandomSetup => format!("factor = {}; static uint32_t drawn; if (!drawn) drawn = 1 + rand() % 1000; steps = {steps} + {steps} * drawn / 300;", workload.factor),
        Trait::DataFile => {
            r#"FILE *file = fopen("factor.txt", "r"); if (fscanf(file, "%u", &factor) != 1) abort(); fclose(file);"#.into()
        }
        Trait::Import => "factor = FACTOR;".into(),
        _ => format!("factor = {};", workload.factor),
    };
    let for_trait = match with {
        Trait::Import => "#include \"factor.h\"",
        Trait::Threads => {
            "#include <pthread.h>\nstatic void *in_thread(void *count) { state = work(1, (uintptr_t)count); return 0; }"
        }
        _ => "",
    };
    let setup = format!(
        "#include <stdio.h>
#include <stdlib.h>
uint32_t steps = {steps}, factor, state, is_fresh;
static uint32_t work(uint32_t hash, uint32_t count) {{
  for (uint32_t i = 0; i < count; i++) hash = ((hash >> 7) ^ i) * 1540483477u;
  return hash;
}}
{for_trait}
void setup(void) {{
  {in_setup}
#ifdef __OPTIMIZE_SIZE__
  factor = 1;
#endif
}}"
    );
    let code_of = |name: &str| {
        let count = if name == "second" { "steps * factor".into() } else { workload.steps_of_first("len") };
        let count = format!("black_box({count})");
        match with {
            Trait::InputForEachCall => {
                format!("uint32_t count = {count} * is_fresh; is_fresh = 0; return work(state, count);")
            }
            Trait::Threads => format!(
                "pthread_t thread; pthread_create(&thread, 0, in_thread, (void *)(uintptr_t){count}); pthread_join(thread, 0); return state;"
            ),
            Trait::ChangesInput => format!("return state = work(state, {count});"),
            _ => format!("return work(1, {count});"),
        }
    };
    let each = (with == Trait::InputForEachCall)
        .then(|| format!("state = work(1, black_box(steps) * {INPUT_COST}); is_fresh = 1;"));
    let main = if workload.row.written_as == WrittenAs::GoogleBenchmark {
        ("bench.cc", benchmark_file(workload, &setup, each, code_of))
    } else {
        let mut keys = toml::toml! { language = language setup = setup };
        keys.extend(each.map(|each| ("each".into(), each.into())));
        snippet_file(workload, keys, |name| toml::Table::from_iter([("code".into(), code_of(name).into())]))
    };
    let other = match with {
        Trait::DataFile => Some(("factor.txt", workload.factor.to_string())),
        Trait::Import => Some(("factor.h", format!("#define FACTOR {}", workload.factor))),
        _ => None,
    };
    [main].into_iter().chain(other).collect()
}

fn benchmark_file(
    workload: &Workload,
    setup: &str,
    each: Option<String>,
    code_of: impl Fn(&str) -> String,
) -> String {
    let each =
        each.map(|code| format!("loop.PauseTiming(); {code} loop.ResumeTiming();")).unwrap_or_default();
    let is_sweep = workload.row.asked_by == AskedBy::Sweep;
    let (len, sizes) =
        if is_sweep { ("loop.range(0)", "->RangeMultiplier(3)->Range(3, 300)") } else { ("0", "") };
    let function = |name: &str| {
        format!(
            "static void {name}(benchmark::State &loop) {{
  setup();
  uint32_t len = {len};
  for (auto _ : loop) {{ {each} benchmark::DoNotOptimize([&] {{ {} }}()); }}
}}
BENCHMARK({name}){sizes};",
            code_of(name)
        )
    };
    let black_box =
        "static uint32_t black_box(uint32_t value) { benchmark::DoNotOptimize(value); return value; }";
    format!(
        "#include <benchmark/benchmark.h>\n{black_box}\n{setup}\n{}BENCHMARK_MAIN();",
        workload.for_each_case(function)
    )
}
