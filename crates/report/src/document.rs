//! What a reader is shown, as plain text and numbers. Each format renders this and nothing else.

use serde::{Deserialize, Serialize};
use tickbench_analysis::stats::Interval;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Document {
    pub title: String,
    /// Where and when the numbers were measured, and whatever qualifies all of them.
    pub context: Vec<String>,
    pub sections: Vec<Section>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Section {
    pub heading: String,
    /// The answer in words.
    pub leads: Vec<String>,
    /// Which of those says the most.
    pub headline: usize,
    /// Rows on one axis. The table holds the same figures and more.
    pub bars: Vec<Bar>,
    pub axis: Quantity,
    pub table: Table,
    pub plots: Vec<Plot>,
    /// Remarks that belong to no one row.
    pub notes: Vec<String>,
    /// An earlier section sums this one up, so terse formats print only its sentences and warnings.
    pub is_detail: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Bar {
    pub label: String,
    pub value_text: String,
    /// How it stands to the baseline.
    pub relation: String,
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

    pub fn of(diagnosis: tickbench_analysis::Diagnosis) -> Warning {
        let advice = crate::wording::advice(diagnosis);
        Warning {
            code: diagnosis.code().into(),
            text: advice.text.into(),
            lesson: Some(advice.lesson.into()),
        }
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

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Plot {
    /// What the picture shows, in words. It is also the picture's text equivalent.
    pub caption: String,
    pub x: Axis,
    pub y: Axis,
    pub series: Vec<Series>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Series {
    pub label: String,
    pub mark: Mark,
    pub points: Vec<(f64, f64)>,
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
}
