//! JMH's CSV, from the entries of its JSON.

use super::csv::text_cell;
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
    let mut rows = vec![
        COLUMNS
            .map(String::from)
            .into_iter()
            .chain(params.iter().map(|name| text_cell(&format!("Param: {name}"))))
            .collect(),
    ];
    for entry in entries {
        let secondary = members(&entry["secondaryMetrics"])
            .into_iter()
            .map(|(name, metric)| (format!(":{name}"), metric));
        for (suffix, metric) in [(String::new(), entry["primaryMetric"].clone())].into_iter().chain(secondary)
        {
            let mut row = vec![text_cell(&(cell(&entry["benchmark"]) + &suffix))];
            row.extend(
                [
                    &entry["mode"],
                    &entry["threads"],
                    &entry["forks"],
                    &metric["score"],
                    &metric["scoreError"],
                    &metric["scoreUnit"],
                ]
                .map(cell),
            );
            row.extend(params.iter().map(|name| cell(&entry["params"][name])));
            rows.push(row);
        }
    }
    let mut writer = csv::Writer::from_writer(Vec::new());
    rows.iter()
        .try_for_each(|row: &Vec<String>| writer.write_record(row))
        .expect("rows are equally long, and memory cannot fail");
    String::from_utf8_lossy(&writer.into_inner().unwrap_or_default()).into_owned()
}
