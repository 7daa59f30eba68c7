//! criterion's result folders, in the layouts before and since 0.3.2.

use super::{Entry, usable};
use crate::read_error::{ImportError, ReadError};
use crate::text;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use std::collections::BTreeMap;
use tickbench_analysis::stats::mean;
use tickbench_report::summary::{Figure, Imported, Report};

const FILES: [&str; 3] = ["benchmark.json", "sample.json", "estimates.json"];

#[derive(Deserialize)]
struct Benchmark {
    group_id: String,
    function_id: Option<String>,
    value_str: Option<String>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected iters and times")]
enum Samples {
    Named { iters: Vec<f64>, times: Vec<f64>, sampling_mode: Option<String> },
    Pair(Vec<f64>, Vec<f64>),
}

#[derive(Deserialize)]
struct Estimates {
    #[serde(alias = "Mean")]
    mean: Estimate,
    #[serde(alias = "Slope")]
    slope: Option<Estimate>,
}

#[derive(Deserialize)]
struct Estimate {
    point_estimate: f64,
    confidence_interval: Bounds,
}

#[derive(Deserialize)]
struct Bounds {
    lower_bound: f64,
    upper_bound: f64,
}

/// Whether a path, with `/` between its parts, is one of the files that [`read`] wants.
pub fn is_result_file(path: &str) -> bool {
    FILES.contains(&path.rsplit('/').next().unwrap_or(path)) && !path.ends_with("change/estimates.json")
}

/// Reads each benchmark's latest run. Saved baselines are read only where there is no `new`.
pub fn read(found: &[(String, Vec<u8>)]) -> Result<Report, ReadError> {
    let mut folders: BTreeMap<&str, BTreeMap<&str, &[u8]>> = BTreeMap::new();
    for (path, bytes) in found {
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        folders.entry(folder).or_default().insert(name, bytes);
    }
    let is_latest = |folder: &str| {
        let latest = folder.rsplit_once('/').map_or("new".to_owned(), |(parent, _)| format!("{parent}/new"));
        folder == latest || !folders.contains_key(latest.as_str())
    };
    let entries =
        folders.iter().filter(|(folder, _)| is_latest(folder)).map(|(folder, files)| entry(folder, files));
    super::report(super::CRITERION, entries.collect::<Result<_, _>>()?)
}

fn parse<T: DeserializeOwned>(
    folder: &str,
    found: &BTreeMap<&str, &[u8]>,
    name: &str,
) -> Result<T, ReadError> {
    let bytes = found.get(name).ok_or(ReadError::Missing);
    let parsed = bytes.and_then(|bytes| {
        serde_json::from_str(&text::decode(bytes)?).map_err(|error| ReadError::of_json("criterion's", error))
    });
    parsed.map_err(|error| error.in_file(&format!("{folder}/{name}")))
}

fn entry(folder: &str, found: &BTreeMap<&str, &[u8]>) -> Result<Entry, ReadError> {
    let benchmark: Benchmark = parse(folder, found, FILES[0])?;
    let estimates: Estimates = parse(folder, found, FILES[2])?;
    let (iters, times_ns, is_flat) = match parse(folder, found, FILES[1])? {
        Samples::Named { iters, times, sampling_mode } => {
            (iters, times, sampling_mode.as_deref() == Some("Flat"))
        }
        Samples::Pair(iters, times) => (iters, times, false),
    };
    if iters.is_empty() || iters.len() != times_ns.len() || iters.iter().any(|&count| count < 1.0) {
        return Err(ReadError::from(ImportError::UnpairedSamples).in_file(&format!("{folder}/sample.json")));
    }
    let samples = || iters.iter().zip(&times_ns);
    let recomputed = match is_flat || estimates.slope.is_none() {
        true => mean(&samples().map(|(count, ns)| ns / count).collect::<Vec<_>>()),
        false => {
            samples().map(|(count, ns)| count * ns).sum::<f64>()
                / iters.iter().map(|count| count * count).sum::<f64>()
        }
    };
    let Estimate { point_estimate, confidence_interval: bounds } = estimates.slope.unwrap_or(estimates.mean);
    let score = Figure {
        estimate: usable(point_estimate),
        low: usable(bounds.lower_bound),
        high: usable(bounds.upper_bound),
    };
    Ok(Entry {
        name: match benchmark.function_id {
            Some(function) => format!("{}/{function}", benchmark.group_id),
            None => benchmark.group_id,
        },
        params: benchmark.value_str.map(|input| ("input".to_owned(), input)).into_iter().collect(),
        own: Imported {
            unit: "ns/op".into(),
            score,
            recomputed_score: usable(recomputed),
            ..Imported::default()
        },
        ..Entry::default()
    })
}
