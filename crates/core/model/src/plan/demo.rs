//! The settings that exist to show how not to measure. Lessons use them, and so does JMH's `-f 0`.

use super::setting::Input::{Switch, Text};
use super::setting::{Row, count, duration_ns, set, switch};

const LONGEST_CLOCK_STEP_NS: f64 = 1e9;

/// All off, unless set.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Demo {
    /// Each case is measured to its end before the next begins.
    pub is_sequential: bool,
    pub shares_a_fork: bool,
    pub is_reversed: bool,
    pub neighbours: u32,
    pub clock_step_ns: Option<u64>,
}

impl Demo {
    /// The step of the clock as the forks read it.
    pub fn step_ns(&self, own_step_ns: f64) -> f64 {
        own_step_ns.max(self.clock_step_ns.unwrap_or(0) as f64)
    }
}

pub(super) const ROWS: &[Row<Demo>] = &[
    Row::new(
        "clock-step",
        Text("TIME"),
        "Coarsen the clock to this step, as 1ms",
        |demo: &mut Demo, text| {
            set(&mut demo.clock_step_ns, duration_ns(text).map(|ns| ns.min(LONGEST_CLOCK_STEP_NS) as u64))
        },
    ),
    // It has no default to apply, which would undo what 0 forks implies.
    Row::new(
        "interleave",
        Switch(true),
        "Let the cases take turns, batch by batch",
        |demo: &mut Demo, text| set(&mut demo.is_sequential, switch(text).map(|takes_turns| !takes_turns)),
    )
    .unless_set(None),
    Row::new("shared-fork", Switch(false), "Run all cases in one fork", |demo: &mut Demo, text| {
        set(&mut demo.shares_a_fork, switch(text))
    })
    .without_flag(),
    Row::new("reverse", Switch(false), "Run the cases in reverse order", |demo: &mut Demo, text| {
        set(&mut demo.is_reversed, switch(text))
    })
    .without_flag(),
    Row::new("neighbours", Text("N"), "Keep this many cores busy meanwhile", |demo: &mut Demo, text| {
        set(&mut demo.neighbours, count(text, 0..=16))
    })
    .without_flag(),
];
