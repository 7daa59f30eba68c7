//! The kinds of drawing that a lesson's file may name. Each returns nothing if the run lacks what it needs.

mod clock;
mod diagram;
mod instructions;
mod intervals;
mod over_time;
mod tail;
mod times;

use crate::canvas::Canvas;
use maud::html;
use serde::Deserialize;

#[derive(Deserialize)]
pub struct Drawing {
    title: String,
    #[serde(flatten)]
    kind: Kind,
}

/// Rows are named by [selectors](tickbench_course::selector).
#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Kind {
    /// Lanes that the file spells out, labelled as a diagram. Each is a layer.
    Diagram(Vec<diagram::WrittenLane>),
    /// Times with their intervals. Each selector is a layer, and `empty loop` adds that.
    Rows(Vec<String>),
    /// What these rows allocate.
    Bytes(String),
    /// What these rows returned.
    Answers(String),
    /// Times laid end to end. Each lane is a layer.
    EndToEnd(Vec<times::TimedLane>),
    /// Time against a param. Each case is a layer, and its marks are the last.
    Sweep(times::Sweep),
    /// The main loops of two cases. Each is a layer.
    Instructions([String; 2]),
    /// Batches of a few rounds. The second layer is when the neighbours were busy.
    Batches(String),
    WarmUp(over_time::WarmUp),
    /// The clock that this row reads; then true time; then one tread.
    Stairs(String),
    /// This row's batches, cut to another size, under the ticks of another clock.
    Ticks(String),
    /// What those would read, beside all that was measured.
    Readings(String),
    /// The batches of this row's first fork, and then of several.
    Forks(String),
    /// These three are of the set that has this row.
    OneInterval(String),
    ManyIntervals(String),
    PooledIntervals(String),
    /// The first row's readings, then its mean, then the other rows.
    Tail(String),
}

impl Drawing {
    pub fn draw(&self, canvas: &mut Canvas) {
        canvas.title.clone_from(&self.title);
        let figure = match &self.kind {
            Kind::Diagram(lanes) => Some(diagram::draw(canvas, lanes)),
            Kind::Rows(selectors) => times::rows(canvas, selectors),
            Kind::Bytes(selector) => times::bytes(canvas, selector),
            Kind::Answers(selector) => times::answers(canvas, selector),
            Kind::EndToEnd(lanes) => times::end_to_end(canvas, lanes),
            Kind::Sweep(sweep) => sweep.draw(canvas),
            Kind::Instructions(selectors) => instructions::draw(canvas, selectors),
            Kind::Batches(selector) => over_time::batches(canvas, selector),
            Kind::WarmUp(warm_up) => warm_up.draw(canvas),
            Kind::Stairs(selector) => clock::stairs(canvas, selector),
            Kind::Ticks(selector) => clock::ticks(canvas, selector),
            Kind::Readings(selector) => clock::readings(canvas, selector),
            Kind::Forks(selector) => intervals::forks(canvas, selector),
            Kind::OneInterval(selector) => intervals::one(canvas, selector),
            Kind::ManyIntervals(selector) => intervals::many(canvas, selector),
            Kind::PooledIntervals(selector) => intervals::pooled(canvas, selector),
            Kind::Tail(selector) => tail::draw(canvas, selector),
        };
        let excuse = match canvas.results {
            None => "This is drawn from your own measurement. Run the lesson to see it.",
            Some(_) => "This run did not measure enough to draw this.",
        };
        canvas.add(
            figure.unwrap_or_else(|| html! { figure.lacking { h4 { (self.title) } p.note { (excuse) } } }),
        );
    }
}
