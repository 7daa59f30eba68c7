//! Where a case's time went, function by function, and how that differs from another's.

mod flame;
mod formats;

pub use flame::graphs;
pub use formats::{FORMATS, render};

use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};
use tickbench_model::record::Stacks;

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
pub struct Change<'a> {
    pub name: &'a str,
    pub baseline_ns: f64,
    pub candidate_ns: f64,
}

impl Change<'_> {
    fn extra_ns(&self) -> f64 {
        self.candidate_ns - self.baseline_ns
    }
}

fn sample_count(stacks: &Stacks) -> f64 {
    stacks.samples.iter().map(|(_, count)| f64::from(*count)).sum()
}

/// Each stack with its share of a call.
fn timed(stacks: &Stacks) -> impl Iterator<Item = (&[String], f64)> {
    let sample_ns = stacks.call_ns / sample_count(stacks).max(1.0);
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
pub fn changes<'a>(baseline: &'a Stacks, candidate: &'a Stacks) -> Vec<Change<'a>> {
    let [before, after]: [BTreeMap<&str, f64>; 2] = [baseline, candidate].map(|stacks| {
        functions(stacks)
            .iter()
            .filter(|function| function.self_ns > 0.0)
            .map(|function| (function.name, function.self_ns))
            .collect()
    });
    let names: BTreeSet<&str> = before.keys().chain(after.keys()).copied().collect();
    let own_ns = |times: &BTreeMap<&str, f64>, name| times.get(name).copied().unwrap_or(0.0);
    let mut changes: Vec<Change> = names
        .into_iter()
        .map(|name| Change { name, baseline_ns: own_ns(&before, name), candidate_ns: own_ns(&after, name) })
        .collect();
    changes.sort_by(|a, b| b.extra_ns().abs().total_cmp(&a.extra_ns().abs()));
    changes
}

/// Two profiles are compared. Of more, none is the obvious baseline.
fn pair(profiles: &[Stacks]) -> Option<(&Stacks, &Stacks)> {
    if let [baseline, candidate] = profiles { Some((baseline, candidate)) } else { None }
}

fn title(stacks: &Stacks) -> String {
    crate::render::printable(&format!("{} on {}", stacks.name, stacks.target))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stacks(call_ns: f64, samples: &[(&str, u32)]) -> Stacks {
        let samples = samples
            .iter()
            .map(|(path, count)| (path.split(';').map(str::to_owned).collect(), *count))
            .collect();
        Stacks { name: "<case>".into(), target: "native".into(), call_ns, samples }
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
            Change { name: "small", baseline_ns: 10.0, candidate_ns: 20.0 }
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
