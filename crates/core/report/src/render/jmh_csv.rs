//! JMH's CSV, from the entries of its JSON.

use super::csv::{text_cell, written};
use serde_json::Value;
use std::collections::BTreeSet;

const COLUMNS: [&str; 7] =
    ["Benchmark", "Mode", "Threads", "Samples", "Score", "Score Error (99.9%)", "Unit"];

pub fn render(entries: &[Value]) -> String {
    let members = |value: &Value| value.as_object().cloned().unwrap_or_default();
    let params: BTreeSet<String> =
        entries.iter().flat_map(|entry| members(&entry["params"])).map(|(name, _)| name).collect();
    let cell = |value: &Value| match value {
        Value::Null => String::new(),
        Value::String(text) => text_cell(text),
        number => number.to_string(),
    };
    let mut rows = Vec::new();
    for entry in entries {
        let name = cell(&entry["benchmark"]);
        let mut metrics = vec![(name.clone(), entry["primaryMetric"].clone())];
        for (suffix, metric) in members(&entry["secondaryMetrics"]) {
            metrics.push((format!("{name}:{suffix}"), metric));
        }
        for (name, metric) in metrics {
            let mut row = vec![text_cell(&name)];
            row.extend(["mode", "threads", "forks"].map(|field| cell(&entry[field])));
            row.extend(["score", "scoreError", "scoreUnit"].map(|field| cell(&metric[field])));
            row.extend(params.iter().map(|param| cell(&entry["params"][param])));
            rows.push(row);
        }
    }
    let param_columns = params.iter().map(|param| text_cell(&format!("Param: {param}")));
    written(COLUMNS.map(String::from).into_iter().chain(param_columns), rows)
}
