//! A record with its analysis, row by row.

use super::{cells, plots};
use crate::document::{Bar, Quantity, Section, Warning};
use crate::summary::{ComparisonLine, ResultLine, Summary, SweepLine};
use crate::{numbers, wording};
use std::collections::{BTreeMap, BTreeSet};
use tickbench_analysis::{Analysis, Diagnosis, Row, SetResult, Verdict, analyse};
use tickbench_model::plan::Mode;
use tickbench_model::record::{Record, Set};

/// A record with its analysis.
pub struct Results<'a> {
    pub record: &'a Record,
    pub analysis: Analysis,
}

impl<'a> Results<'a> {
    pub fn of(record: &'a Record) -> Results<'a> {
        Results { record, analysis: analyse(record) }
    }

    fn label(&self, case: usize) -> String {
        self.record.cases[case].label()
    }

    /// Each row once: a group that was split repeats its baseline in every piece.
    pub fn distinct_rows<'b>(
        &self,
        set_results: impl IntoIterator<Item = &'b SetResult>,
    ) -> Vec<(&'b SetResult, &'b Row)> {
        let mut seen = BTreeSet::new();
        let rows = set_results
            .into_iter()
            .filter(|result| !result.is_skipped)
            .flat_map(|result| result.rows.iter().map(move |row| (result, row)));
        rows.filter(|(result, row)| seen.insert((result.target, row.case))).collect()
    }

    pub fn line(&self, result: &SetResult, row: &Row) -> ResultLine {
        let named = ResultLine {
            name: self.label(row.case),
            params: self.record.cases[row.case].key.params.clone(),
            target: self.record.targets[result.target].target.clone(),
            part: self.record.sets[result.set].part.clone(),
            ..ResultLine::default()
        };
        cells::fill_line(named, result, row)
    }

    pub(super) fn summary(&self) -> Summary {
        let (record, set_results) = (self.record, &self.analysis.set_results);
        let mut summary = Summary {
            title: record.title.clone(),
            environments: record
                .targets
                .iter()
                .map(|target| (target.target.clone(), wording::environment(target)))
                .collect(),
            results: self
                .distinct_rows(set_results)
                .into_iter()
                .map(|(result, row)| self.line(result, row))
                .collect(),
            ..Summary::default()
        };
        (summary.added, summary.removed) = (self.cases_of_one_build(false), self.cases_of_one_build(true));
        let mut empty_loops_seen = BTreeSet::new();
        for result in set_results {
            for row in &result.rows {
                let line = |comparison| {
                    ComparisonLine::new(
                        self.label(result.comparisons[0].baseline),
                        &self.line(result, row),
                        comparison,
                    )
                };
                summary.comparisons.extend(result.comparison(row.case).map(line));
            }
            let empty_loop = result
                .empty_loop
                .iter()
                .filter(|empty_loop| empty_loops_seen.insert((result.target, empty_loop.case)));
            summary.empty_loops.extend(empty_loop.map(|empty_loop| self.line(result, empty_loop)));
        }
        summary.sweeps.extend(self.analysis.sweeps.iter().map(|sweep| SweepLine {
            name: sweep.label.clone(),
            param: sweep.param.clone(),
            params: sweep.fixed.clone(),
            target: record.targets[set_results[sweep.result].target].target.clone(),
            exponent: sweep.exponent,
            exponent_low: sweep.exponent_bounds.map(|bounds| bounds.0),
            exponent_high: sweep.exponent_bounds.map(|bounds| bounds.1),
        }));
        summary
    }

