//! A call's time on each side of wasm's boundary.

use crate::numbers::time;
use crate::render::printable;
use serde::Serialize;
use tickbench_model::record::Stacks;

const NAMED_FUNCTIONS: usize = 3;

/// Times are per call of the case.
#[derive(Serialize)]
pub struct Totals<'a> {
    wasm_ns: f64,
    glue_ns: f64,
    other_javascript_ns: f64,
    /// Parts of the glue's time, the dearest first.
    conversions: Vec<Conversion<'a>>,
}

#[derive(Serialize)]
struct Conversion<'a> {
    of: &'a str,
    ns: f64,
    functions: Vec<&'a str>,
}

pub fn totals(stacks: &Stacks) -> Option<Totals<'_>> {
    let boundary = stacks.boundary.as_ref()?;
    let ns = |samples: f64| samples * stacks.call_ns / stacks.sample_count().max(1.0);
    let mut conversions = Vec::new();
    for (of, by_function) in &boundary.conversions {
        let mut functions: Vec<&str> = by_function.keys().map(String::as_str).collect();
        functions.sort_by_key(|name| std::cmp::Reverse(by_function[*name]));
        functions.truncate(NAMED_FUNCTIONS);
        conversions.push(Conversion {
            of,
            ns: ns(by_function.values().copied().map(f64::from).sum()),
            functions,
        });
    }
    conversions.sort_by(|a, b| b.ns.total_cmp(&a.ns));
    let [wasm_ns, glue_ns, other_javascript_ns] =
        [boundary.in_wasm, boundary.in_glue, boundary.in_other_javascript].map(|samples| ns(samples.into()));
    Some(Totals { wasm_ns, glue_ns, other_javascript_ns, conversions })
}

/// Conversions below `least_ns` are left out.
pub fn lines(stacks: &Stacks, least_ns: f64) -> Vec<String> {
    let Some(totals) = totals(stacks) else { return Vec::new() };
    let line = |ns: f64, what: &str| {
        format!("  {:>9}  {:>4.0}%  {}", time(ns), 100.0 * ns / stacks.call_ns, printable(what))
    };
    let conversions = totals.conversions.iter().filter(|conversion| conversion.ns > least_ns);
    [line(totals.wasm_ns, "wasm"), line(totals.glue_ns, "glue")]
        .into_iter()
        .chain(
            conversions.map(|it| line(it.ns, &format!("  of that, {}: {}", it.of, it.functions.join(", ")))),
        )
        .chain([line(totals.other_javascript_ns, "other JavaScript"), String::new()])
        .collect()
}
