//! JMH's `-rf json`.

use super::{Entry, parse_mode, plus_minus, secondary_figure, usable};
use crate::read_error::{ImportError, ReadError};
use serde::Deserialize;
use std::collections::BTreeMap;
use tickbench_analysis::stats::jmh_error;
use tickbench_model::snippet::Value;
use tickbench_report::summary::{Imported, Report};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Run {
    benchmark: String,
    mode: String,
    threads: Option<u32>,
    params: Option<BTreeMap<String, Value>>,
    primary_metric: Metric,
    secondary_metrics: Option<BTreeMap<String, Metric>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Metric {
    score: Number,
    score_error: Option<Number>,
    score_unit: String,
    /// By fork, then iteration.
    raw_data: Option<Vec<Vec<Number>>>,
    /// By fork, then iteration: each value with its count.
    raw_data_histogram: Option<Vec<Vec<Histogram>>>,
}

type Histogram = Vec<(Number, Number)>;

/// What is not finite is written as a string, such as "NaN" or "+INF".
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "Value")]
struct Number(Option<f64>);

impl TryFrom<Value> for Number {
    type Error = ImportError;

    fn try_from(value: Value) -> Result<Number, ImportError> {
        match value {
            Value::Number(number) => Ok(Number(usable(number))),
            other => other
                .to_string()
                .parse()
                .map(|number| Number(usable(number)))
                .map_err(|_| ImportError::NotANumber(other.to_string())),
        }
    }
}

pub fn read(text: &str) -> Result<Report, ReadError> {
    let runs: Vec<Run> =
        serde_json::from_str(text).map_err(|error| ReadError::of_json("JMH's JSON", error))?;
    super::report(super::JMH, runs.into_iter().map(entry).collect::<Result<_, _>>()?)
}

fn entry(run: Run) -> Result<Entry, ReadError> {
    let metric = run.primary_metric;
    let weighted = |&(value, count): &(Number, Number)| value.0.zip(count.0.filter(|&count| count > 0.0));
    let forks: Vec<Vec<(f64, f64)>> = match (&metric.raw_data_histogram, &metric.raw_data) {
        (Some(forks), _) => {
            forks.iter().map(|fork| fork.iter().flatten().filter_map(weighted).collect()).collect()
        }
        (_, raw) => raw
            .iter()
            .flatten()
            .map(|fork| fork.iter().filter_map(|value| Some((value.0?, 1.0))).collect())
            .collect(),
    };
    let pooled = moments(&forks.concat());
    let score_error = metric.score_error.and_then(|error| error.0);
    let secondary = run.secondary_metrics.iter().flatten();
    Ok(Entry {
        name: run.benchmark,
        params: run.params.into_iter().flatten().map(|(name, value)| (name, value.to_string())).collect(),
        mode: parse_mode(&run.mode)?,
        threads: run.threads.unwrap_or(1),
        forks: forks.iter().filter_map(|fork| Some(moments(fork)?.0)).collect(),
        secondary: secondary
            .filter_map(|(name, metric)| secondary_figure(name, metric.score.0, &metric.score_unit))
            .collect(),
        own: Imported {
            unit: metric.score_unit,
            score: plus_minus(metric.score.0, score_error),
            score_error,
            recomputed_score: pooled.map(|(mean, ..)| mean),
            recomputed_error: pooled.and_then(|(_, deviation, count)| jmh_error(deviation, count)),
            ..Imported::default()
        },
    })
}

/// The mean, standard deviation and count of values that each come with a count.
fn moments(values: &[(f64, f64)]) -> Option<(f64, f64, f64)> {
    let total: f64 = values.iter().map(|(_, count)| count).sum();
    let mean = values.iter().map(|(value, count)| value * count).sum::<f64>() / total;
    let squares: f64 = values.iter().map(|(value, count)| (value - mean).powi(2) * count).sum();
    (total > 0.0).then(|| (mean, (squares / (total - 1.0).max(1.0)).sqrt(), total))
}
