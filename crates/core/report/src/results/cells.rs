//! The parts of a row that its figures hold as text.

use crate::exact::{self, Exact};
use crate::figures::ALLOCATIONS_COLUMN;
use crate::numbers;
use tickbench_analysis::warm_up::{LateTier, WARM_FACTOR};
use tickbench_analysis::{Row, SetResult};

type Cells = Vec<(String, String)>;

fn known<'a>(cells: impl IntoIterator<Item = (&'a str, Option<String>)>) -> Cells {
    cells.into_iter().filter_map(|(column, text)| Some((column.to_owned(), text?))).collect()
}

/// What the case declares, or the run was asked for.
pub fn asked(exact: &Exact, row: &Row) -> Cells {
    let mut cells = Cells::new();
    if let Some(percentiles) = &row.percentiles {
        cells.extend(
            percentiles.points.iter().map(|(percent, ns)| (format!("p{percent}"), numbers::time(*ns))),
        );
        cells.push(("max".into(), numbers::time(percentiles.max_ns)));
    }
    cells.extend(known([
        ("bytes/s", exact.get(exact::BYTES_PER_S).map(numbers::bytes)),
        ("elements/s", exact.get(exact::ELEMENTS_PER_S).map(numbers::multiples)),
        (ALLOCATIONS_COLUMN, exact.get(exact::ALLOCATIONS).map(numbers::brief)),
        ("bytes/op", exact.get(exact::ALLOCATED_BYTES).map(numbers::bytes)),
        ("peak", exact.get(exact::PEAK_BYTES).map(numbers::bytes)),
        ("memory grew", exact.get(exact::GROWTH_BYTES).map(numbers::bytes)),
    ]));
    cells.extend(
        exact.marked(exact::COUNTER).map(|(name, per_op)| (format!("{name}/op"), numbers::brief(per_op))),
    );
    cells.extend(row.events.iter().map(|(name, &count)| (format!("{name}/op"), event(count))));
    cells
}

fn event(count: tickbench_analysis::stats::Interval) -> String {
    match count.bounds {
        Some((low, high)) if low < high => {
            format!("{} ± {}", numbers::brief(count.estimate), numbers::significant(high - count.estimate, 2))
        }
        _ if count.estimate >= 1000.0 => numbers::count(count.estimate),
        _ => numbers::brief(count.estimate),
    }
}

pub fn details(result: &SetResult, row: &Row) -> Cells {
    if row.time_ns.is_none() {
        return Cells::new();
    }
    let (mild, severe) =
        (row.outliers.low_mild + row.outliers.high_mild, row.outliers.low_severe + row.outliers.high_severe);
    let has_batches = row.percentiles.is_none();
    known([
        ("forks", Some(row.forks_ns.len().to_string())),
        ("readings", row.percentiles.as_ref().map(|percentiles| numbers::count(percentiles.readings as f64))),
        ("median", has_batches.then(|| numbers::time(row.median_ns))),
        (
            "IQR",
            (has_batches && row.median_ns > 0.0)
                .then(|| format!("{:.1}%", 100.0 * row.spread_ns / row.median_ns)),
        ),
        ("outliers", has_batches.then(|| format!("{mild}+{severe}/{}", row.batches))),
        ("p", result.comparison(row.case).and_then(|comparison| comparison.p_value()).map(numbers::p_value)),
    ])
}

/// What qualifies one row, such as what the platform did in place of what was asked.
pub fn remarks(result: &SetResult, row: &Row) -> Vec<String> {
    let is_first_case = result.set == 0 && result.rows[0].case == row.case;
    let grouped =
        row.percentiles.as_ref().filter(|percentiles| percentiles.calls_per_reading > 1).map(|percentiles| {
            let cause = if result.inference.is_batch_size_given {
                "as asked"
            } else {
                "the clock is too coarse to time one call"
            };
            format!(
                "{cause}, so each reading is the mean of {} calls, which flattens the tail.",
                numbers::count(percentiles.calls_per_reading.into())
            )
        });
    let uncounted = row
        .profile
        .as_ref()
        .filter(|profile| result.inference.shows_allocations && profile.allocated_bytes.is_none());
    let uncounted = uncounted
        .map(|_| "allocations are counted for JavaScript in Node and Deno, and for Rust that the command built with --allocations and that has no allocator of its own.".to_owned());
    let late_tier = row.late_tier.map(|tier| late_tier(tier, row));
    let change = row
        .facts
        .state_change
        .clone()
        .filter(|_| row.diagnoses.contains(&tickbench_analysis::Diagnosis::StateChanges));
    let printed = row
        .facts
        .call_output
        .as_ref()
        .map(|lines| format!("its first call printed {lines}. Later calls' output was dropped."));
    // Every case runs the same setup.
    let setup_printed = row
        .facts
        .setup_output
        .as_ref()
        .filter(|_| is_first_case)
        .map(|lines| format!("the setup printed {lines}."));
    [grouped, uncounted, late_tier, row.facts.note.clone(), change, setup_printed, printed]
        .into_iter()
        .flatten()
        .collect()
}

/// A tier is one fork's story. The others may not have reached it, or may pause, so the row's own time is checked.
fn late_tier(tier: LateTier, row: &Row) -> String {
    /// More calls than this are known only to a batch, so two digits are enough.
    const FEW_CALLS: f64 = 100.0;
    let calls = match tier.after_calls {
        1.0 => "call".into(),
        calls if calls < FEW_CALLS => format!("{} calls", numbers::count(calls)),
        calls => format!("{} calls", numbers::significant(calls, 2)),
    };
    let timed_ns = row.time_ns.map_or(0.0, |time| time.estimate);
    let measured =
        if (1.0 / WARM_FACTOR..=WARM_FACTOR).contains(&(timed_ns * row.ops_per_call / tier.late_ns)) {
            "The later speed is the one measured."
        } else {
            "The timed calls did not keep to that speed."
        };
    format!(
        "in one fork's warm-up, the first {calls} took {}. Then {} went from {} to {}. {measured}",
        numbers::time(tier.after_ns),
        if row.ops_per_call == 1.0 { "a call" } else { "an operation" },
        numbers::time(tier.early_ns / row.ops_per_call),
        numbers::time(tier.late_ns / row.ops_per_call)
    )
}
