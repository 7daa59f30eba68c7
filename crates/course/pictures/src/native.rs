//! The reader's run beside a native one. Only their effects share an axis, since the machines may differ.

use crate::canvas::Canvas;
use crate::drawings::Drawing;
use crate::parts::rows;
use maud::{Markup, html};
use tickbench_analysis::stats::Interval;
use tickbench_course::Claim;
use tickbench_course::drawing::Drawn;
use tickbench_model::record::Record;
use tickbench_report::document::{Bar, Quantity};
use tickbench_report::render::html::sentence;
use tickbench_report::render::printable;
use tickbench_report::results::Results;
use tickbench_report::sentence::with_names;
use tickbench_report::{numbers, wording};

const TWO_MACHINES: &str =
    "These may be two machines, so each side has an axis of its own. Compare the effects, and not the times.";
const OTHER_SETTINGS: &str =
    "Your run has other knobs or settings than the recording, so the effects are not compared.";

struct Side<'a> {
    name: &'static str,
    results: &'a Results<'a>,
    target: usize,
    when: String,
}

impl Side<'_> {
    fn effect(&self, claim: &Claim) -> Option<Bar> {
        let ratio = Interval::from(claim.ratio(self.results, self.target)?);
        Some(Bar {
            label: self.name.into(),
            value_text: numbers::with_bounds(ratio, "×"),
            value: Some(ratio),
            ..Bar::default()
        })
    }

    fn column(&self, around: &Canvas, drawing: Option<&Drawing>, has_conclusion: bool) -> Markup {
        let (record, mut canvas) =
            (self.results.record, Canvas::new(around.request, Some(self.results), self.target));
        if let Some(drawing) = drawing {
            drawing.draw(&mut canvas);
        }
        let step_ns = record.sets.iter().find_map(|set| set.plan.demo.clock_step_ns);
        let rounding = step_ns
            .map(|ns| format!("The lesson rounds its clock to {}. ", numbers::time(ns as f64)))
            .unwrap_or_default();
        html! { div.side {
            h3 { (self.name) }
            p.note { (printable(&wording::environment(&record.targets[self.target]))) ". " (rounding) (self.when) }
            @if let Some(finding) = record.findings.get(self.target).filter(|_| has_conclusion) { p.lead { (sentence(&with_names(&finding.conclusion), &canvas.view)) } }
            (canvas.figures())
        } }
    }
}

/// A run that was native too takes the place of the recording.
pub fn draw(
    canvas: &Canvas,
    recorded: Option<&Record>,
    compared: &Claim,
    compared_note: Option<&str>,
    drawing: Option<&Drawing>,
) -> Option<Drawn> {
    let results = canvas.results?;
    let measured = format!("Measured on {}.", numbers::date(results.record.started_unix_ms));
    let own = Side { name: "This browser", results, target: 0, when: measured.clone() };
    let live_target = results.record.targets.iter().position(|target| target.kind().is_native());
    let recorded = recorded.filter(|_| live_target.is_none()).map(Results::of);
    let native = match &recorded {
        Some(results) => Side {
            name: "Native",
            results,
            target: 0,
            when: wording::recorded(results.record.started_unix_ms),
        },
        None => Side { name: "Native", results, target: live_target?, when: measured },
    };
    let is_comparable = recorded.is_none() || !canvas.request.has_own_settings;
    let effects = own.effect(compared).zip(native.effect(compared)).filter(|_| is_comparable);
    let has_conclusions = compared_note.is_none();

    let mut heading = Canvas::new(canvas.request, None, 0);
    heading.title =
        compared.ratio_of().map(|(slow, fast)| format!("The effect: {slow} ÷ {fast}")).unwrap_or_default();
    let html = html! {
        @if let Some(note) = compared_note { p.lead { (note) } }
        @if let Some(bars) = effects.map(|(own, native)| vec![own, native]) { div.effects { (rows::figure(&heading, Quantity::Ratio, bars.clone(), bars)) } }
        div.sides { (own.column(canvas, drawing, has_conclusions)) (native.column(canvas, drawing, has_conclusions)) }
        @if recorded.is_some() { p.note { (if is_comparable { TWO_MACHINES } else { OTHER_SETTINGS }) } }
    };
    Some(Drawn { html: html.into_string(), ..Drawn::default() })
}
