//! For the page, and for a report that stands alone. www/results.css styles it.

use super::printable;
use super::svg::{self, CHART_STYLE, Rows};
use crate::document::{Document, Plot, Section, Table, Warning};
use maud::{DOCTYPE, Markup, PreEscaped, html};

/// With more sentences than this, the rows say it better.
const MAX_LEADS: usize = 3;

/// How much is drawn, and whether there is a course to link to.
#[derive(Clone, Copy)]
pub struct View {
    pub max_rows: usize,
    pub links_lessons: bool,
}

/// The sections, up to `max_rows` rows, and where they were measured.
pub fn document(document: &Document, view: View) -> Markup {
    let mut rows_left = view.max_rows;
    let shown = document.sections.iter().map_while(|shown| {
        let max_rows = (rows_left > 0).then_some(rows_left)?;
        rows_left = rows_left.saturating_sub(shown.table.rows.len().max(1));
        Some(section(shown, View { max_rows, ..view }))
    });
    html! {
        @for section in shown { (section) }
        p.context { @for line in &document.context { span { (printable(line)) } " " } }
    }
}

pub fn section(section: &Section, view: View) -> Markup {
    let rows = Rows::of(section);
    let is_sweep = !section.plots.is_empty() && section.bars.len() > 8;
    let is_drawn = section.bars.iter().any(|bar| bar.value.is_some());
    let bars = html! {
        ol.bars {
            @for bar in section.bars.iter().take(view.max_rows) {
                li.bar.reference[bar.is_reference] {
                    span.name { (printable(&bar.label)) }
                    span.value { (printable(&bar.value_text)) }
                    span.relation { (bar.relation) }
                    @if is_drawn { svg.chart.strip aria-hidden="true" { (rows.strip(bar)) } }
                    @for found in &bar.warnings { (warning(found, view)) }
                }
            }
        }
        @if is_drawn {
            svg.chart.axis aria-hidden="true" { (rows.axis()) }
            p.key { "The band is the interval" @if section.bars.iter().any(|bar| !bar.dots.is_empty()) { ", each dot one fork" } "." @if rows.is_log() { " Log scale." } }
        }
    };
    html! {
        section.result {
            @if !section.heading.is_empty() { h3 { (printable(&section.heading)) } }
            @if let Some(headline) = section.leads.get(section.headline) { p.lead { (printable(headline)) } }
            @for (index, lead) in section.leads.iter().enumerate() {
                @if index != section.headline && section.leads.len() <= MAX_LEADS { p.lead { (printable(lead)) } }
            }
            @if !is_sweep && !section.bars.is_empty() { (bars) }
            @if section.bars.is_empty() { (table(&section.table, view.max_rows)) }
            @for figure in &section.plots { (plot(figure)) }
            @for note in section.notes.iter().take(view.max_rows) { p.note { (printable(note)) } }
            @if is_sweep {
                @let warned = section.bars.iter().filter(|bar| !bar.warnings.is_empty()).count();
                details { summary { "Each point" @if warned > 0 { " (" (warned) " with warnings)" } } (bars) }
            }
            @if !section.bars.is_empty() { details { summary { "All figures" } (table(&section.table, view.max_rows)) } }
        }
    }
}

fn warning(warning: &Warning, view: View) -> Markup {
    html! {
        p.warning.failure[warning.lesson.is_none()] {
            strong { (warning.code) } " " span { (super::printable_lines(&warning.text)) }
            @if let Some(slug) = warning.lesson.as_ref().filter(|_| view.links_lessons) { " " a href={ "#/lesson/" (slug) } { "Lesson" } }
        }
    }
}

fn table(table: &Table, max_rows: usize) -> Markup {
    html! {
        @if !table.rows.is_empty() {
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

pub fn plot(plot: &Plot) -> Markup {
    html! {
        figure.plot {
            div { svg.chart role="img" aria-label=(printable(&plot.caption)) { (svg::plot(plot)) } }
            ul.legend {
                @for (index, series) in plot.series.iter().enumerate().filter(|(_, series)| !series.label.is_empty()) {
                    li { svg.chart aria-hidden="true" { (svg::key(index, series)) } (printable(&series.label)) }
                }
            }
            figcaption { (printable(&plot.caption)) }
        }
    }
}

pub(super) fn standalone(report: &Document, timeline: Option<Plot>) -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (printable(&report.title)) }
                style { (PreEscaped(CHART_STYLE)) (PreEscaped(include_str!("../../../../www/results.css"))) }
            }
            body {
                main.report {
                    h1 { (printable(&report.title)) }
                    (document(report, View { max_rows: usize::MAX, links_lessons: false }))
                    @if let Some(timeline) = &timeline { (plot(timeline)) }
                }
            }
        }
    }
}
