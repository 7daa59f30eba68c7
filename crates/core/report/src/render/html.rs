//! For the page, and for a report that stands alone. www/results.css styles it.

use super::plot::{self, Frame};
use super::svg::{self, CHARTS, Rows, THEME};
use super::{Badges, printable};
use crate::document::{Document, MAX_NAMED_ROWS, Plot, Quantity, Section, Table, Warning};
use crate::sentence::{Sentence, Span};
use maud::{DOCTYPE, Markup, PreEscaped, html};
use std::collections::BTreeSet;

/// With a plot or a summary, and more rows than this, the rows are folded away.
const MAX_ROWS_BESIDE_PLOT: usize = 8;

/// How much is drawn, and whether it is in the playground, where a fragment leads to a lesson and not to an anchor.
#[derive(Clone)]
pub struct View {
    pub max_rows: usize,
    pub links_lessons: bool,
    pub badges: Badges,
}

impl View {
    /// Every row, outside the playground.
    pub fn whole(cases: &[String]) -> View {
        View { max_rows: usize::MAX, links_lessons: false, badges: Badges::new(cases) }
    }
}

pub fn headline(document: &Document, view: &View) -> Markup {
    html! { @if let Some(headline) = &document.headline { p.headline { (sentence(headline, view)) } } }
}

/// All that follows the headline: the sections, up to `max_rows` rows, and where they were measured.
pub fn body(document: &Document, view: &View) -> Markup {
    let mut rows_left = view.max_rows;
    let shown = document.sections.iter().map_while(|shown| {
        let max_rows = (rows_left > 0).then_some(rows_left)?;
        rows_left = rows_left.saturating_sub(shown.bars.len().max(1));
        Some(section(shown, &View { max_rows, ..view.clone() }))
    });
    html! {
        (run_warnings(document, view))
        @for section in shown { (section) }
        p.context { @for line in document.builds.iter().chain(&document.context) { span { (printable(line)) } " " } }
    }
}

pub fn run_warnings(document: &Document, view: &View) -> Markup {
    html! { div { @for found in &document.warnings { (warning(found, view)) } } }
}

pub fn sentence(sentence: &Sentence, view: &View) -> Markup {
    html! { @for span in &sentence.0 { @match span {
        Span::Prose(text) => (printable(text)),
        Span::Name(name) => (view.badges.name(name)),
    } } }
}

pub fn section(section: &Section, view: &View) -> Markup {
    let is_folded =
        (!section.plots.is_empty() || section.is_summed_up) && section.bars.len() > MAX_ROWS_BESIDE_PLOT;
    let point_links = if view.links_lessons { &[][..] } else { &section.point_links };
    if *section == Section::default() {
        return html! {};
    }
    html! {
        section.result id=[&section.anchor] {
            @if let Some(url) = &section.url { h3 { a href=(url) rel="noreferrer" { (printable(&section.heading)) } } }
            @else if !section.heading.is_empty() { h3 { (printable(&section.heading)) } }
            @for lead in &section.leads { p.lead { (sentence(lead, view)) } }
            @if !section.bar_groups.is_empty() { (grouped_bars(section, view)) }
            @else if !is_folded && !section.bars.is_empty() { (bars(section, view)) }
            @if section.bars.is_empty() { (table(&section.table, view.max_rows)) }
            @for figure in &section.plots { (linked_plot(figure, point_links, view)) }
            @for (place, code) in &section.listings { figure.listing { figcaption { (printable(place)) } pre tabindex="0" { (super::printable_lines(code)) } } }
            @for note in section.notes.iter().take(view.max_rows) { p.note { (printable(note)) } }
            @if is_folded {
                @let warned = section.bars.iter().filter(|bar| !bar.warnings.is_empty()).count();
                @let has_failure = section.bars.iter().flat_map(|bar| &bar.warnings).any(Warning::is_failure);
                details open[has_failure] { summary { "Each point" @if warned > 0 { " (" (warned) " with warnings)" } } (bars(section, view)) }
            }
            @if !section.bars.is_empty() {
                details { summary { "All figures" } (table(&section.table, view.max_rows)) (table(&section.details, view.max_rows)) }
            }
        }
    }
}

fn bars(section: &Section, view: &View) -> Markup {
    let rows = Rows::of(section);
    html! {
        (bars_on(&rows, section, view))
        @if has_values(section) && section.axis != Quantity::Number {
            @if let Some(title) = svg::axis_title(section) { p.axis-title { (sentence(&title, view)) } }
            p.key { span { (rows.key(&section.bars)) } @if rows.is_log() { " Log scale." } }
        }
    }
}

fn has_values(section: &Section) -> bool {
    section.bars.iter().any(|bar| bar.value.is_some())
}

