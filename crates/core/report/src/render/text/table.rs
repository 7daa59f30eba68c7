//! A table that fits the terminal. Its bars get shorter first, then names get lines of their own, and last it is
//! split between columns. No figure is cut.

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
#[derive(Clone)]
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

/// The lines of each part. There are several only if its columns need more than `room`.
pub fn parts(table: &Table, bars: &[Length], room: usize, palette: Palette) -> Vec<Vec<String>> {
    if table.columns.len() < 2 {
        return Vec::new();
    }
    let rows: Vec<Vec<&str>> =
        [table.columns.iter().map(String::as_str).collect()].into_iter().chain(table.cells()).collect();
    let cells = |index: usize| rows.iter().map(|row| row[index]).collect::<Vec<_>>();
    let names = Column::of(&cells(0), |name| palette.paint(NAME, name), palette);
    let figures = |index| Column::of(&cells(index), |cell| painted_figure(cell, palette), palette);
    let mut columns: Vec<Column> = (1..table.columns.len()).map(figures).collect();

    let least_width = width_of(&columns) + if bars.is_empty() { 0 } else { GAP + SHORT_BAR_COLUMNS };
    let fits_beside_names = names.width + least_width <= room;
    let are_names_apart = names.width > MOST_NAME_COLUMNS
        || !fits_beside_names && (least_width <= room || names.width > room / 3);
    let room_beside_names = room.saturating_sub(if are_names_apart { 0 } else { names.width });
    if !bars.is_empty() {
        let spare = room_beside_names.saturating_sub(width_of(&columns) + GAP);
        let length = match room {
            usize::MAX => USUAL_BAR_COLUMNS,
            _ => spare.clamp(SHORT_BAR_COLUMNS, LONG_BAR_COLUMNS),
        };
        columns.insert(0, Column::of_bars(bars, length, palette));
    }
    let lines =
        |part: &[Column]| if are_names_apart { below(&names, part) } else { aligned(&names.painted, part) };
    split(&columns, room_beside_names).into_iter().map(lines).collect()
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
fn below(names: &Column, columns: &[Column]) -> Vec<String> {
    let figures = aligned(&vec![String::new(); names.painted.len()], columns);
    let lines = names.painted.iter().cloned().zip(figures).flat_map(|(name, figures)| [name, figures]);
    lines.skip(1).filter(|line| !line.is_empty()).collect()
}

fn aligned(names: &[String], columns: &[Column]) -> Vec<String> {
    let mut writer = TabWriter::new(Vec::new()).minwidth(0).padding(GAP).ansi(true);
    for (row, name) in names.iter().enumerate() {
        let cells: Vec<&str> = columns.iter().map(|column| column.painted[row].as_str()).collect();
        writeln!(writer, "{name}\t{}", cells.join("\t")).expect("it writes to memory");
    }
    let text = writer.into_inner().expect("it writes to memory");
    String::from_utf8_lossy(&text).lines().map(|line| line.trim_end().to_owned()).collect()
}

/// The figure stands out, and the interval in brackets after it stands back.
fn painted_figure(cell: &str, palette: Palette) -> String {
    let (figure, interval) = cell.split_at(cell.find(" (").unwrap_or(cell.len()));
    let is_time = figure.ends_with('s') && figure.starts_with(|c: char| c.is_ascii_digit());
    let style = match figure {
        "failed" => FAILURE,
        _ if figure.contains('×') => FACTOR,
        _ if is_time => FIGURE,
        _ => Style::new(),
    };
    palette.paint(style, figure) + &palette.paint(FAINT, interval)
}
