//! For a terminal, and as plain text for a pipe or a file.

mod bars;
mod palette;
mod table;

use super::printable;
use super::warnings::{self, Advised, Notice};
use crate::document::{Document, Section};
use anstyle::Style;
use palette::{FAILURE, FAINT, HEADING, Palette, WARNING};

const INDENT: &str = "  ";

/// Where text is shown. The default is a pipe or a file.
#[derive(Clone, Copy, Default)]
pub struct Screen {
    pub columns: Option<usize>,
    pub has_colour: bool,
}

/// The command wraps prose, so that the page need not load a library for that.
#[derive(Clone, Default)]
pub struct Line {
    pub text: String,
    /// For prose: the spaces before each further line, if it is wrapped. Other lines must stay whole.
    pub hanging_indent: Option<usize>,
}

impl Line {
    fn prose(text: String) -> Line {
        Line { text, hanging_indent: Some(0) }
    }

    fn whole(text: String) -> Line {
        Line { text, hanging_indent: None }
    }

    fn indented(self) -> Line {
        Line {
            text: format!("{INDENT}{}", self.text).trim_end().to_owned(),
            hanging_indent: self.hanging_indent.map(|spaces| spaces + INDENT.len()),
        }
    }
}

pub fn render(document: &Document, with_details: bool) -> String {
    lines(document, with_details, Screen::default()).into_iter().map(|line| line.text + "\n").collect()
}

pub fn lines(document: &Document, with_details: bool, screen: Screen) -> Vec<Line> {
    let palette = Palette { has_colour: screen.has_colour };
    let prose = |style: Style, text: &String| Line::prose(palette.paint(style, text));
    let title = Some(&document.title).filter(|title| !title.is_empty());
    let mut paragraphs = vec![
        Vec::from_iter(title.map(|title| prose(HEADING, title))),
        document.headline.iter().map(|headline| Line::prose(palette.sentence(headline))).collect(),
    ];
    let mut advised = Advised::default();
    for section in &document.sections {
        paragraphs.push(section_lines(section, with_details, screen, &mut advised));
    }
    let notices = warnings::of_run(document).map(|notice| notice_line(&notice, palette));
    paragraphs.push(notices.chain(warnings::next_step(document).map(Line::prose)).collect());
    paragraphs.push(document.builds.iter().chain(&document.context).map(|text| prose(FAINT, text)).collect());
    with_gaps(paragraphs)
}

fn section_lines(section: &Section, with_details: bool, screen: Screen, advised: &mut Advised) -> Vec<Line> {
    let palette = Palette { has_colour: screen.has_colour };
    let room = screen.columns.map_or(usize::MAX, |columns| columns.saturating_sub(INDENT.len()));
    let leads = section.leads.iter().map(|lead| Line::prose(palette.sentence(lead))).collect();
    let mut figures = Vec::new();
    if with_details || !section.is_summed_up {
        figures.extend(table::parts(&section.table, &bars::of(section), room, palette));
    }
    if with_details {
        figures.extend(table::parts(&section.details, &[], room, palette));
    }
    let line = |row: table::Row| Line { text: row.text, hanging_indent: Some(row.last_cell_at) };
    let figures = figures.into_iter().map(|rows| rows.into_iter().map(line).collect()).collect();
    let plots = section.plots.iter().flat_map(|plot| super::scatter::lines(plot, room));
    let plots = plots.map(|line| Line::whole(printable(&line))).collect();
    let listings = section.listings.iter().flat_map(listing_lines).collect();
    let notices = warnings::of_section(section, advised);
    let notes = section.notes.iter().map(|note| Line::prose(printable(note)));
    let remarks = notices.iter().map(|notice| notice_line(notice, palette)).chain(notes).collect();

    let body = with_gaps(vec![leads, with_gaps(figures), plots, listings, remarks]);
    let heading = Some(&section.heading).filter(|heading| !heading.is_empty() && !body.is_empty());
    let heading = heading.map(|heading| Line::prose(palette.paint(HEADING, heading)));
    heading.into_iter().chain(body.into_iter().map(Line::indented)).collect()
}

fn with_gaps(mut paragraphs: Vec<Vec<Line>>) -> Vec<Line> {
    paragraphs.retain(|lines| !lines.is_empty());
    paragraphs.join(&Line::default())
}

fn listing_lines((place, code): &(String, String)) -> Vec<Line> {
    let code = code.lines().map(|line| Line::whole(format!("    {}", printable(line))));
    [Line::prose(printable(place) + ":")].into_iter().chain(code).collect()
}

fn notice_line(notice: &Notice, palette: Palette) -> Line {
    const MARK: &str = "! ";
    let style = if notice.is_failure { FAILURE } else { WARNING };
    let text = palette.paint(style, &format!("{MARK}{}", notice.code)) + &palette.sentence(&notice.text);
    Line { text, hanging_indent: Some(MARK.len()) }
}
