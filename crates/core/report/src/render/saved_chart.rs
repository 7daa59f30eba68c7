//! All of a document's charts as one SVG file. SVG breaks no lines, so text is laid out here.

use super::plot::{self, Frame};
use super::svg::{self, CHARTS, Rows, THEME};
use super::{Badges, printable};
use crate::document::{Bar, Document, Plot, Quantity, Section};
use crate::sentence::{Sentence, Span};
use maud::{Markup, PreEscaped, html};
use unicode_width::UnicodeWidthChar;

const WIDTH_PX: f64 = 832.0;
/// Between a row's name and its figures.
const GAP_PX: f64 = 24.0;
/// A case's shape comes before its name.
const BADGE_PX: f64 = 18.0;
/// A legend's sample comes before its text.
const KEY_PX: f64 = 36.0;

/// A class of www/charts.css, with the size of its letters and the height of its lines.
#[derive(Clone, Copy)]
struct Type {
    class: &'static str,
    size_px: f64,
    line_px: usize,
}

/// Bold letters are an eighth wider.
const HEADING: Type = Type { class: "heading", size_px: 18.0, line_px: 26 };
const LABEL: Type = Type { class: "label", size_px: 14.0, line_px: 22 };
const SMALL: Type = Type { class: "tick", size_px: 12.0, line_px: 20 };

/// A character, and whether it is part of a name.
type Letter = (char, bool);

fn letters(sentence: &Sentence) -> Vec<Letter> {
    let of_span = |span: &Span| {
        let (Span::Prose(text) | Span::Name(text)) = span;
        printable(text).chars().map(|letter| (letter, matches!(span, Span::Name(_)))).collect::<Vec<_>>()
    };
    sentence.0.iter().flat_map(of_span).collect()
}

impl Type {
    /// The viewer chooses the font, so these are the widths in the widest of the usual ones.
    fn width_px(self, letters: &[Letter]) -> f64 {
        let ems = |&(letter, is_name): &Letter| match letter {
            _ if letter.width() == Some(2) => 1.25,
            _ if is_name && letter.is_ascii() => 0.62,
            ' ' | 'f' | 'i' | 'j' | 'l' | 'r' | 't' | '.' | ',' | ':' | ';' | '\'' | '(' | ')' | '/'
            | '-' => 0.42,
            'm' | 'w' | 'M' | 'W' | '@' | '%' => 1.0,
            'a'..='z' | '0'..='9' | '_' => 0.64,
            _ if letter.is_ascii() => 0.84,
            _ => 1.0,
        };
        self.size_px * letters.iter().map(ems).sum::<f64>()
    }

    /// Breaks at a space if there is one, and otherwise inside the word.
    fn wrapped(self, sentence: &Sentence, width_px: f64) -> Vec<Vec<Letter>> {
        let (mut lines, mut line) = (Vec::new(), Vec::new());
        for letter in letters(sentence) {
            line.push(letter);
            if self.width_px(&line) > width_px {
                let after_space = line.iter().rposition(|letter| letter.0 == ' ').map(|space| space + 1);
                let rest = line.split_off(after_space.unwrap_or(line.len() - 1));
                lines.push(std::mem::replace(&mut line, rest));
            }
        }
        lines.extend((!line.is_empty()).then_some(line));
        lines
    }

    fn text(self, line: &[Letter], x: &str, anchor: Option<&str>) -> Markup {
        html! { text class=(self.class) x=(x) y="16" text-anchor=[anchor] {
            @for run in line.chunk_by(|a, b| a.1 == b.1) {
                @let text: String = run.iter().map(|letter| letter.0).collect();
                @if run[0].1 { tspan.code { (text) } } @else { (text) }
            }
        } }
    }
}

/// Pieces, each below the one before.
#[derive(Default)]
struct Sheet {
    pieces: Vec<Markup>,
    height_px: usize,
    badges: Badges,
}

impl Sheet {
    fn add(&mut self, height_px: usize, piece: Markup) {
        let y = self.height_px + 16;
        self.pieces.push(
            html! { svg x="24" y=(y) width=(WIDTH_PX) height=(height_px.max(1)) overflow="visible" { (piece) } },
        );
        self.height_px += height_px;
    }

    fn write(&mut self, kind: Type, sentence: impl Into<Sentence>) {
        self.write_at(kind, sentence, "0", None);
    }

