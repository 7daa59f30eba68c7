//! JMH's `-rf csv` and `-rf scsv`, whose numbers follow the locale, and the same after a spreadsheet.

use super::{Entry, parse_mode, plus_minus, secondary_figure, usable};
use crate::read_error::{ImportError, ReadError};
use tickbench_report::summary::{Imported, Report};

/// Where the header begins, below any title, and its separator.
pub fn header_of(text: &str) -> Option<(usize, u8)> {
    let mut offset = 0;
    text.split_inclusive(['\n', '\r']).take(100).find_map(|line| {
        let (start, lower) = (offset, line.to_ascii_lowercase());
        offset += line.len();
        let has = |separator: char, name: &str| {
            lower.split(separator).any(|cell| cell.trim().trim_matches('"').trim() == name)
        };
        [',', ';', '\t', '|']
            .into_iter()
            .find(|&separator| has(separator, "benchmark") && has(separator, "score"))
            .map(|separator| (start, separator as u8))
    })
}

pub fn read(text: &str) -> Result<Report, ReadError> {
    let (start, separator) = header_of(text).ok_or(ImportError::NoHeader)?;
    let lines_above = text[..start].lines().count() as u64;
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(separator)
        .flexible(true)
        .trim(csv::Trim::All)
        .from_reader(&text.as_bytes()[start..]);
    let header = reader.headers()?.clone();
    // After a space, a quotation mark does not open a quoted cell and so stays in it.
    let cell = |row: &csv::StringRecord, column: usize| {
        row.get(column).unwrap_or("").trim_matches('"').trim().to_owned()
    };
    let names: Vec<String> = (0..header.len()).map(|column| cell(&header, column)).collect();
    let find = |wanted: &str| {
        names.iter().position(|name| {
            name.to_lowercase().split(|c: char| !c.is_alphabetic() && c != ' ').next().map(str::trim)
                == Some(wanted)
        })
    };
    let need = |wanted: &'static str| find(wanted).ok_or(ImportError::MissingColumn(wanted));
    let (name, mode, score, unit, error) =
        (need("benchmark")?, need("mode")?, need("score")?, need("unit")?, find("score error"));

    let mut rows: Vec<csv::StringRecord> = reader.records().collect::<Result<_, _>>()?;
    rows.retain(|row| row.iter().any(|cell| !cell.is_empty()) && *row != header);
    if !text.ends_with(['\n', '\r'])
        && text.lines().last().is_some_and(|line| line.matches('"').count() % 2 == 1)
    {
        return Err(ImportError::LastRowCutShort.into());
    }
    let numbers: Vec<String> = rows
        .iter()
        .flat_map(|row| [Some(score), error].into_iter().flatten().map(|column| cell(row, column)))
        .collect();
    let decimal_mark = decimal_mark(&numbers, separator)?;

    let mut entries: Vec<Entry> = Vec::new();
    for row in &rows {
        let at_line = |cause: ImportError| ReadError::OnLine {
            line: lines_above + row.position().map_or(0, csv::Position::line),
            cause: Box::new(cause.into()),
        };
        if row.len() <= unit || row.iter().skip(header.len()).any(|extra| !extra.is_empty()) {
            return Err(at_line(ImportError::CellCount { cells: row.len(), columns: header.len() }));
        }
        if cell(row, unit).is_empty() {
            return Err(at_line(ImportError::NoUnit));
        }
        let number = |column: usize| parse_number(&cell(row, column), decimal_mark).map_err(at_line);
        let full_name = cell(row, name);
        if let Some((primary, metric)) = full_name.split_once(':')
            && let Some(last) = entries.last_mut().filter(|last| last.name == primary)
        {
            last.secondary.extend(secondary_figure(metric, number(score)?, &cell(row, unit)));
            continue;
        }
        let param = |(column, name): (usize, &String)| {
            let (prefix, param) = name.split_once(':')?;
            (prefix.eq_ignore_ascii_case("param") && !cell(row, column).is_empty())
                .then(|| (param.trim().to_owned(), cell(row, column)))
        };
        let score_error = error.map(number).transpose()?.flatten();
        entries.push(Entry {
            params: names.iter().enumerate().filter_map(param).collect(),
            mode: parse_mode(&cell(row, mode)).map_err(at_line)?,
            threads: find("threads").map(number).transpose()?.flatten().unwrap_or(1.0) as u32,
            own: Imported {
                unit: cell(row, unit),
                score: plus_minus(number(score)?, score_error),
                score_error,
                ..Imported::default()
            },
            name: full_name,
            ..Entry::default()
        });
    }
    super::report(super::JMH, entries)
}

/// Decided once for the file, by any number that can be read only one way.
fn decimal_mark(numbers: &[String], separator: u8) -> Result<char, ImportError> {
    let mut ambiguous = None;
    for number in numbers {
        let Some(last) = number.rfind(['.', ',']) else { continue };
        let (mark, other) = if number[last..].starts_with('.') { ('.', ',') } else { (',', '.') };
        let (whole, fraction) = (number[..last].trim_start_matches(['-', '+']), &number[last + 1..]);
        let may_group_thousands = fraction.len() == 3 && whole.len() <= 3 && !whole.starts_with('0');
        if whole.contains(mark) {
            return Ok(other);
        } else if whole.contains(other) || !may_group_thousands {
            return Ok(mark);
        } else if (mark, separator) != ('.', b',') {
            ambiguous = Some(number);
        }
    }
    ambiguous.map_or(Ok('.'), |number| Err(ImportError::AmbiguousNumber(number.clone())))
}

fn parse_number(text: &str, decimal_mark: char) -> Result<Option<f64>, ImportError> {
    let refused = || ImportError::BadDecimal { text: text.into(), decimal_mark };
    if matches!(text, "" | "∞" | "-∞" | "\u{FFFD}") {
        return Ok(None);
    }
    let (whole, fraction) = text.split_once(decimal_mark).unwrap_or((text, ""));
    let groups: Vec<&str> =
        whole.split(|c: char| c.is_whitespace() || matches!(c, '.' | ',' | '\'' | '’')).collect();
    if groups[1..].iter().any(|group| group.len() != 3) {
        return Err(refused());
    }
    let plain = if fraction.is_empty() { groups.concat() } else { format!("{}.{fraction}", groups.concat()) };
    plain.parse().map(usable).map_err(|_| refused())
}
