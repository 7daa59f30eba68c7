//! A target's clocks, as a report.

use crate::document::{Axis, Mark, Plot, Quantity, Section, Series};
use crate::{numbers, wording};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use tickbench_abi::protocol::ClockProfile;
use tickbench_model::record::Environment;

/// How many a staircase shows.
pub const STAIRS: usize = 12;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Clocks {
    /// Its `clock` is the one that times benchmarks.
    #[serde(flatten)]
    pub environment: Environment,
    pub time_of_day: ClockProfile,
    /// On Linux, the kernel's clock source.
    pub clock_source: Option<String>,
    /// When it was measured, if that was on the machine that a site or a room was made on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub recorded_unix_ms: Option<u64>,
}

impl Clocks {
    pub fn benchmark(&self) -> &ClockProfile {
        self.environment.clock.as_ref().unwrap_or(&self.time_of_day)
    }

    pub fn section(&self) -> Section {
        let is_native = self.environment.kind().is_native();
        let names = if is_native { ["Instant", "SystemTime"] } else { ["performance.now()", "Date.now()"] };
        let clock = self.benchmark();
        let (step, cost) = (numbers::time(clock.step_ns), numbers::time(clock.read_ns));
        let mut section = Section {
            heading: format!("{}: {}", self.environment.target, wording::environment(&self.environment)),
            leads: vec![
                format!("{} moves in steps of {step}, and one reading costs {cost}.", names[0]).into(),
            ],
            plots: vec![staircase(calmest_ticks(&clock.ticks, STAIRS)), histogram(clock)],
            ..Section::default()
        };
        // A column for each clock, which fits a phone.
        let row = |fact: &str, of: fn(&ClockProfile) -> String| {
            [("clock", fact.to_owned()), (names[0], of(clock)), (names[1], of(&self.time_of_day))]
        };
        section.table.push(row("step", |clock| numbers::time(clock.step_ns)));
        section.table.push(row("jitter", jitter));
        section.table.push(row("cost of a read", |clock| numbers::time(clock.read_ns)));
        section.table.push(row("went backwards", |clock| match clock.backward_steps {
            0 => "never".into(),
            times => numbers::counted(times as usize, "time"),
        }));
        section.leads.extend(self.recorded_unix_ms.map(|unix_ms| wording::recorded(unix_ms).into()));
        if let Some(source) = &self.clock_source {
            section.notes.push(format!("The kernel's clock source is {source}."));
        }
        section.notes.extend(self.environment.isolated.map(|isolated| match isolated {
            true => "This page is cross-origin isolated. That buys a clock 20 to 50 times finer, so batches are shorter and verdicts come sooner.".to_owned(),
            false => "This page is not cross-origin isolated, so the browser coarsens its clock. Figures are still right, but batches are longer and verdicts slower.".to_owned(),
        }));
        section
    }
}

/// Small wobbles are the machine's; a deliberate jitter is a good part of the step.
fn jitter(clock: &ClockProfile) -> String {
    const DELIBERATE_SHARE: f64 = 0.08;
    if clock.jitter_ns > DELIBERATE_SHARE * clock.step_ns {
        numbers::time(clock.jitter_ns)
    } else {
        "none seen".into()
    }
}

/// The share of readings that equal the one before.
pub fn repeated_share(ticks: &[(u32, u64)]) -> f64 {
    1.0 - ticks.len() as f64 / ticks.iter().map(|tick| f64::from(tick.0)).sum::<f64>().max(1.0)
}

/// So many ticks in a row, without an interruption if there are such. One would flatten all the other stairs.
pub fn calmest_ticks(ticks: &[(u32, u64)], count: usize) -> &[(u32, u64)] {
    let windows = ticks.windows(ticks.len().clamp(1, count));
    windows.min_by_key(|ticks| ticks.iter().map(|tick| tick.1).max()).unwrap_or_default()
}

/// Each tick is the readings that it took, and how far the clock then moved.
pub fn staircase(ticks: &[(u32, u64)]) -> Plot {
    let (mut reads, mut ns, mut points) = (0.0, 0.0, vec![(0.0, 0.0)]);
    for &(tick_reads, moved_ns) in ticks {
        reads += f64::from(tick_reads);
        points.extend([(reads, ns), (reads, ns + moved_ns as f64)]);
        ns += moved_ns as f64;
    }
    Plot {
        title: "What the clock says, reading after reading".into(),
        caption: format!(
            "{} readings in a row. Time flows, but the clock climbs stairs; uneven treads mean that its ticks come early or late, which is called jitter.",
            numbers::count(reads)
        ),
        x: Axis::linear("readings", Quantity::Number),
        y: Axis::linear("what the clock says", Quantity::TimeNs),
        series: vec![Series::new("", Mark::Line, points)],
    }
}

fn histogram(clock: &ClockProfile) -> Plot {
    const MAX_STEPS: f64 = 5.0;
    let mut counts: BTreeMap<u32, f64> = BTreeMap::new();
    for &(reads, moved_ns) in &clock.ticks {
        *counts.entry(0).or_default() += f64::from(reads.saturating_sub(1));
        *counts.entry((moved_ns as f64 / clock.step_ns).round().clamp(1.0, MAX_STEPS) as u32).or_default() +=
            1.0;
    }
    let bars = counts
        .into_iter()
        .filter(|bar| bar.1 > 0.0)
        .map(|(steps, count)| (f64::from(steps) * clock.step_ns, count));
    let strokes = bars.flat_map(|(ns, count)| [(ns, 0.5), (ns, count)]);
    Plot {
        title: "How far it moves between two readings".into(),
        caption: format!(
            "The difference between successive readings: {:.1}% of them are 0. Longer gaps count as {MAX_STEPS} steps.",
            100.0 * repeated_share(&clock.ticks)
        ),
        x: Axis::linear("difference", Quantity::TimeNs),
        y: Axis::log("readings", Quantity::Number),
        series: vec![Series::new("", Mark::BoldStrokes, strokes.collect())],
    }
}
