//! JMH's JSON, for its viewers. Score and error are ours, over forks; a batch is an iteration.

use crate::results::Results;
use serde_json::{Map, Value, json};
use std::collections::BTreeMap;
use tickbench_analysis::stats::{Interval, Sorted};
use tickbench_analysis::{Row, SetResult};
use tickbench_model::plan::Mode;
use tickbench_model::record::{Batch, Fork, Record};
use tickbench_model::units::TIME_UNITS;

const PERCENTS: [f64; 10] = [0.0, 50.0, 90.0, 95.0, 99.0, 99.9, 99.99, 99.999, 99.9999, 100.0];

pub fn entries(record: &Record) -> Vec<Value> {
    let results = Results::of(record);
    let mut forks: BTreeMap<_, Vec<&Fork>> = BTreeMap::new();
    for round in record.rounds.iter().filter(|round| round.dropped.is_none()) {
        for fork in &round.forks {
            forks.entry((round.set, round.target, fork.case)).or_default().push(fork);
        }
    }
    let rows = results.distinct_rows(&results.analysis.set_results).into_iter();
    rows.filter_map(|(result, row)| {
        entry(&results, result, row, forks.get(&(result.set, result.target, row.case))?)
    })
    .collect()
}

fn entry(results: &Results, result: &SetResult, row: &Row, forks: &[&Fork]) -> Option<Value> {
    let mut line = results.line(result, row);
    let is_rate = line.mode == Mode::Throughput;
    let unit_ns = result.inference.time_unit_ns.unwrap_or(if is_rate { 1e9 } else { 1.0 });
    let unit = TIME_UNITS.iter().find(|unit| unit.1 == unit_ns)?.0.replace('µ', "u");
    let convert = |ns: Interval| {
        if is_rate {
            ns.dividing(unit_ns * f64::from(result.inference.threads))
        } else {
            Some(ns.scaled(1.0 / unit_ns))
        }
    };
    let value = |call_ns: f64| {
        Some(convert(Interval { estimate: call_ns / row.ops_per_call, bounds: None })?.estimate)
    };
    let raw: Vec<Vec<f64>> = forks
        .iter()
        .map(|fork| fork.batches.iter().filter_map(|batch| value(batch.ns_per_call())).collect())
        .collect();
    let sorted: Sorted = raw.iter().flatten().copied().collect();

    let mut primary =
        metric(convert(row.time_ns?)?, &if is_rate { format!("ops/{unit}") } else { format!("{unit}/op") });
    let percentile = |percent: f64| match &row.percentiles {
        None => Some(sorted.quantile(percent / 100.0)),
        Some(all) if percent == 100.0 => Some(all.max_ns / unit_ns),
        Some(all) => all.points.iter().find(|point| point.0 == percent).map(|point| point.1 / unit_ns),
    };
    primary["scorePercentiles"] = PERCENTS
        .into_iter()
        .filter_map(|percent| Some((format!("{percent:?}"), json!(percentile(percent)?))))
        .collect::<Map<_, _>>()
        .into();
    if line.mode == Mode::SampleTime {
        let histograms = forks.iter().filter_map(|fork| fork.readings.as_ref()).map(|readings| {
            let pair = |&(ns, count): &(u64, u64)| {
                json!([value(ns as f64 / f64::from(readings.calls_per_reading)), count])
            };
            json!([readings.histogram.iter().map(pair).collect::<Value>()])
        });
        primary["rawDataHistogram"] = histograms.collect();
    } else {
        primary["rawData"] = json!(raw);
    }
    let mut secondary = Map::new();
    if let Some(bytes) = line.extras.allocated_bytes_per_op {
        secondary.insert("gc.alloc.rate.norm".into(), secondary_metric(bytes, "B/op"));
    }
    for (name, per_op) in line.extras.counters_per_op {
        secondary.insert(name, secondary_metric(per_op, "#/op"));
    }

    let environment = &results.record.targets[result.target];
    if results.record.targets.len() > 1 {
        line.params.insert("target".into(), environment.target.clone());
    }
    line.params.extend(line.part.clone().map(|part| ("part".to_owned(), part)));
    let batch_time =
        |batches: &[Batch]| format!("{} us", (batches.last().map_or(0.0, |batch| batch.ns()) / 1e3).round());
    let mut entry = json!({
        "jmhVersion": "1.37",
        "benchmark": benchmark_name(&line.name),
        "mode": line.mode, "threads": result.inference.threads, "forks": forks.len(),
        "jvm": "tickbench", "jvmArgs": [], "jdkVersion": "", "vmName": environment.target, "vmVersion": environment.engine,
        "warmupIterations": forks[0].warmup.len(), "warmupTime": batch_time(&forks[0].warmup), "warmupBatchSize": 1,
        "measurementIterations": forks[0].batches.len(), "measurementTime": batch_time(&forks[0].batches), "measurementBatchSize": 1,
        "primaryMetric": primary, "secondaryMetrics": secondary,
    });
    if !line.params.is_empty() {
        entry["params"] = json!(line.params);
    }
    Some(entry)
}

/// Viewers split a name at dots and spaces, and read its last two pieces as class and method.
fn benchmark_name(name: &str) -> String {
    format!("tickbench.{}", name.replace(['.', ' '], "_").replacen('/', ".", 1))
}

/// It is counted once, so that is all the raw data there is. Viewers need some.
fn secondary_metric(estimate: f64, unit: &str) -> Value {
    let mut metric = metric(Interval { estimate, bounds: None }, unit);
    metric["rawData"] = json!([[estimate]]);
    metric
}

/// JMH writes an error that is not known as the string "NaN", and its viewers expect that.
fn metric(score: Interval, unit: &str) -> Value {
    let (error, bounds) = match score.bounds {
        // The time is only a bound. JMH's CSV has no interval, so its error must reach down to 0.
        Some((0.0, high)) => (json!(score.estimate.max(high - score.estimate)), json!([0.0, high])),
        Some((low, high)) => (json!((high - low) / 2.0), json!([low, high])),
        None => (json!("NaN"), json!(["NaN", "NaN"])),
    };
    json!({ "score": score.estimate, "scoreError": error, "scoreConfidence": bounds, "scorePercentiles": {}, "scoreUnit": unit })
}
