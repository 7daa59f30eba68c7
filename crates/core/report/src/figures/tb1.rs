//! Lines as `tb1` links and rooms store them. Nothing else knows what earlier releases wrote.

use super::line::{Batches, Cells, Extras, Line, Purpose};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;
use std::collections::BTreeMap;
use tickbench_analysis::stats::Interval;
use tickbench_analysis::stats::OUTLIER_KINDS;
use tickbench_model::record::CONTROL_SUFFIX;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Stored {
    #[serde(flatten)]
    line: Line,
    /// Absent if it is the part of the name before the first slash.
    group: Option<String>,
    warnings: Vec<String>,
    /// Earlier releases stored these two columns as text. Not all of its numbers are in `exact`, so it is kept.
    asked: Vec<(String, String)>,
    details: Vec<(String, String)>,
    /// Some earlier releases stored this in place of `batches`, `extras` and `events`.
    exact: BTreeMap<String, f64>,
}

pub fn serialize<S: Serializer>(lines: &[Line], out: S) -> Result<S::Ok, S::Error> {
    out.collect_seq(lines.iter().map(|line| {
        let mut json = serde_json::to_value(store(line)).expect("a line is plain data");
        drop_empty_fields(&mut json);
        json
    }))
}

pub fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<Line>, D::Error> {
    Ok(Vec::<Stored>::deserialize(input)?.into_iter().map(restore).collect())
}

/// Keeps a link short. Each such field comes back as its default.
fn drop_empty_fields(json: &mut Value) {
    let Value::Object(fields) = json else { return };
    fields.values_mut().for_each(drop_empty_fields);
    fields.retain(|_, field| match field {
        Value::Null | Value::Bool(false) => false,
        Value::Array(items) => !items.is_empty(),
        Value::Object(fields) => !fields.is_empty(),
        _ => true,
    });
}

fn usual_group(name: &str) -> &str {
    name.split_once('/').map_or("", |(group, _)| group)
}

fn store(line: &Line) -> Stored {
    let Cells { asked, details, .. } = line.given_cells.clone().unwrap_or_default();
    let known_warnings = line.warnings.iter().map(|warning| warning.code().to_owned());
    Stored {
        line: line.clone(),
        group: (line.group != usual_group(&line.name)).then(|| line.group.clone()),
        warnings: known_warnings.chain(line.unknown_warnings.clone()).collect(),
        asked,
        details,
        exact: BTreeMap::new(),
    }
}

fn restore(Stored { mut line, group, warnings, asked, details, exact }: Stored) -> Line {
    line.group = group.unwrap_or_else(|| usual_group(&line.name).into());
    let build_suffix = line.build.as_ref().map(|build| format!(" [{build}]")).unwrap_or_default();
    let control_suffix = if line.purpose == Purpose::Control { CONTROL_SUFFIX } else { "" };
    let case = line.name.strip_suffix(&build_suffix).unwrap_or(&line.name);
    line.case = case.strip_suffix(control_suffix).unwrap_or(case).into();
    for code in warnings {
        match code.parse() {
            Ok(warning) => line.warnings.push(warning),
            Err(_) => line.unknown_warnings.push(code),
        }
    }
    if !exact.is_empty() {
        restore_numbers(&mut line, &exact);
    }
    // This tells whether the link needs its build that counts allocations.
    if let Some((_, text)) = asked.iter().find(|(column, _)| column == "allocs/op") {
        line.extras.allocations_per_op =
            line.extras.allocations_per_op.or(text.replace(',', "").parse().ok());
    }
    if !(asked.is_empty() && details.is_empty()) {
        let per_op = asked.iter().filter(|(column, _)| column.ends_with("/op")).cloned().collect();
        line.given_cells = Some(Cells { asked, per_op, details });
    }
    line
}

/// A name begins with `%` for a percentile, `#` for a counter, `!` for an event and `~` for outliers.
fn restore_numbers(line: &mut Line, exact: &BTreeMap<String, f64>) {
    let get = |name: &str| exact.get(name).copied();
    let marked = |mark: char| {
        exact.iter().filter_map(move |(name, &number)| Some((name.strip_prefix(mark)?.to_owned(), number)))
    };
    line.batches = get("median").zip(get("spread")).map(|(median_ns, spread_ns)| Batches {
        median_ns,
        spread_ns,
        outliers: OUTLIER_KINDS.map(|kind| get(&format!("~{kind}")).unwrap_or(0.0) as usize),
        ..Batches::default()
    });
    line.extras = Extras {
        bytes_per_s: get("bytes/s"),
        elements_per_s: get("elements/s"),
        percentiles_ns: get("grouped").map(|_| marked('%').collect()),
        calls_per_reading: get("grouped").map(|calls| calls as u32),
        allocations_per_op: get("allocations"),
        allocated_bytes_per_op: get("allocated"),
        peak_bytes: get("peak").map(|bytes| bytes as u64),
        memory_growth_bytes: get("growth").map(|bytes| bytes as u64),
        counters_per_op: marked('#').collect(),
        counters: Default::default(),
    };
    line.events = marked('!').map(|(name, estimate)| (name, Interval { estimate, bounds: None })).collect();
}