/// A section's bars, on an axis that may have been made for others.
pub fn bars_on(rows: &Rows, section: &Section, view: &View) -> Markup {
    let mut explained = BTreeSet::new();
    let is_drawn = has_values(section);
    html! {
        div.dense[section.is_dense] {
            ol.bars {
                @for bar in section.bars.iter().take(view.max_rows) {
                    li.bar.reference[bar.is_reference] {
                        span.name { (view.badges.icon(&bar.case)) (printable(&bar.label)) }
                        span.value { (printable(&bar.value_text)) }
                        span.relation { (printable(&bar.relation)) @if !bar.baseline.is_empty() && !section.is_dense { ", against " strong { (printable(&bar.baseline)) } } }
                        @if is_drawn { svg.chart.strip aria-hidden="true" { (rows.strip(bar, &view.badges)) } }
                        @for found in &bar.warnings {
                            @if found.is_failure() || explained.insert((&found.code, &found.text)) { (warning(found, view)) }
                            @else { p.warning.again { strong { (printable(&found.code)) } " as above" } }
                        }
                    }
                }
            }
            @if is_drawn { svg.chart.axis aria-hidden="true" { (rows.axis()) } }
        }
    }
}

fn grouped_bars(section: &Section, view: &View) -> Markup {
    let (rows, mut rest) = (Rows::of(section), &section.bars[..]);
    let is_drawn = has_values(section);
    let is_crowded = is_drawn && section.bars.len() > MAX_NAMED_ROWS;
    let groups =
        section.bar_groups.iter().filter_map(|(heading, count)| Some((heading, rest.split_off(..*count)?)));
    html! {
        div.grouped.dense[!is_crowded].crowd[is_crowded] {
            @for (heading, bars) in groups {
                h4 { (printable(heading)) }
                @if is_crowded {
                    svg.chart.thin role="img" aria-label=(printable(heading)) style={ "flex-grow: " (bars.len()) } { (rows.thin_strips(bars)) }
                } @else {
                    ol.bars { @for bar in bars { li.bar {
                        span.name { (printable(&bar.label)) }
                        span.value { (printable(&bar.value_text)) }
                        span.relation { (printable(&bar.relation)) }
                        @if is_drawn { svg.chart.strip aria-hidden="true" { (rows.strip(bar, &view.badges)) } }
                    } } }
                }
            }
            @if is_drawn { svg.chart.axis aria-hidden="true" { (rows.axis()) } }
        }
        @if is_drawn { p.key { span { "Each row is one device, with its interval." (rows.key_to_arrows(&section.bars)) } @if rows.is_log() { " Log scale." } } }
    }
}

fn warning(warning: &Warning, view: &View) -> Markup {
    html! {
        p.warning.failure[warning.is_failure()] {
            strong { (printable(&warning.code)) } " " span { (super::printable_lines(&warning.text)) }
            @if let Some(slug) = warning.lesson.as_ref().filter(|_| view.links_lessons) { " " a href={ "#/lesson/" (slug) } { "Lesson" } }
        }
    }
}

fn table(table: &Table, max_rows: usize) -> Markup {
    html! {
        @if table.columns.len() > 1 {
            div.scroll tabindex="0" {
                table {
                    thead { tr { @for column in &table.columns { th scope="col" { (printable(column)) } } } }
                    tbody {
                        @for cells in table.cells().take(max_rows) {
                            tr { th scope="row" { (printable(cells[0])) } @for cell in &cells[1..] { td { (printable(cell)) } } }
                        }
                    }
                }
            }
        }
    }
}

pub fn plot(plot: &Plot, view: &View) -> Markup {
    linked_plot(plot, &[], view)
}

/// With points that lead to anchors.
fn linked_plot(plot: &Plot, links: &[((f64, f64), String)], view: &View) -> Markup {
    let frame = Frame::of(plot);
    let links = html! { @for ((x, y), anchor) in links { a href={ "#" (anchor) } { circle cx=(frame.across(*x)) cy=(frame.down(*y)) r="7" {} } } };
    plot_in(&frame, plot, links, view)
}

/// A plot on axes that may have been made for more, with `overlay` drawn over it.
pub fn plot_in(frame: &Frame, plot: &Plot, overlay: Markup, view: &View) -> Markup {
    html! {
        figure.plot {
            h4 { (printable(&plot.title)) }
            div { svg.chart role="img" aria-label=(printable(&plot.caption)) { (plot::inside(plot, frame, &view.badges)) (overlay) } }
            ul.legend {
                @for (index, series) in plot.series.iter().enumerate().filter(|(_, series)| !series.label.is_empty()) {
                    li { svg.chart aria-hidden="true" { (plot::key(plot, index, &view.badges)) } (printable(&series.label)) }
                }
            }
            figcaption { (printable(&plot.caption)) }
        }
    }
}

pub(super) fn standalone(report: &Document, timeline: Option<Plot>) -> Markup {
    let view = View::whole(&report.cases);
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (printable(&report.title)) }
                style { (PreEscaped(THEME)) (PreEscaped(CHARTS)) (PreEscaped(include_str!("../../../../../www/results.css"))) }
            }
            body {
                main.report {
                    h1 { (printable(&report.title)) }
                    (headline(report, &view))
                    (body(report, &view))
                    @if let Some(timeline) = &timeline { (plot(timeline, &view)) }
                }
            }
        }
    }
}
