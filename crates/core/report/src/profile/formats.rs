//! Profiles in each output format.

use super::{LEAST_SHOWN_SHARE, SHOWN_FUNCTIONS};
use super::{boundary, changes, flame, functions, is_native, main_changes, names, pair, timed, title};
use crate::numbers::{self, signed_time, time};
use crate::render::printable;
use maud::{DOCTYPE, html};
use serde_json::json;
use std::collections::{BTreeMap, BTreeSet};
use tickbench_model::record::Stacks;
use tickbench_model::tuning::UNEXPLAINED;

pub const FORMATS: [&str; 6] = ["text", "json", "svg", "html", "folded", "speedscope"];

/// `format` is one of [`FORMATS`].
pub fn render(format: &str, profiles: &[Stacks]) -> String {
    match format {
        "json" => format!("{:#}\n", as_json(profiles)),
        "svg" => flame::graphs(profiles).into_string() + "\n",
        "html" => page(profiles),
        "folded" => profiles.iter().map(folded).collect(),
        "speedscope" => speedscope(profiles).to_string() + "\n",
        _ => text(profiles),
    }
}

fn text(profiles: &[Stacks]) -> String {
    let mut lines = Vec::new();
    for stacks in profiles {
        let samples = numbers::count(stacks.sample_count());
        lines.push(format!("{}: {} a call, from {samples} samples", title(stacks), time(stacks.call_ns)));
        let least_ns = LEAST_SHOWN_SHARE * stacks.call_ns;
        lines.extend(boundary::lines(stacks, least_ns));
        lines.push(format!("  {:>9}  {:>5}  {:>12}  function", "itself", "share", "with callees"));
        for function in
            functions(stacks).iter().take(SHOWN_FUNCTIONS).filter(|function| function.self_ns > least_ns)
        {
            let share = 100.0 * function.self_ns / stacks.call_ns;
            let [own, total] = [function.self_ns, function.total_ns].map(time);
            lines.push(format!(
                "  {own:>9}  {share:>4.0}%  {total:>12}  {}",
                printable(&names::short(function.name))
            ));
        }
        lines.push(String::new());
    }
    if let Some([baseline, candidate]) = &pair(profiles) {
        let extra = signed_time(candidate.call_ns - baseline.call_ns);
        lines.push(format!("From {} to {}: {extra} a call", title(baseline), title(candidate)));
        lines.push(format!("  {:>10}  {:>9}  {:>9}  function", "change", "from", "to"));
        for change in main_changes(baseline, candidate, SHOWN_FUNCTIONS) {
            let is_longer_in_wasm = is_native(baseline) != is_native(candidate)
                && is_native(baseline) == (change.extra_ns() > 0.0);
            let cause = change.cause.as_deref().or(is_longer_in_wasm.then_some(UNEXPLAINED));
            let [from, to] = [change.baseline_ns, change.candidate_ns]
                .map(|ns| if ns > 0.0 { time(ns) } else { "unseen".into() });
            let function =
                names::short(&change.name) + &cause.map(|cause| format!(": {cause}")).unwrap_or_default();
            let extra = signed_time(change.extra_ns());
            lines.push(format!("  {extra:>10}  {from:>9}  {to:>9}  {}", printable(&function)));
        }
    }
    lines.join("\n").trim_end().to_owned() + "\n"
}

fn as_json(profiles: &[Stacks]) -> serde_json::Value {
    let one = |stacks: &Stacks| json!({ "name": stacks.name, "target": stacks.target, "ns_per_op": stacks.call_ns, "functions": functions(stacks), "boundary": boundary::totals(stacks) });
    let difference = pair(profiles).map(|[baseline, candidate]| changes(&baseline, &candidate));
    json!({ "profiles": profiles.iter().map(one).collect::<Vec<_>>(), "difference": difference })
}

fn page(profiles: &[Stacks]) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { "Where the time went" }
                style { ":root { color-scheme: light dark; font-family: system-ui, sans-serif } body { margin: 2rem } pre { overflow: auto }" }
            }
            body { h1 { "Where the time went" } (flame::graphs(profiles)) pre { (text(profiles)) } }
        }
    };
    page.into_string()
}

/// The case is each stack's root, and the counts are samples.
fn folded(stacks: &Stacks) -> String {
    let line = |(frames, count): &(Vec<String>, u32)| {
        let names = [title(stacks)].into_iter().chain(frames.iter().map(|name| printable(name)));
        format!("{} {count}\n", names.map(|name| name.replace(';', ",")).collect::<Vec<_>>().join(";"))
    };
    stacks.samples.iter().map(line).collect()
}

fn speedscope(profiles: &[Stacks]) -> serde_json::Value {
    let all = profiles.iter().flat_map(|stacks| &stacks.samples);
    let names: BTreeSet<&String> = all.flat_map(|(frames, _)| frames).collect();
    let positions: BTreeMap<&String, usize> = names.into_iter().zip(0..).collect();
    let one = |stacks: &Stacks| {
        let (samples, weights): (Vec<Vec<usize>>, Vec<f64>) = timed(stacks)
            .map(|(frames, ns)| (frames.iter().map(|name| positions[name]).collect(), ns))
            .unzip();
        json!({
            "type": "sampled", "name": title(stacks), "unit": "nanoseconds",
            "startValue": 0, "endValue": stacks.call_ns, "samples": samples, "weights": weights,
        })
    };
    json!({
        "$schema": "https://www.speedscope.app/file-format-schema.json",
        "shared": { "frames": positions.keys().map(|name| json!({ "name": name })).collect::<Vec<_>>() },
        "profiles": profiles.iter().map(one).collect::<Vec<_>>(),
    })
}