    /// Where builds are compared: the cases that only the first has, or else only a later one.
    fn cases_of_one_build(&self, of_first: bool) -> Vec<String> {
        let cases = &self.record.cases;
        let first_build = cases.iter().filter(|case| case.source == 0).find_map(|case| case.build.as_ref());
        let is_unmatched =
            |set: &&Set| set.cases.iter().all(|&case| cases[case].build == cases[set.cases[0]].build);
        let unmatched = self.record.sets.iter().filter(is_unmatched).map(|set| &cases[set.cases[0]]);
        let wanted =
            unmatched.filter(|case| case.build.is_some() && (case.build.as_ref() == first_build) == of_first);
        let names: BTreeSet<String> =
            wanted.map(|case| numbers::with_params(&case.key.name, &case.key.params)).collect();
        names.into_iter().collect()
    }

    /// One section for each group in each mode on each target. Lone cases of a lesson's parts share one.
    pub(super) fn sections(&self) -> Vec<Section> {
        let mut positions = BTreeMap::new();
        let mut grouped: Vec<(Vec<&SetResult>, Vec<_>)> = Vec::new();
        let mut section_of_result = Vec::new();
        let comparing: BTreeSet<_> =
            self.record.sets.iter().filter(|set| set.cases.len() > 1).map(|set| &set.part).collect();
        for result in &self.analysis.set_results {
            let set = &self.record.sets[result.set];
            let key = (
                &set.group,
                set.part.as_ref().filter(|_| comparing.contains(&set.part)),
                result.inference.mode,
                result.target,
            );
            let position = *positions.entry(key).or_insert(grouped.len());
            grouped.resize_with(grouped.len().max(position + 1), Default::default);
            grouped[position].0.push(result);
            section_of_result.push(position);
        }
        self.analysis.sweeps.iter().for_each(|sweep| grouped[section_of_result[sweep.result]].1.push(sweep));
        let section = |(set_results, sweeps): &(Vec<&SetResult>, Vec<_>)| {
            let mut section = self.section(set_results);
            section.plots.extend(plots::sweeps(sweeps));
            section.notes.extend(sweeps.iter().filter_map(|sweep| plots::sweep_sentence(sweep)));
            section
        };
        grouped
            .iter()
            .filter(|(set_results, _)| set_results.iter().any(|result| !result.is_skipped))
            .map(section)
            .collect()
    }

