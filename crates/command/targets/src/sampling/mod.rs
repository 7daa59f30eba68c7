//! Samplers that others have written, and their samples as stacks of the user's functions.

pub mod devtools;
#[cfg(target_os = "linux")]
pub mod kernel;
pub mod v8;

use std::collections::BTreeMap;
use tickbench_model::record::{LOOP_FRAME, MAX_STACK_DEPTH};

/// What a Rust snippet's cases are compiled as.
const SNIPPETS_CASE: &str = "__set_up::{{closure}}";
const HARNESSES: [&str; 8] = [
    "benchmark::",
    "c_fork::",
    "tickbench::",
    "tickbench_",
    "criterion::",
    "divan::",
    "bencher::",
    "core::ops::function::",
];

#[derive(Default)]
pub struct Samples {
    /// Each stack, outermost function first, and how often it was seen.
    pub stacks: BTreeMap<Vec<String>, u32>,
    /// By the innermost function of a stack: where its samples fell. Natively that is an instruction's address in the
    /// program's file, and in wasm the start of a function in the module.
    pub places: BTreeMap<String, BTreeMap<u64, u32>>,
    /// In an engine: the same stacks, with where each function is.
    pub located: Vec<(Vec<Located>, u32)>,
}

#[derive(Clone)]
pub struct Located {
    pub name: String,
    pub place: Place,
}

#[derive(Clone, PartialEq)]
pub enum Place {
    Wasm,
    /// The engine's own code between wasm and JavaScript.
    Wrapper,
    /// One of the engine's own functions.
    BuiltIn,
    /// The line counts from 1.
    Script {
        url: String,
        line: usize,
    },
}

impl Samples {
    /// How often each place was the one running.
    pub fn by_place(&self) -> BTreeMap<u64, u32> {
        let mut counts = BTreeMap::new();
        self.places.values().flatten().for_each(|(&place, count)| *counts.entry(place).or_insert(0) += count);
        counts
    }

    fn add(&mut self, mut frames: Vec<String>, place: Option<u64>, count: u32) {
        frames.drain(..frames.len().saturating_sub(MAX_STACK_DEPTH));
        if frames.is_empty() {
            frames.push(LOOP_FRAME.into());
        }
        for name in frames.iter_mut().filter(|name| name.contains(SNIPPETS_CASE)) {
            *name = "(the snippet's code)".into();
        }
        if let Some((running, place)) = frames.last().zip(place) {
            *self.places.entry(running.clone()).or_default().entry(place).or_insert(0) += count;
        }
        *self.stacks.entry(frames).or_insert(0) += count;
    }
}

/// The frames of a Rust suite's stack that belong to the case. `None` while it makes inputs or drops outputs.
fn below_timed_loop(frames: &[String]) -> Option<Vec<String>> {
    let is_harness = |name: &str| {
        HARNESSES.iter().any(|prefix| name.trim_start_matches('<').starts_with(prefix))
            && !name.ends_with("::burn")
    };
    let is_untimed = |name: &String| {
        is_harness(name)
            && ["::step", "tickbench_step", "::prepare", "::send"].iter().any(|end| name.ends_with(end))
    };
    if frames.iter().any(is_untimed) {
        return None;
    }
    // A function without a frame of its own hides its caller, so the loop may be missing.
    let is_loop = |name: &String| {
        is_harness(name) && ["timed_loop", "::run", "tickbench_run"].iter().any(|end| name.ends_with(end))
    };
    let start =
        frames.iter().rposition(is_loop).map_or(frames.len().saturating_sub(1), |position| position + 1);
    Some(frames[start..].iter().filter(|name| !is_harness(name)).cloned().collect())
}

#[cfg(test)]
mod tests {
    use super::below_timed_loop;

    #[test]
    fn the_harness_and_untimed_work_are_left_out() {
        let own = |path: &str| {
            below_timed_loop(&path.split(';').map(str::to_owned).collect::<Vec<_>>())
                .map(|frames| frames.join(";"))
        };
        let timed = "main;mine::declare;tickbench::routine::Looped<S>::timed_loop;tickbench_harness_common::looped::{{closure}};mine::f;tickbench::blackhole::burn";
        assert_eq!(own(timed).as_deref(), Some("mine::f;tickbench::blackhole::burn"));
        assert_eq!(
            own("main;<tickbench::routine::Batched as tickbench::routine::Routine>::step;mine::make"),
            None
        );
        assert_eq!(own("main;memcpy").as_deref(), Some("memcpy"));
    }
}
