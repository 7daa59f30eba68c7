//! A table that fits the terminal. Its bars get shorter first, then names get lines of their own, then the bars go,
//! and last it is split between columns. No figure is cut.

use super::bars::Length;
use super::palette::{BAR, FACTOR, FAILURE, FAINT, FIGURE, NAME, Palette};
use crate::document::Table;
use crate::render::printable;
use anstyle::Style;
use std::io::Write;
use tabwriter::TabWriter;
use unicode_width::UnicodeWidthStr;

const GAP: usize = 2;
const LONG_BAR_COLUMNS: usize = 20;
const SHORT_BAR_COLUMNS: usize = 8;
/// For a pipe, which has no width to fill.
const USUAL_BAR_COLUMNS: usize = 10;
/// One long name must not pad every other row to its length.
const MOST_NAME_COLUMNS: usize = 80;

/// Its heading, and a cell for each row.
struct Column {
    painted: Vec<String>,
    width: usize,
}

impl Column {
    fn of(cells: &[&str], paint: impl Fn(&str) -> String, palette: Palette) -> Column {
        let rows = cells[1..].iter().map(|cell| paint(cell));
        Column {
            painted: [palette.paint(FAINT, cells[0])].into_iter().chain(rows).collect(),
            width: cells.iter().map(|cell| printable(cell).width()).max().unwrap_or(0),
        }
    }

    fn of_bars(bars: &[Length], columns: usize, palette: Palette) -> Column {
        let drawn: Vec<String> = bars.iter().map(|bar| bar.drawn(columns)).collect();
        let cells: Vec<&str> = [""].into_iter().chain(drawn.iter().map(String::as_str)).collect();
        Column::of(&cells, |bar| palette.paint(BAR, bar), palette)
    }
}

/// A line of a table.
pub struct Row {
    pub text: String,
    /// Where its last cell begins, which is where that goes on if it is wrapped.
    pub last_cell_at: usize,
}

/// The rows of each part. There are several only if its columns need more than `room`.
pub fn parts(table: &Table, bars: &[Length], room: usize, palette: Palette) -> Vec<Vec<Row>> {
    if table.columns.len() < 2 {
        return Vec::new();
    }
    let headings = table.columns.iter().map(String::as_str).collect();
    let rows: Vec<Vec<&str>> = [headings].into_iter().chain(table.cells()).collect();
    let cells = |index: usize| rows.iter().map(|row| row[index]).collect::<Vec<_>>();
    let names = Column::of(&cells(0), |name| palette.paint(NAME, name), palette);
    let figures = |index| Column::of(&cells(index), |cell| painted_figure(cell, palette), palette);
    let mut columns: Vec<Column> = (1..table.columns.len()).map(figures).collect();
    let unwrapped_width = width_of(&columns);
    let last_cells = cells(table.columns.len() - 1);
    columns.last_mut().expect("there are two").width =
        last_cells.into_iter().map(least_width).max().unwrap_or(0);

    let figures_width = width_of(&columns);
    let with_bars = figures_width + GAP + SHORT_BAR_COLUMNS;
    let must_split = figures_width > room;
    let has_bars = !bars.is_empty() && (with_bars <= room || must_split);
    let most_for_names =
        if must_split { room / 3 } else { room - if has_bars { with_bars } else { figures_width } };
    let are_names_apart = names.width > most_for_names.min(MOST_NAME_COLUMNS);
    let room_beside_names = room - if are_names_apart { 0 } else { names.width };
    if has_bars {
        let spare = room_beside_names.saturating_sub(unwrapped_width + GAP);
        let length = match room {
            usize::MAX => USUAL_BAR_COLUMNS,
            _ => spare.clamp(SHORT_BAR_COLUMNS, LONG_BAR_COLUMNS),
        };
        columns.insert(0, Column::of_bars(bars, length, palette));
    }
    let rows = |part: &[Column]| if are_names_apart { below(&names, part) } else { beside(&names, part) };
    split(&columns, room_beside_names).into_iter().map(rows).collect()
}

/// A cell that ends its line can be wrapped. Only one of two clauses is long enough to need that.
fn least_width(cell: &str) -> usize {
    let cell = printable(cell);
    if cell.contains(';') { cell.split(['(', ';']).map(str::width).max().unwrap_or(0) } else { cell.width() }
}

/// Each with the gap before it.
fn width_of(columns: &[Column]) -> usize {
    columns.iter().map(|column| GAP + column.width).sum()
}

fn split(mut columns: &[Column], room: usize) -> Vec<&[Column]> {
    let mut parts = Vec::new();
    while !columns.is_empty() {
        let fitting = (1..=columns.len()).rfind(|&count| width_of(&columns[..count]) <= room);
        let (part, rest) = columns.split_at(fitting.unwrap_or(1));
        parts.push(part);
        columns = rest;
    }
    parts
}

/// Each row's figures on the line below its name.
fn below(names: &Column, columns: &[Column]) -> Vec<Row> {
    let blank = Column { painted: vec![String::new(); names.painted.len()], width: 0 };
    let name_rows = names.painted.iter().map(|name| Row { text: name.clone(), last_cell_at: 0 });
    let rows = name_rows.zip(beside(&blank, columns)).flat_map(|(name, figures)| [name, figures]);
    rows.skip(1).filter(|row| !row.text.is_empty()).collect()
}

fn beside(names: &Column, columns: &[Column]) -> Vec<Row> {
    let mut writer = TabWriter::new(Vec::new()).minwidth(0).padding(GAP).ansi(true);
    for (row, name) in names.painted.iter().enumerate() {
        let cells: Vec<&str> = columns.iter().map(|column| column.painted[row].as_str()).collect();
        writeln!(writer, "{name}\t{}", cells.join("\t")).expect("it writes to memory");
    }
    let text = writer.into_inner().expect("it writes to memory");
    let last_cell_at = names.width + width_of(&columns[..columns.len() - 1]) + GAP;
    String::from_utf8_lossy(&text)
        .lines()
        .map(|line| Row { text: line.trim_end().into(), last_cell_at })
        .collect()
}

/// The figure stands out, and the interval in brackets after it stands back.
fn painted_figure(cell: &str, palette: Palette) -> String {
    let opens_interval = |at: &usize| cell[at + 2..].starts_with(|c: char| c.is_ascii_digit());
    let interval_at = cell.find(" (").filter(opens_interval);
    let (figure, rest) = cell.split_at(interval_at.unwrap_or(cell.len()));
    let (interval, remark) = rest.split_at(rest.find(';').unwrap_or(rest.len()));
    let is_time = figure.ends_with('s') && figure.starts_with(|c: char| c.is_ascii_digit());
    let style = match figure {
        "failed" => FAILURE,
        _ if figure.contains('×') => FACTOR,
        _ if is_time => FIGURE,
        _ => Style::new(),
    };
    palette.paint(style, figure) + &palette.paint(FAINT, interval) + &printable(remark)
}