    fn section(&self, set_results: &[&SetResult]) -> Section {
        let (first, record) = (set_results[0], self.record);
        let (set, mode) = (&record.sets[first.set], first.inference.mode);
        // A group that was split shows its baseline in each piece, since that is what its ratios are to.
        let measured = set_results.iter().filter(|result| !result.is_skipped);
        let rows: Vec<(&SetResult, &Row)> =
            measured.flat_map(|&result| result.rows.iter().map(move |row| (result, row))).collect();
        let mixes_parts = set_results.iter().any(|result| record.sets[result.set].part != set.part);
        let short_name = |case: usize| {
            let label = self.label(case);
            label.strip_prefix(&format!("{}/", set.group)).map_or(label.clone(), str::to_owned)
        };
        // Params that every row shares move to the heading.
        let params_of = |row: &Row| &record.cases[row.case].key.params;
        let mut common = params_of(rows[0].1).clone();
        common.retain(|name, value| rows.iter().all(|(_, row)| params_of(row).get(name) == Some(value)));
        let own_params = |row: &Row| {
            params_of(row).clone().into_iter().filter(|(name, _)| !common.contains_key(name)).collect()
        };

        let heading = [
            set.part.clone().filter(|_| !mixes_parts).unwrap_or(set.group.clone()),
            numbers::params(&common),
            wording::mode(mode).to_owned(),
            if record.targets.len() > 1 {
                record.targets[first.target].target.clone()
            } else {
                String::new()
            },
        ];
        let mut section = Section {
            heading: heading.into_iter().filter(|piece| !piece.is_empty()).collect::<Vec<_>>().join(" · "),
            axis: if mode == Mode::Throughput { Quantity::PerSecond } else { Quantity::TimeNs },
            is_detail: record.targets.len() > 1
                && !rows.iter().any(|(_, row)| row.profile.is_some() || row.percentiles.is_some()),
            ..Section::default()
        };
        let style = cells::Style::for_rows(first, rows.iter().map(|(_, row)| *row));
        let empty_loop = set_results.iter().find_map(|result| Some((*result, result.empty_loop.as_ref()?)));
        let (mut distributions, mut heaviest) = (Vec::new(), (false, 0.0));
        for (result, row) in rows.iter().copied().chain(empty_loop) {
            let is_empty_loop = record.sets[result.set].empty_loop == Some(row.case);
            let label = match &record.sets[result.set].part {
                Some(part) if mixes_parts && !is_empty_loop => part.clone(),
                _ => numbers::with_params(&short_name(row.case), &own_params(row)),
            };
            if let Some(comparison) = result.comparison(row.case) {
                let round_ns = Some(result.spent_ns / result.rounds as f64);
                let sentence = wording::verdict(
                    comparison,
                    &short_name(comparison.baseline),
                    &short_name(row.case),
                    result.inference.threshold,
                    round_ns,
                );
                let weight = (
                    comparison.verdict != Verdict::Unsure,
                    comparison.ratio.map_or(0.0, |ratio| ratio.estimate.ln().abs()),
                );
                if weight > heaviest {
                    (heaviest, section.headline) = (weight, section.leads.len());
                }
                let params = numbers::params(&own_params(row));
                section.leads.push(if params.is_empty() {
                    sentence
                } else {
                    format!("At {params}: {sentence}")
                });
            }
            // In the unit of slow cases, the empty loop would be a row of zeros.
            let style =
                if is_empty_loop { &cells::Style::for_rows(result, [row].into_iter()) } else { &style };
            let bar = self.bar(result, row, label, style, is_empty_loop);
            section.table.push(cells::table_cells(&bar, &self.line(result, row), result, row, style));
            section.notes.extend(cells::remarks(&bar.label, result, row));
            distributions
                .extend(row.percentiles.as_ref().map(|percentiles| (bar.label.clone(), percentiles)));
            section.bars.push(bar);
        }
        if let ([(_, row)], [bar, ..]) = (&rows[..], &section.bars[..])
            && row.time_ns.is_some()
        {
            let verb = if mode == Mode::Throughput { "runs at" } else { "takes" };
            section.leads.push(format!("{} {verb} {}.", bar.label, bar.value_text));
        }
        section.notes.extend(cells::tier_remark(rows.iter().map(|(_, row)| *row)));
        section.plots.extend(plots::percentiles(&distributions));
        section
    }

    fn bar(
        &self,
        result: &SetResult,
        row: &Row,
        label: String,
        style: &cells::Style,
        is_reference: bool,
    ) -> Bar {
        let is_baseline = result.comparisons.first().is_some_and(|first| first.baseline == row.case);
        let relation = match result.comparison(row.case) {
            Some(comparison) => wording::relation(comparison),
            None => if is_baseline { "baseline" } else { "" }.to_owned(),
        };
        let warning = |&diagnosis: &Diagnosis| {
            let mut warning = Warning::of(diagnosis);
            let answers = result
                .comparisons
                .first()
                .and_then(|first| result.row(first.baseline)?.answer.as_ref())
                .zip(row.answer.as_ref());
            if let (Diagnosis::ResultsDiffer, Some((expected, found))) = (diagnosis, answers) {
                warning.text += &format!(" It returned {}, not {}.", found.preview, expected.preview);
            }
            warning
        };
        Bar {
            label,
            value_text: style.value_text(result, row),
            relation,
            value: row.time_ns.and_then(|time| style.on_axis(result, time)),
            dots: row
                .forks_ns
                .iter()
                .filter(|_| row.time_ns.is_some())
                .filter_map(|&ns| style.dot(result, ns))
                .collect(),
            is_reference,
            warnings: row
                .error
                .as_deref()
                .map(Warning::failure)
                .into_iter()
                .chain(row.diagnoses.iter().map(warning))
                .collect(),
        }
    }
}
