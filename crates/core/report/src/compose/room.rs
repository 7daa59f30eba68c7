//! A room: how it voted, and then a row for each device, grouped by engine. Anyone in the room may
//! have written a run, so the chart follows the majority, and shows little of any one device's text.

use super::rows;
use crate::document::{Bar, MAX_NAMED_ROWS, Quantity, Section};
use crate::figures::{Line, Run};
use crate::numbers;
use serde::{Deserialize, Serialize};
use tickbench_analysis::stats::{Interval, median};
use tickbench_model::grouping::{grouped, largest_group};
use tickbench_model::target::TargetKind;

const MOST_SHOWN_CHARS: usize = 60;
const MOST_CASE_COLUMNS: usize = 12;

/// All that a room made of one lesson or suite.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Tally {
    pub title: String,
    pub poll: Option<Poll>,
    /// If the lesson is about a ratio: of which case, over which.
    pub ratio_of: Option<(String, String)>,
    pub devices: Vec<Device>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Poll {
    pub question: String,
    /// Each choice, and how many voted for it.
    pub votes: Vec<(String, usize)>,
    /// The choice that is right where the lesson's effect shows.
    pub expected: usize,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Device {
    pub name: String,
    pub run: Run,
}

/// What each device's row stands for.
enum DeviceMetric {
    LessonsRatio {
        slow: String,
        fast: String,
    },
    /// The effect of a lesson that is not about a single ratio, in words.
    LessonsEffect,
    Comparison {
        label: String,
        baseline: String,
    },
    Time {
        label: String,
    },
}

pub fn sections(tally: &Tally) -> Vec<Section> {
    let votes = tally.poll.as_ref().map(|poll| votes_section(poll, &tally.devices));
    votes.into_iter().chain(devices_section(tally)).collect()
}

/// Drops what a chart does not need, since a room may hold a thousand large runs.
pub fn for_chart(mut run: Run) -> Run {
    let compared = run.rows.iter().position(|line| line.against.is_some());
    let later = compared.filter(|&at| at >= MOST_CASE_COLUMNS).map(|at| run.rows.swap_remove(at));
    run.rows.truncate(MOST_CASE_COLUMNS);
    run.rows.extend(later);
    run.rows.shrink_to_fit();
    Run { empty_loops: Vec::new(), sweeps: Vec::new(), ..run }
}

fn shortened(text: &str) -> String {
    let cut = text.chars().count() > MOST_SHOWN_CHARS;
    text.chars().take(MOST_SHOWN_CHARS - usize::from(cut)).chain(cut.then_some('…')).collect()
}

fn has_held(device: &Device) -> bool {
    device.run.finding.as_ref().is_some_and(|finding| finding.held)
}

fn votes_section(poll: &Poll, devices: &[Device]) -> Section {
    let mut section = Section {
        heading: poll.question.clone(),
        axis: Quantity::Number,
        is_dense: true,
        ..Section::default()
    };
    let held = devices.iter().filter(|device| has_held(device)).count();
    let measured = format!("measured on {held} of {}", numbers::counted(devices.len(), "device"));
    for (choice, (label, count)) in poll.votes.iter().enumerate() {
        let is_measured = choice == poll.expected && !devices.is_empty();
        let bar = Bar {
            label: label.clone(),
            value_text: numbers::counted(*count, "vote"),
            relation: if is_measured { measured.clone() } else { String::new() },
            value: Some(Interval { estimate: *count as f64, bounds: None }),
            ..Bar::default()
        };
        section.table.push([
            ("choice", label.clone()),
            ("votes", count.to_string()),
            ("result", bar.relation.clone()),
        ]);
        section.bars.push(bar);
    }
    section
}

/// The first run among those with the commonest cases and settings.
fn usual_run(devices: &[Device]) -> Option<&Run> {
    let shape = |device: &&Device| {
        let labels: Vec<String> = device.run.rows.iter().take(MOST_CASE_COLUMNS).map(Line::label).collect();
        (labels, format!("{:?}", device.run.settings), lessons_ratio(&device.run).is_some())
    };
    Some(&largest_group(devices, shape).first()?.run)
}

fn lessons_ratio(run: &Run) -> Option<Interval> {
    run.finding.as_ref()?.ratio.map(Interval::from)
}

fn line_of<'a>(run: &'a Run, label: &str) -> Option<&'a Line> {
    run.rows.iter().find(|line| line.label() == label)
}

impl DeviceMetric {
    fn of(run: &Run, ratio_of: Option<(String, String)>) -> Option<DeviceMetric> {
        if ratio_of.is_none() && run.finding.is_some() {
            return Some(DeviceMetric::LessonsEffect);
        }
        if let Some((slow, fast)) = ratio_of.filter(|_| lessons_ratio(run).is_some()) {
            return Some(DeviceMetric::LessonsRatio { slow, fast });
        }
        let compared = run.rows.iter().find_map(|line| {
            Some(DeviceMetric::Comparison {
                label: line.label(),
                baseline: line.against.as_ref()?.baseline.clone(),
            })
        });
        compared.or(Some(DeviceMetric::Time { label: run.rows.first()?.label() }))
    }

    fn heading(&self) -> String {
        match self {
            DeviceMetric::LessonsRatio { slow: label, fast: baseline }
            | DeviceMetric::Comparison { label, baseline } => {
                format!("Time of {} over that of {}, on each device", shortened(label), shortened(baseline))
            }
            DeviceMetric::LessonsEffect => "What the lesson found on each device".into(),
            DeviceMetric::Time { label } => format!("Time of {} on each device", shortened(label)),
        }
    }

