//! What a reader is shown, as plain text and numbers. Each format renders this and nothing else.

use crate::sentence::Sentence;
use crate::wording::{Advice, advice};
use serde::{Deserialize, Serialize};
use tickbench_analysis::Diagnosis;
use tickbench_analysis::stats::Interval;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Document {
    pub title: String,
    /// The answer, where the run asked one question.
    pub headline: Option<Sentence>,
    /// Those about the whole run.
    pub warnings: Vec<Warning>,
    /// If something is unsure, a number of forks that is worth trying.
    pub more_forks: Option<usize>,
    /// The commit and flags of each build.
    pub builds: Vec<String>,
    /// Where and when the numbers were measured, and whatever qualifies all of them.
    pub context: Vec<String>,
    pub sections: Vec<Section>,
    /// Its cases as their author named them, in the order that gives each its colour and shape.
    pub cases: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Section {
    pub heading: String,
    /// The answer in words.
    pub leads: Vec<Sentence>,
    /// Rows on one axis. The table holds the same figures and more.
    pub bars: Vec<Bar>,
    pub axis: Quantity,
    /// For an axis of factors: what is held against what.
    #[serde(default)]
    pub axis_title: Sentence,
    pub table: Table,
    /// More columns for the same rows, for those who ask.
    pub details: Table,
    pub plots: Vec<Plot>,
    /// Lines to copy, each block with the place that it goes to.
    pub listings: Vec<(String, String)>,
    /// Remarks that belong to no one row.
    pub notes: Vec<String>,
    /// An earlier section sums this one up, so terse formats print only its sentences and warnings.
    pub is_summed_up: bool,
    /// Its rows are devices, of which there may be a roomful.
    pub is_dense: bool,
    /// If its bars come in groups: each one's heading, and how many bars it has.
    pub bar_groups: Vec<(String, usize)>,
    /// Its name in a page of its own, for links to lead to.
    pub anchor: Option<String>,
    /// A web page that its heading leads to.
    pub url: Option<String>,
    /// Points of its plot, each with the anchor that it leads to.
    pub point_links: Vec<((f64, f64), String)>,
}

impl Document {
    /// What to say of it in one line.
    pub fn gist(&self) -> Option<&Sentence> {
        self.headline.as_ref().or(self.sections.iter().find_map(|section| section.leads.first()))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Bar {
    pub label: String,
    /// The case whose colour and shape it has, if any.
    pub case: String,
    pub value_text: String,
    /// How it stands to the baseline.
    pub relation: String,
    /// The row that it is compared with, if it is.
    pub baseline: String,
    pub value: Option<Interval>,
    /// One value for each fork.
    pub dots: Vec<f64>,
    /// The empty loop, or another line to judge the others by.
    pub is_reference: bool,
    pub warnings: Vec<Warning>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Warning {
    pub code: String,
    pub text: String,
    /// The slug of the lesson on it.
    pub lesson: Option<String>,
}

impl Warning {
    pub fn failure(cause: &str) -> Warning {
        Warning { code: "failed".into(), text: cause.into(), lesson: None }
    }

    pub fn of(diagnosis: Diagnosis) -> Warning {
        let Advice { lesson, text } = advice(diagnosis);
        Warning { code: diagnosis.code().into(), text: text.into(), lesson: Some(lesson.into()) }
    }

    pub fn unknown(code: &str) -> Warning {
        let text = "A later release of tickbench gave this warning.".into();
        Warning { code: code.into(), text, lesson: None }
    }

    pub fn is_failure(&self) -> bool {
        self.code == "failed"
    }
}

/// Text in columns. The first column names the row.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Table {
    pub columns: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

impl Table {
    /// Adds a row from named cells. A column appears when a row first has something to put in it.
    pub fn push<Name: Into<String>>(&mut self, cells: impl IntoIterator<Item = (Name, String)>) {
        let mut row = Vec::new();
        for (name, text) in cells.into_iter().filter(|cell| !cell.1.is_empty()) {
            let name = name.into();
            let index = self.columns.iter().position(|column| *column == name).unwrap_or_else(|| {
                self.columns.push(name);
                self.columns.len() - 1
            });
            row.resize(row.len().max(index + 1), String::new());
            row[index] = text;
        }
        self.rows.push(row);
    }

    /// Every row, padded to the full width.
    pub fn cells(&self) -> impl Iterator<Item = Vec<&str>> {
        self.rows.iter().map(|row| {
            (0..self.columns.len()).map(|index| row.get(index).map_or("", String::as_str)).collect()
        })
    }
}

/// What an axis measures, which decides how its ticks read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Quantity {
    #[default]
    TimeNs,
    PerSecond,
    Ratio,
    /// A ratio of times that reads as the words beside it do: 0.2 is 5× on the faster side.
    Factor,
    Number,
    /// 1 is p90, 2 is p99, and so on.
    Nines,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Axis {
    pub label: String,
    pub quantity: Quantity,
    pub is_log: bool,
}

impl Axis {
    pub fn linear(label: &str, quantity: Quantity) -> Axis {
        Axis { label: label.into(), quantity, is_log: false }
    }

    pub fn log(label: &str, quantity: Quantity) -> Axis {
        Axis { is_log: true, ..Axis::linear(label, quantity) }
    }
}

/// More grouped rows than this are drawn thin and without names, so that all fit one screen.
pub const MAX_NAMED_ROWS: usize = 9;

/// More series than this cannot be told apart.
pub const MAX_SERIES: usize = 8;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Plot {
    pub title: String,
    /// What the picture shows, in words. It is also the picture's text equivalent.
    pub caption: String,
    pub x: Axis,
    pub y: Axis,
    pub series: Vec<Series>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Series {
    pub label: String,
    /// The case whose colour and shape it has, if any.
    pub case: String,
    pub mark: Mark,
    pub points: Vec<(f64, f64)>,
}

impl Series {
    pub fn new(label: &str, mark: Mark, points: Vec<(f64, f64)>) -> Series {
        Series { label: label.into(), case: String::new(), mark, points }
    }

    pub fn of_case(self, case: &str) -> Series {
        Series { case: case.into(), ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Mark {
    Line,
    LineWithDots,
    Dots,
    /// Each two points are the ends of one stroke.
    Strokes,
    /// The same, drawn to stand out.
    BoldStrokes,
    /// So few that a terminal can show them too.
    LargeDots,
    /// A line with dots that gives a run's answer, so a terminal shows it too.
    Curve,
    /// Around points of another series.
    Rings,
}
