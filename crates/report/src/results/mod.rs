//! A record as a report.

mod cells;
mod compare;
pub mod plots;
mod targets;

pub use compare::compare;

use crate::document::{Bar, Document, Quantity, Section, Warning};
use crate::summary::{ComparisonLine, Report, ResultLine, Summary, SweepLine};
use crate::{numbers, wording};
use std::collections::{BTreeMap, BTreeSet};
use tickbench_core::analysis::{Analysis, Block, Diagnosis, Row, Verdict, analyse};
use tickbench_core::host::plan::Mode;
use tickbench_core::record::{Record, Set};

/// A record with its analysis.
pub struct Results<'a> {
    pub record: &'a Record,
    pub analysis: Analysis,
}

impl<'a> Results<'a> {
    pub fn of(record: &'a Record) -> Results<'a> {
        Results { record, analysis: analyse(record) }
    }

    pub fn report(&self) -> Report {
        let record = self.record;
        let mut summary = self.summary();
        let mut context: Vec<String> = record
            .targets
            .iter()
            .map(|target| format!("{}: {}", target.target, wording::environment(target)))
            .collect();
        context.push(format!("{}, seed {}", numbers::date(record.started_unix_ms), record.seed));
        if !record.complete {
            summary.notes.push("The run is not complete.".into());
        }
        for (index, target) in record.targets.iter().enumerate() {
            let skipped =
                self.analysis.blocks.iter().filter(|block| block.target == index && block.is_skipped);
            let groups: BTreeSet<&str> = skipped.map(|block| record.sets[block.set].group.as_str()).collect();
            let names = groups
                .into_iter()
                .map(|group| if group.is_empty() { "the snippet" } else { group })
                .collect::<Vec<_>>()
                .join(", ");
            let place = if target.isolated.is_some() { "natively" } else { "in a browser" };
            summary.notes.extend(
                (!names.is_empty())
                    .then(|| format!("Not run on {}, since it runs only {place}: {names}.", target.target)),
            );
        }
        context.extend(summary.notes.iter().cloned());
        let mut sections: Vec<Section> = targets::across_targets(self, &mut summary).into_iter().collect();
        sections.extend(self.sections());
        Report { document: Document { title: record.title.clone(), context, sections }, summary }
    }

    fn label(&self, case: usize) -> String {
        self.record.cases[case].label()
    }

    /// Each row once: a group that was split repeats its baseline in every piece.
    pub(crate) fn distinct_rows<'b>(
        &self,
        blocks: impl IntoIterator<Item = &'b Block>,
    ) -> Vec<(&'b Block, &'b Row)> {
        let mut seen = BTreeSet::new();
        let rows = blocks
            .into_iter()
            .filter(|block| !block.is_skipped)
            .flat_map(|block| block.rows.iter().map(move |row| (block, row)));
        rows.filter(|(block, row)| seen.insert((block.target, row.case))).collect()
    }

    pub(crate) fn line(&self, block: &Block, row: &Row) -> ResultLine {
        let named = ResultLine {
            name: self.label(row.case),
            params: self.record.cases[row.case].key.params.clone(),
            target: self.record.targets[block.target].target.clone(),
            part: self.record.sets[block.set].part.clone(),
            ..ResultLine::default()
        };
        cells::fill_line(named, block, row)
    }