    fn write_at(&mut self, kind: Type, sentence: impl Into<Sentence>, x: &str, anchor: Option<&str>) {
        for line in kind.wrapped(&sentence.into(), WIDTH_PX) {
            self.add(kind.line_px, kind.text(&line, x, anchor));
        }
    }

    fn section(&mut self, section: &Section) {
        self.height_px += 16;
        self.write(HEADING, section.heading.as_str());
        let rows = Rows::of(section);
        for bar in &section.bars {
            self.name_and_figures(bar);
            self.add(28, rows.strip(bar, &self.badges));
        }
        if section.bars.iter().any(|bar| bar.value.is_some()) {
            self.add(20, rows.axis());
            self.write_at(SMALL, svg::axis_title(section).unwrap_or_default(), "50%", Some("middle"));
            if section.axis != Quantity::Number {
                self.write(SMALL, rows.key(&section.bars) + if rows.is_log() { " Log scale." } else { "" });
            }
        }
        for plot in &section.plots {
            self.plot(plot);
        }
    }

    /// On one line if both fit.
    fn name_and_figures(&mut self, bar: &Bar) {
        let codes: String = bar.warnings.iter().map(|warning| format!("  ⚠ {}", warning.code)).collect();
        let name = Sentence::from(format!("{}{codes}", bar.label));
        let separator = if bar.relation.is_empty() { "" } else { " · " };
        let figures = Sentence::from(format!("{}{separator}{}", bar.value_text, bar.relation));
        let (left, right) = (letters(&name), letters(&figures));
        let badge = self.badges.get(&bar.case);
        let indent_px = if badge.is_some() { BADGE_PX } else { 0.0 };
        if let Some(badge) = badge {
            self.add(0, html! { g class={ "shapes large again-0 " (badge.class()) } { (badge.dot("dot", "6", "11")) } });
        }
        if indent_px + LABEL.width_px(&left) + GAP_PX + LABEL.width_px(&right) <= WIDTH_PX {
            let both = html! { (LABEL.text(&left, &indent_px.to_string(), None)) (LABEL.text(&right, "100%", Some("end"))) };
            self.add(LABEL.line_px, both);
        } else {
            for line in LABEL.wrapped(&name, WIDTH_PX - indent_px) {
                self.add(LABEL.line_px, LABEL.text(&line, &indent_px.to_string(), None));
            }
            self.write_at(LABEL, figures, "100%", Some("end"));
        }
    }

    fn plot(&mut self, plot: &Plot) {
        self.write(LABEL, plot.title.as_str());
        let inside = plot::inside(plot, &Frame::of(plot), &self.badges);
        self.add(330, html! { svg x="70" y="30" width="750" height="250" overflow="visible" { (inside) } });
        for (index, series) in plot.series.iter().enumerate() {
            for (number, line) in
                LABEL.wrapped(&series.label.as_str().into(), WIDTH_PX - KEY_PX).iter().enumerate()
            {
                let sample = html! { @if number == 0 { svg y="3" overflow="visible" { (plot::key(plot, index, &self.badges)) } } };
                self.add(LABEL.line_px, html! { (sample) (LABEL.text(line, &KEY_PX.to_string(), None)) });
            }
        }
        self.write(SMALL, plot.caption.as_str());
    }
}

/// The light theme with its values written in, since programs for slides know no CSS variables.
fn style_for_files() -> String {
    let light = THEME.split('}').next().unwrap_or_default();
    let values = light.lines().filter_map(|line| line.trim().strip_suffix(';')?.split_once(": "));
    values.fold(CHARTS.into(), |style: String, (name, value)| style.replace(&format!("var({name})"), value))
}

pub fn render(document: &Document) -> Markup {
    let mut sheet = Sheet { badges: Badges::new(&document.cases), ..Sheet::default() };
    sheet.write(HEADING, document.title.as_str());
    sheet.write(LABEL, document.headline.clone().unwrap_or_default());
    for warning in &document.warnings {
        sheet.write(SMALL, format!("⚠ {}", warning.code));
    }
    for line in document.builds.iter().chain(&document.context) {
        sheet.write(SMALL, line.as_str());
    }
    for section in document.sections.iter().filter(|section| section.bars.len() + section.plots.len() > 0) {
        sheet.section(section);
    }
    html! {
        svg.chart xmlns="http://www.w3.org/2000/svg" width="880" height=(sheet.height_px + 32) role="img" {
            title { (printable(&document.title)) }
            style { (PreEscaped(style_for_files())) }
            rect.paper width="100%" height="100%" {}
            @for piece in sheet.pieces { (piece) }
        }
    }
}
