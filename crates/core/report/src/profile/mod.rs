//! Where a case's time went, function by function, and how that differs from another's.

mod boundary;
mod flame;
mod formats;
mod gap;
mod names;

pub use flame::graphs;
pub use formats::{FORMATS, render};

use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};
use tickbench_model::record::Stacks;
use tickbench_model::target::TargetKind;
use tickbench_model::tuning::GapPart;

const SHOWN_FUNCTIONS: usize = 10;
/// A tuning's report must fit one screen.
const SHOWN_GAP_PARTS: usize = 5;
/// Below this share of a call, a function was met by a stray sample or two.
const LEAST_SHOWN_SHARE: f64 = 0.005;

/// Times are per call of the case.
#[derive(Debug, PartialEq, Serialize)]
pub struct Function<'a> {
    pub name: &'a str,
    pub self_ns: f64,
    /// With what it calls.
    pub total_ns: f64,
}

/// How one function's own time differs between two profiles.
#[derive(Debug, PartialEq, Serialize)]
pub struct Change {
    pub name: String,
    pub baseline_ns: f64,
    pub candidate_ns: f64,
    /// Between native and wasm: why it takes longer in wasm, if its code shows that.
    pub cause: Option<String>,
}

impl Change {
    fn extra_ns(&self) -> f64 {
        self.candidate_ns - self.baseline_ns
    }
}

/// Each stack with its share of a call.
fn timed(stacks: &Stacks) -> impl Iterator<Item = (&[String], f64)> {
    let sample_ns = stacks.call_ns / stacks.sample_count().max(1.0);
    stacks.samples.iter().map(move |(frames, count)| (&frames[..], f64::from(*count) * sample_ns))
}

/// The hottest first.
pub fn functions(stacks: &Stacks) -> Vec<Function<'_>> {
    let mut by_name: BTreeMap<&str, Function> = BTreeMap::new();
    for (frames, ns) in timed(stacks) {
        // A recursive function counts once.
        for name in frames.iter().collect::<BTreeSet<_>>() {
            let function = by_name.entry(name).or_insert(Function { name, self_ns: 0.0, total_ns: 0.0 });
            function.total_ns += ns;
            function.self_ns += if frames.last() == Some(name) { ns } else { 0.0 };
        }
    }
    let mut functions: Vec<Function> = by_name.into_values().collect();
    functions.sort_by(|a, b| b.self_ns.total_cmp(&a.self_ns).then(b.total_ns.total_cmp(&a.total_ns)));
    functions
}

/// The largest first, gains and losses alike.
fn changes(baseline: &Stacks, candidate: &Stacks) -> Vec<Change> {
    let [before, after]: [BTreeMap<&str, f64>; 2] = [baseline, candidate].map(|stacks| {
        let running = functions(stacks).into_iter().filter(|function| function.self_ns > 0.0);
        running.map(|function| (function.name, function.self_ns)).collect()
    });
    let names: BTreeSet<&str> = before.keys().chain(after.keys()).copied().collect();
    let own_ns = |times: &BTreeMap<&str, f64>, name| times.get(name).copied().unwrap_or(0.0);
    let change = |name| {
        let (baseline_ns, candidate_ns) = (own_ns(&before, name), own_ns(&after, name));
        let cause = match (is_native(baseline), is_native(candidate)) {
            (true, false) if candidate_ns > baseline_ns => gap::cause(name, baseline, candidate),
            (false, true) if baseline_ns > candidate_ns => gap::cause(name, candidate, baseline),
            _ => None,
        };
        Change { name: name.into(), baseline_ns, candidate_ns, cause }
    };
    let mut changes: Vec<Change> = names.into_iter().map(change).collect();
    changes.sort_by(|a, b| b.extra_ns().abs().total_cmp(&a.extra_ns().abs()));
    changes
}

/// At most so many, and then one for all the others.
fn main_changes(baseline: &Stacks, candidate: &Stacks, most: usize) -> Vec<Change> {
    let least_ns = LEAST_SHOWN_SHARE * baseline.call_ns.min(candidate.call_ns);
    let (mut seen, mut rest): (Vec<_>, Vec<_>) = changes(baseline, candidate)
        .into_iter()
        .partition(|change| change.baseline_ns.max(change.candidate_ns) > least_ns);
    rest.extend(seen.drain(most.min(seen.len())..));
    seen.extend((!rest.is_empty()).then(|| Change {
        name: crate::numbers::counted(rest.len(), "other function"),
        baseline_ns: rest.iter().map(|change| change.baseline_ns).sum(),
        candidate_ns: rest.iter().map(|change| change.candidate_ns).sum(),
        cause: None,
    }));
    seen
}

