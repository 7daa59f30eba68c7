//! The pictures that make particular lessons' points.

use serde::Deserialize;
use tickbench_analysis::stats::{Estimate, Interval, correlation, median};
use tickbench_model::record::{Fork, Role, Round};
use tickbench_report::clock::staircase;
use tickbench_report::document::{Axis, Mark, Plot, Quantity, Series};
use tickbench_report::numbers;
use tickbench_report::results::Results;

const DRAWS: usize = 100;
const FORKS_PER_DRAW: usize = 5;
/// From here on, the eye sees a slope in the dots.
const CLEAR_CORRELATION: f64 = 0.5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Picture {
    /// Successive readings of the clock.
    Stairs,
    /// The n-th batch of a fork against n, for the sets that have no warm-up.
    WarmUp,
    /// Every batch's reading against the size of the batch.
    Readings,
    /// Many intervals for one truth, pooled and over forks.
    Coverage,
    /// One case's batches against another's, in the last set.
    Correlation,
}

fn counted_rounds<'a>(results: &'a Results, target: usize) -> impl Iterator<Item = &'a Round> {
    results.record.rounds.iter().filter(move |round| round.target == target && round.dropped.is_none())
}

impl Picture {
    pub fn plots(self, results: &Results, target: usize) -> Vec<Plot> {
        match self {
            Picture::Stairs => Vec::from_iter(results.record.targets[target].clock.as_ref().map(staircase)),
            Picture::WarmUp => Vec::from_iter(warm_up(results, target)),
            Picture::Readings => vec![readings(results, target)],
            Picture::Coverage => Coverage::of(results, target).map_or(Vec::new(), |all| all.plots()),
            Picture::Correlation => Vec::from_iter(correlation_plot(results, target)),
        }
    }
}

fn warm_up(results: &Results, target: usize) -> Option<Plot> {
    let mut series = Vec::new();
    for (index, case) in results.record.cases.iter().enumerate() {
        let forks: Vec<&Fork> = counted_rounds(results, target)
            .flat_map(|round| &round.forks)
            .filter(|fork| fork.case == index && fork.warmup.is_empty())
            .collect();
        let nth = |n: usize| {
            ((n + 1) as f64, median(forks.iter().filter_map(|fork| Some(fork.batches.get(n)?.ns_per_call()))))
        };
        let batches = forks.first().map_or(0, |fork| fork.batches.len());
        if batches > 2 {
            let points = (0..batches).map(nth).collect();
            series.push(Series { label: case.label(), mark: Mark::Line, points });
        }
    }
    (!series.is_empty()).then(|| Plot {
        caption: "The warm-up curve: the time of a call in each successive batch of a fresh fork, as the median over forks.".into(),
        x: Axis::log("batch number", Quantity::Number),
        y: Axis::log("time per call", Quantity::TimeNs),
        series,
    })
}

fn readings(results: &Results, target: usize) -> Plot {
    let batches =
        counted_rounds(results, target).flat_map(|round| &round.forks).flat_map(|fork| &fork.batches);
    // Equal readings would hide each other, so each is nudged sideways.
    let points = batches
        .enumerate()
        .map(|(index, batch)| (batch.calls() * (0.75 + (index % 23) as f64 / 44.0), batch.ns_per_call()));
    Plot {
        caption: "What each batch says that one call takes. A batch that is shorter than the clock's step reads 0, on the bottom edge, or far too much.".into(),
        x: Axis::log("calls in the batch", Quantity::Number),
        y: Axis::log("time per call", Quantity::TimeNs),
        series: vec![Series { label: String::new(), mark: Mark::Dots, points: points.collect() }],
    }
}

fn correlation_plot(results: &Results, target: usize) -> Option<Plot> {
    let set = results.record.sets.len().checked_sub(1)?;
    let [a, b, ..] = results.record.sets[set].cases[..] else { return None };
    let neighbours = counted_rounds(results, target).filter(|round| round.set == set).filter_map(|round| {
        let batches = |case| round.fork_of(case).map(|fork| &fork.batches);
        Some(batches(a)?.iter().zip(batches(b)?).map(|(a, b)| (a.ns_per_call(), b.ns_per_call())))
    });
    let points: Vec<(f64, f64)> = neighbours.flatten().collect();
    let correlation = correlation(&points)?;
    let reading = if correlation >= CLEAR_CORRELATION {
        "Yet they rise and fall together"
    } else {
        "In this run they do not clearly rise and fall together"
    };
    let label = |case: usize| results.record.cases[case].label();
    Some(Plot {
        caption: format!(
            "Each dot is two neighbouring batches from forks that share nothing. {reading}: the coefficient is {correlation:.2}."
        ),
        x: Axis::linear(&label(a), Quantity::TimeNs),
        y: Axis::linear(&label(b), Quantity::TimeNs),
        series: vec![Series { label: String::new(), mark: Mark::Dots, points }],
    })
}

