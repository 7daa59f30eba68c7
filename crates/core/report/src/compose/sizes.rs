//! A sweep's one table, of size by target, and its one chart.

use super::crossings::{Pair, size_as_number, winning_ratio};
use super::{rows, verdict};
use crate::document::{Axis, MAX_SERIES, Mark, Plot, Quantity, Section, Series, Table};
use crate::figures::{AtSize, Line, Packed, Run};
use crate::numbers;
use tickbench_analysis::Verdict;
use tickbench_model::grouping::grouped;

/// Each run comes with its lines of the sweep.
pub fn section(runs: &[(&Run, Vec<&Line>)], pairs: &[Pair]) -> Section {
    let param = &pairs[0].first().1.param;
    let size_of = |line: &Line| line.params.get(param)?.parse::<f64>().ok();
    let mut lines: Vec<(f64, &Run, &Line)> = Vec::new();
    for (run, own) in runs {
        lines.extend(own.iter().filter_map(|line| Some((size_of(line)?, *run, *line))));
    }
    lines.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (table, plot) = match pairs {
        [pair] => (table_of_two(&lines, pair, runs.len() > 1), ratio_plot(pair)),
        _ => (table_of_times(&lines, param, runs), time_plot(&lines, param, runs.len() > 1)),
    };
    Section { table, plots: vec![plot], ..Section::default() }
}

fn table_of_two(lines: &[(f64, &Run, &Line)], pair: &Pair, has_several_targets: bool) -> Table {
    let (mut table, [baseline, candidate]) = (Table::default(), pair.names());
    for at_size in lines.chunk_by(|a, b| a.0 == b.0) {
        let size = at_size[0].0;
        let mut row = vec![(pair.first().1.param.clone(), size_as_number(size))];
        if !has_several_targets {
            row.extend(
                at_size
                    .iter()
                    .map(|(_, _, line)| (line.short_name().to_owned(), rows::brief_value(line, None))),
            );
        }
        for (run, rivalry) in &pair.0 {
            let Some(point) = rivalry.points.iter().find(|point| point.0 == size) else { continue };
            let winner = if point.2 == Verdict::Faster { candidate } else { baseline };
            let text = match winning_ratio(point).map(|ratio| verdict::factor(ratio, 0.0)) {
                Some((factor, _)) if has_several_targets => {
                    format!("{winner} {}", factor.trim_end_matches(" as fast"))
                }
                Some((factor, bounds)) => {
                    // The times beside it are means.
                    let mut comparisons = at_size.iter().filter_map(|(_, _, line)| line.against.as_ref());
                    let is_typical = comparisons.any(|against| against.mean_behind_typical().is_some());
                    let caveat = if is_typical { "; in typical calls" } else { "" };
                    format!("{winner} {}{bounds}{caveat}", factor.trim_end_matches(" as fast"))
                }
                None if point.2 == Verdict::Same => "same".into(),
                None => "can't tell".into(),
            };
            row.push((
                if has_several_targets { format!("faster on {}", run.target) } else { "faster".into() },
                text,
            ));
        }
        table.push(row);
    }
    table
}

fn table_of_times(lines: &[(f64, &Run, &Line)], param: &str, runs: &[(&Run, Vec<&Line>)]) -> Table {
    let columns = [param, "case"].into_iter().chain(runs.iter().map(|(run, _)| run.target.as_str()));
    let mut table = Table { columns: columns.map(String::from).collect(), rows: Vec::new() };
    for same in grouped(lines, |(size, _, line)| (size.to_bits(), &line.name)) {
        let head = [(param, size_as_number(same[0].0)), ("case", same[0].2.short_name().to_owned())];
        let cells = match (runs, same[0].2) {
            ([(run, _)], line) => vec![
                (run.target.as_str(), rows::value_text(line, None)),
                ("against baseline", line.against.as_ref().map(verdict::relation).unwrap_or_default()),
            ],
            _ => same
                .iter()
                .map(|(_, run, line)| (run.target.as_str(), rows::brief_value(line, None)))
                .collect(),
        };
        table.push(head.into_iter().chain(cells));
    }
    table
}

fn ratio_plot(pair: &Pair) -> Plot {
    let ([baseline, candidate], rivalry) = (pair.names(), pair.first().1);
    let speedup = |&AtSize(size, Packed(ratio), _): &AtSize| Some((size, ratio?.dividing(1.0)?.estimate));
    let curves = pair.0.iter().take(MAX_SERIES - 1).map(|(run, rivalry)| {
        Series::new(&run.target, Mark::Curve, rivalry.points.iter().filter_map(speedup).collect())
    });
    let ends = rivalry.points.first().into_iter().chain(rivalry.points.last());
    let level = Series::new("equally fast", Mark::Strokes, ends.map(|point| (point.0, 1.0)).collect());
    Plot {
        title: format!("Which is ahead at each {}", rivalry.param),
        caption: format!(
            "The speed of {candidate} over that of {baseline}, by {}. Above 1×, {candidate} is ahead.",
            rivalry.param
        ),
        x: Axis::log(&rivalry.param, Quantity::Number),
        y: Axis::log(&format!("speed of {candidate}"), Quantity::Ratio),
        series: curves.chain([level]).collect(),
    }
}

fn time_plot(lines: &[(f64, &Run, &Line)], param: &str, has_several_targets: bool) -> Plot {
    let curve = |same: Vec<&(f64, &Run, &Line)>| {
        let (_, run, line) = same[0];
        let target = if has_several_targets { format!(" · {}", run.target) } else { String::new() };
        let points = same.iter().filter_map(|(size, _, line)| Some((*size, line.ns?.estimate))).collect();
        Series::new(&format!("{}{target}", line.short_name()), Mark::Curve, points).of_case(&line.case)
    };
    let curves = grouped(lines.iter().filter(|(_, _, line)| line.ns.is_some()), |(_, run, line)| {
        (&run.target, &line.name)
    });
    let shown = if curves.len() > MAX_SERIES {
        format!(", for the first {}", numbers::counted(MAX_SERIES, "line"))
    } else {
        String::new()
    };
    Plot {
        title: format!("How the time grows with {param}"),
        caption: format!("Time per operation against {param}{shown}."),
        x: Axis::log(param, Quantity::Number),
        y: Axis::log("time per operation", Quantity::TimeNs),
        series: curves.into_iter().take(MAX_SERIES).map(curve).collect(),
    }
}