/// They add up to each side's time.
pub fn gap_parts(native: &Stacks, wasm: &Stacks) -> Vec<GapPart> {
    let [native, wasm] = gap::with_shared_functions([native, wasm]);
    let part = |Change { name, baseline_ns, candidate_ns, cause }| GapPart {
        function: name,
        native_ns: baseline_ns,
        wasm_ns: candidate_ns,
        cause,
    };
    main_changes(&native, &wasm, SHOWN_GAP_PARTS).into_iter().map(part).collect()
}

fn is_native(stacks: &Stacks) -> bool {
    TargetKind::of_name(&stacks.target).is_native()
}

/// Two profiles, as they can be compared. Of more, none is the obvious baseline.
fn pair(profiles: &[Stacks]) -> Option<[Stacks; 2]> {
    let [baseline, candidate] = profiles else { return None };
    Some(match is_native(baseline) == is_native(candidate) {
        true => [baseline.clone(), candidate.clone()],
        false => gap::with_shared_functions([baseline, candidate]),
    })
}

fn title(stacks: &Stacks) -> String {
    crate::render::printable(&format!("{} on {}", stacks.name, stacks.target))
}

#[cfg(test)]
mod tests {
    use super::*;

    pub fn stacks(call_ns: f64, samples: &[(&str, u32)]) -> Stacks {
        let samples = samples
            .iter()
            .map(|(path, count)| (path.split(';').map(str::to_owned).collect(), *count))
            .collect();
        Stacks { name: "<case>".into(), target: "native".into(), call_ns, samples, ..Stacks::default() }
    }

    #[test]
    fn samples_share_out_the_time_of_a_call_and_recursion_counts_once() {
        let profile = stacks(200.0, &[("a;b;b", 7), ("a;c", 2), ("a", 1)]);
        let found: Vec<_> = functions(&profile)
            .iter()
            .map(|function| (function.name, function.self_ns, function.total_ns))
            .collect();
        assert_eq!(found, [("b", 140.0, 140.0), ("c", 40.0, 40.0), ("a", 20.0, 200.0)]);
    }

    #[test]
    fn the_function_that_changed_comes_first_either_way() {
        let (before, after) =
            (stacks(100.0, &[("big", 9), ("small", 1)]), stacks(110.0, &[("big", 90), ("small", 20)]));
        assert_eq!(
            changes(&before, &after)[0],
            Change { name: "small".into(), baseline_ns: 10.0, candidate_ns: 20.0, cause: None }
        );
        assert_eq!(changes(&after, &before)[0].name, "small");
    }

    #[test]
    fn a_difference_shows_what_only_one_side_has_and_adds_up() {
        let gains: Vec<(String, u32)> = (0..12).map(|number| (format!("main;gain{number}"), 5)).collect();
        let gains: Vec<(&str, u32)> = gains.iter().map(|(path, count)| (path.as_str(), *count)).collect();
        let profiles = [stacks(50.0, &[("main;lost", 50)]), stacks(60.0, &gains)];
        let text = render("text", &profiles);
        let difference: Vec<&str> =
            text.lines().skip_while(|line| !line.starts_with("From")).map(str::trim).collect();
        assert!(difference[2].starts_with("−50 ns") && difference[2].ends_with("lost"), "{text}");
        assert!(
            difference[12].starts_with("+15 ns") && difference[12].ends_with("3 other functions"),
            "{text}"
        );
        let picture = render("svg", &profiles);
        assert!(["−50 ns lost", "+10 ns main", "+5 ns gain0"].iter().all(|words| picture.contains(words)));
    }

    #[test]
    fn names_stay_text_in_every_format() {
        let profiles = [stacks(9.0, &[("<script>;a b\n", 1)]), stacks(9.0, &[("x", 1)])];
        for format in ["svg", "html"] {
            let markup = render(format, &profiles);
            assert!(
                markup.contains("&lt;script&gt;") && !markup.contains("<script") && !markup.contains("<case")
            );
        }
        assert_eq!(render("folded", &profiles).lines().count(), 2);
    }
}