    fn summary(&self) -> Summary {
        let (record, blocks) = (self.record, &self.analysis.blocks);
        let mut summary = Summary {
            title: record.title.clone(),
            environments: record
                .targets
                .iter()
                .map(|target| (target.target.clone(), wording::environment(target)))
                .collect(),
            results: self
                .distinct_rows(blocks)
                .into_iter()
                .map(|(block, row)| self.line(block, row))
                .collect(),
            ..Summary::default()
        };
        (summary.added, summary.removed) = (self.cases_of_one_build(false), self.cases_of_one_build(true));
        let mut floors_seen = BTreeSet::new();
        for block in blocks {
            for row in &block.rows {
                let line = |comparison| {
                    ComparisonLine::new(
                        self.label(block.comparisons[0].baseline),
                        &self.line(block, row),
                        comparison,
                    )
                };
                summary.comparisons.extend(block.comparison(row.case).map(line));
            }
            let floor = block.floor.iter().filter(|floor| floors_seen.insert((block.target, floor.case)));
            summary.floors.extend(floor.map(|floor| self.line(block, floor)));
        }
        summary.sweeps.extend(self.analysis.sweeps.iter().map(|sweep| SweepLine {
            name: sweep.label.clone(),
            param: sweep.param.clone(),
            params: sweep.fixed.clone(),
            target: record.targets[blocks[sweep.block].target].target.clone(),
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
    fn sections(&self) -> Vec<Section> {
        let mut positions = BTreeMap::new();
        let mut grouped: Vec<(Vec<&Block>, Vec<_>)> = Vec::new();
        let mut section_of_block = Vec::new();
        let comparing: BTreeSet<_> =
            self.record.sets.iter().filter(|set| set.cases.len() > 1).map(|set| &set.part).collect();
        for block in &self.analysis.blocks {
            let set = &self.record.sets[block.set];
            let key = (
                &set.group,
                set.part.as_ref().filter(|_| comparing.contains(&set.part)),
                block.plan.mode(),
                block.target,
            );
            let position = *positions.entry(key).or_insert(grouped.len());
            grouped.resize_with(grouped.len().max(position + 1), Default::default);
            grouped[position].0.push(block);
            section_of_block.push(position);
        }
        self.analysis.sweeps.iter().for_each(|sweep| grouped[section_of_block[sweep.block]].1.push(sweep));
        let section = |(blocks, sweeps): &(Vec<&Block>, Vec<_>)| {
            let mut section = self.section(blocks);
            section.plots.extend(plots::sweeps(sweeps));
            section.notes.extend(sweeps.iter().filter_map(|sweep| plots::sweep_sentence(sweep)));
            section
        };
        grouped
            .iter()
            .filter(|(blocks, _)| blocks.iter().any(|block| !block.is_skipped))
            .map(section)
            .collect()
    }

    fn section(&self, blocks: &[&Block]) -> Section {
        let (first, record) = (blocks[0], self.record);
        let (set, mode) = (&record.sets[first.set], first.plan.mode());
        // A group that was split shows its baseline in each piece, since that is what its ratios are to.
        let measured = blocks.iter().filter(|block| !block.is_skipped);
        let rows: Vec<(&Block, &Row)> =
            measured.flat_map(|&block| block.rows.iter().map(move |row| (block, row))).collect();
        let mixes_parts = blocks.iter().any(|block| record.sets[block.set].part != set.part);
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
            ["", "throughput", "sample time", "single shot"][mode as usize].to_owned(),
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
        let floor = blocks.iter().find_map(|block| Some((*block, block.floor.as_ref()?)));
        let (mut distributions, mut heaviest) = (Vec::new(), (false, 0.0));
        for (block, row) in rows.iter().copied().chain(floor) {
            let is_floor = record.sets[block.set].floor == Some(row.case);
            let label = match &record.sets[block.set].part {
                Some(part) if mixes_parts && !is_floor => part.clone(),
                _ => numbers::with_params(&short_name(row.case), &own_params(row)),
            };
            if let Some(comparison) = block.comparison(row.case) {
                let round_ns = Some(block.spent_ns / block.rounds as f64);
                let sentence = wording::verdict(
                    comparison,
                    &short_name(comparison.baseline),
                    &short_name(row.case),
                    block.plan.threshold,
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
                    format!("At {params}, {sentence}").replace(", Can't", ", can't")
                });
            }
            // In the unit of slow cases, the empty loop would be a row of zeros.
            let style = if is_floor { &cells::Style::for_rows(block, [row].into_iter()) } else { &style };
            let bar = self.bar(block, row, label, style, is_floor);
            section.table.push(cells::table_cells(&bar, &self.line(block, row), block, row, style));
            section.notes.extend(cells::remarks(&bar.label, block, row));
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

    fn bar(&self, block: &Block, row: &Row, label: String, style: &cells::Style, is_reference: bool) -> Bar {
        let is_baseline = block.comparisons.first().is_some_and(|first| first.baseline == row.case);
        let relation = match block.comparison(row.case) {
            Some(comparison) => wording::relation(comparison),
            None => if is_baseline { "baseline" } else { "" }.to_owned(),
        };
        let warning = |&diagnosis: &Diagnosis| {
            let mut warning = Warning::of(diagnosis);
            let answers = block
                .comparisons
                .first()
                .and_then(|first| block.row(first.baseline)?.answer.as_ref())
                .zip(row.answer.as_ref());
            if let (Diagnosis::ResultsDiffer, Some((expected, found))) = (diagnosis, answers) {
                warning.text += &format!(" It returned {}, not {}.", found.preview, expected.preview);
            }
            warning
        };
        Bar {
            label,
            value_text: style.value_text(block, row),
            relation,
            value: row.time_ns.and_then(|time| style.on_axis(block, time)),
            dots: row
                .forks_ns
                .iter()
                .filter(|_| row.time_ns.is_some())
                .filter_map(|&ns| style.dot(block, ns))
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