    fn read(&self, run: &Run) -> Option<Interval> {
        match self {
            DeviceMetric::LessonsRatio { .. } => lessons_ratio(run),
            DeviceMetric::LessonsEffect => None,
            DeviceMetric::Comparison { label, .. } => line_of(run, label)?.against.as_ref()?.ratio,
            DeviceMetric::Time { label } => line_of(run, label)?.ns,
        }
    }

    fn text(&self, value: Interval) -> String {
        match self {
            DeviceMetric::Time { .. } => numbers::time_with_bounds(value),
            _ => numbers::with_bounds(value, "×"),
        }
    }
}

fn engine(run: &Run) -> &'static str {
    match TargetKind::of_name(&run.target) {
        TargetKind::Chromium => "Chromium",
        TargetKind::Firefox => "Firefox",
        TargetKind::Webkit => "WebKit",
        _ => "Other engines",
    }
}

fn bar(device: &Device, metric: &DeviceMetric, usual: &Run) -> Bar {
    let value = metric.read(&device.run);
    let relation = match &device.run.finding {
        _ if device.run.settings != usual.settings => "other settings",
        Some(finding) if !finding.held => "effect not shown",
        _ => "",
    };
    let effect = device.run.finding.as_ref().filter(|_| matches!(metric, DeviceMetric::LessonsEffect));
    let value_text =
        effect.map(|finding| shortened(&finding.effect)).or(value.map(|value| metric.text(value)));
    Bar {
        label: shortened(&device.name),
        value_text: value_text.unwrap_or("no figure".into()),
        relation: relation.into(),
        value,
        ..Bar::default()
    }
}

/// One row for the devices on which the effect showed, one for those on which it did not, and so on.
fn counted_bars(bars: impl Iterator<Item = Bar>) -> Vec<Bar> {
    let leading_number = |bar: &Bar| {
        let digits = bar.value_text.chars().take_while(|c| c.is_ascii_digit() || ".,".contains(*c));
        digits.filter(|&c| c != ',').collect::<String>().parse::<f64>().ok()
    };
    let mut kinds = grouped(bars, |bar| (bar.relation.clone(), leading_number(bar).is_some()));
    kinds.sort_by(|a, b| a[0].relation.cmp(&b[0].relation));
    let counted = |mut alike: Vec<Bar>| {
        let names: Vec<&str> = alike.iter().map(|bar| bar.label.as_str()).collect();
        let label = shortened(&format!("{}: {}", numbers::counted(alike.len(), "device"), names.join(", ")));
        let agree = alike.iter().all(|bar| bar.value_text == alike[0].value_text);
        alike.sort_by(|a, b| leading_number(a).unwrap_or(0.0).total_cmp(&leading_number(b).unwrap_or(0.0)));
        let middle = alike.swap_remove(alike.len() / 2);
        let value_text = if agree { middle.value_text } else { format!("median {}", middle.value_text) };
        Bar { label, value_text, ..middle }
    };
    kinds.into_iter().map(counted).collect()
}

fn group_heading(group: &[(&Device, Bar)], metric: &DeviceMetric) -> String {
    let heading = format!("{}: {}", engine(&group[0].0.run), numbers::counted(group.len(), "device"));
    let estimates: Vec<f64> = group.iter().filter_map(|(_, bar)| Some(bar.value?.estimate)).collect();
    match estimates.len() {
        _ if matches!(metric, DeviceMetric::LessonsEffect) => {
            format!("{heading}, shown on {}", group.iter().filter(|(device, _)| has_held(device)).count())
        }
        0 | 1 => heading,
        _ => format!(
            "{heading}, median {}",
            metric.text(Interval { estimate: median(estimates), bounds: None })
        ),
    }
}

fn devices_section(Tally { devices, ratio_of, .. }: &Tally) -> Option<Section> {
    let usual = usual_run(devices)?;
    let metric = DeviceMetric::of(usual, ratio_of.clone())?;
    let mut section = Section {
        heading: metric.heading(),
        axis: if matches!(metric, DeviceMetric::Time { .. }) { Quantity::TimeNs } else { Quantity::Ratio },
        is_dense: true,
        ..Section::default()
    };
    let mut all: Vec<(&Device, Bar)> =
        devices.iter().map(|device| (device, bar(device, &metric, usual))).collect();
    let estimate = |bar: &Bar| bar.value.map_or(f64::MAX, |value| value.estimate);
    all.sort_by(|a, b| {
        engine(&a.0.run).cmp(engine(&b.0.run)).then(estimate(&a.1).total_cmp(&estimate(&b.1)))
    });
    // Many devices' figures fit one screen as thin rows. Their words do not, so those are counted.
    let is_counted = all.len() > MAX_NAMED_ROWS && all.iter().all(|(_, bar)| bar.value.is_none());
    for group in all.chunk_by(|a, b| engine(&a.0.run) == engine(&b.0.run)) {
        let own = group.iter().map(|(_, bar)| bar.clone());
        let bars: Vec<Bar> = if is_counted { counted_bars(own) } else { own.collect() };
        section.bar_groups.push((group_heading(group, &metric), bars.len()));
        section.bars.extend(bars);
    }
    let labels: Vec<String> = usual.rows.iter().take(MOST_CASE_COLUMNS).map(Line::label).collect();
    for (Device { run, .. }, bar) in all {
        section.table.push([
            ("device", bar.label.clone()),
            ("browser", shortened(&run.short_environment())),
            ("measured", bar.value_text.clone()),
            ("remark", bar.relation.clone()),
        ]);
        let times = labels
            .iter()
            .filter_map(|label| Some((shortened(label), rows::brief_value(line_of(run, label)?, None))));
        section.details.push([("device".to_owned(), bar.label.clone())].into_iter().chain(times));
    }
    Some(section)
}