/// Intervals for the ratio of two identical cases, whose truth is therefore 1.
pub(crate) struct Coverage {
    pub level: f64,
    /// One from each round, treating its batches as independent.
    pub pooled: Vec<Interval>,
    /// Each from a few rounds drawn at random, one value per fork.
    pub over_forks: Vec<Interval>,
}

fn misses(interval: &Interval) -> bool {
    interval.bounds.is_some_and(|(low, high)| low > 1.0 || high < 1.0)
}

impl Coverage {
    pub fn of(results: &Results, target: usize) -> Option<Coverage> {
        let result = results.analysis.set_results.iter().find(|result| result.target == target)?;
        let (level, [a, b, ..]) = (result.inference.level, &result.rows[..]) else { return None };
        if a.forks_ns.len().min(b.forks_ns.len()) <= FORKS_PER_DRAW {
            return None;
        }
        let pooled =
            counted_rounds(results, target).filter(|round| round.set == result.set).filter_map(|round| {
                let cases =
                    round.forks.iter().filter(|fork| results.record.cases[fork.case].role != Role::EmptyLoop);
                let batches: Vec<Vec<f64>> = cases
                    .map(|fork| fork.batches.iter().map(|batch| batch.ns_per_call()).collect())
                    .collect();
                Some(Estimate::of_unpaired_ratio(batches.first()?, batches.get(1)?)?.interval(level))
            });
        let mut random = fastrand::Rng::with_seed(results.record.seed.into());
        let over_forks = (0..DRAWS).filter_map(|_| {
            let mut rounds: Vec<(u32, (f64, f64))> =
                a.forks_ns.iter().zip(&b.forks_ns).map(|(&a, &b)| (random.u32(..), (a, b))).collect();
            rounds.sort_unstable_by_key(|round| round.0);
            let (a, b): (Vec<f64>, Vec<f64>) = rounds[..FORKS_PER_DRAW].iter().map(|round| round.1).unzip();
            Some(Estimate::of_paired_ratio(&a, &b)?.interval(level))
        });
        Some(Coverage { level, pooled: pooled.collect(), over_forks: over_forks.collect() })
    }

    pub fn missed_share(intervals: &[Interval]) -> f64 {
        intervals.iter().filter(|interval| misses(interval)).count() as f64 / intervals.len().max(1) as f64
    }

    fn plots(&self) -> Vec<Plot> {
        let over_forks = format!("Over {FORKS_PER_DRAW} forks a side, drawn at random from those measured");
        vec![
            self.plot(&self.pooled, "One fork a side, batches pooled"),
            self.plot(&self.over_forks, &over_forks),
        ]
    }

    fn plot(&self, intervals: &[Interval], how: &str) -> Plot {
        // One wild interval must not flatten the rest.
        let extent =
            |interval: &Interval| Some(interval.relative_half_width()?.max(interval.estimate.ln().abs()));
        let reach = 4.0 * median(intervals.iter().filter_map(extent));
        let (mut held, mut missed, mut cuts) = (Vec::new(), Vec::new(), Vec::new());
        for (number, interval) in (1..).zip(intervals) {
            let Some((low, high)) = interval.bounds else { continue };
            for end in [low, high] {
                let point = (f64::from(number), end.clamp((-reach).exp(), reach.exp()));
                let strokes = if misses(interval) { &mut missed } else { &mut held };
                strokes.push(point);
                if point.1 != end {
                    cuts.push(point);
                }
            }
        }
        let (misses, count, level) = (missed.len() / 2, intervals.len(), numbers::percent(self.level));
        let truth = vec![(0.0, 1.0), (count as f64 + 1.0, 1.0)];
        let mut series = vec![
            Series { label: "holds the truth".into(), mark: Mark::Strokes, points: held },
            Series { label: "misses it".into(), mark: Mark::BoldStrokes, points: missed },
            Series { label: "the truth".into(), mark: Mark::Line, points: truth },
        ];
        if !cuts.is_empty() {
            series.push(Series { label: "goes on beyond here".into(), mark: Mark::Dots, points: cuts });
        }
        Plot {
            caption: format!("{how}: {misses} of {count} intervals miss the truth, at a level of {level}."),
            x: Axis::linear("experiment", Quantity::Number),
            y: Axis::linear("second copy ÷ first", Quantity::Ratio),
            series,
        }
    }
}
