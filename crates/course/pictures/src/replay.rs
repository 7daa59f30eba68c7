//! A run played again from its record: turns alternate, forks land, and the intervals narrow.

use crate::canvas::{Canvas, range, with_rounds};
use crate::parts::lanes::{self, Block, Fill, Lane, Length};
use crate::parts::marks::{Chart, Place};
use crate::parts::rows;
use maud::{Markup, html};
use tickbench_analysis::stats::Estimate;
use tickbench_analysis::{Row, SetResult};
use tickbench_course::drawing::Drawn;
use tickbench_model::record::{Batch, Round};
use tickbench_report::compose::rows::{axis, bar};
use tickbench_report::document::{Axis, Bar, MAX_SERIES, Mark, Quantity, Series};
use tickbench_report::numbers;
use tickbench_report::render::printable;
use tickbench_report::results::Results;

/// The first rounds are played slowly, so that their turns can be followed.
const FRAMES_OF_FIRST_ROUNDS: [usize; 5] = [16, 12, 6, 4, 3];
const MOST_LATER_FRAMES: usize = 40;
const MOST_BLOCKS: usize = 100;

/// A round, and how much of its turns is over.
#[derive(Clone, Copy)]
struct Moment {
    round: usize,
    share: f64,
}

impl Moment {
    fn rounds_done(self) -> usize {
        self.round + usize::from(self.share == 1.0)
    }
}

fn moments(rounds: usize) -> Vec<Moment> {
    let mut moments = Vec::new();
    for (round, frames) in FRAMES_OF_FIRST_ROUNDS.into_iter().enumerate().take(rounds) {
        moments.extend((1..=frames).map(|frame| Moment { round, share: frame as f64 / frames as f64 }));
    }
    let later =
        (FRAMES_OF_FIRST_ROUNDS.len()..rounds).rev().step_by(rounds.div_ceil(MOST_LATER_FRAMES)).rev();
    moments.extend(later.map(|round| Moment { round, share: 1.0 }));
    moments
}

fn shown_rows(result: &SetResult) -> impl Iterator<Item = &Row> {
    result.rows.iter().filter(|row| row.time_ns.is_some()).take(MAX_SERIES)
}

fn turns(canvas: &Canvas, results: &Results, result: &SetResult, round: &Round, share: f64) -> Markup {
    let batches = |row: &Row| {
        round.fork_of(row.case).into_iter().flat_map(|fork| fork.batches.iter().take(MOST_BLOCKS))
    };
    let span_ns = |batch: &Batch| (batch.at_us() as f64 * 1e3 - batch.ns(), batch.at_us() as f64 * 1e3);
    let spans = shown_rows(result).flat_map(batches).map(span_ns);
    let (start_ns, end_ns) = spans.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or_default();
    let lane = |row: &Row| {
        let block = |(from, to)| Block {
            from: from - start_ns,
            to: to - start_ns,
            fill: Fill::Strong,
            ..Block::default()
        };
        let blocks =
            batches(row).map(span_ns).map(block).filter(|block| block.to <= share * (end_ns - start_ns));
        let line = results.line(result, row);
        Lane { label: line.short_name().into(), case: line.case, blocks: blocks.collect(), ..Lane::default() }
    };
    let lanes: Vec<Lane> = shown_rows(result).map(lane).collect();
    let caption = "Each block is a batch, where it ran. The forks' start and warm-up came before.";
    lanes::figure(canvas, &lanes, Length::TimeNs(end_ns - start_ns), caption)
}

/// The real analysis, of the rounds that are over.
fn forks(canvas: &Canvas, results: &Results, result: &SetResult, done: &[&Round]) -> Option<Markup> {
    let record = with_rounds(results.record, done.iter().copied());
    let so_far = Results::of(&record);
    let result_so_far = so_far
        .analysis
        .set_results
        .iter()
        .find(|other| (other.set, other.target) == (result.set, result.target))?;
    let bars = |results: &Results, of: &SetResult| -> Vec<Bar> {
        let lines = shown_rows(result).filter_map(|row| Some(results.line(of, of.row(row.case)?)));
        let bars = lines.map(|line| bar(&line, line.short_name().into(), None));
        let plain = |bar: Bar| match bar.value {
            Some(_) => Bar { warnings: Vec::new(), ..bar },
            None => Bar {
                label: bar.label,
                case: bar.case,
                value_text: "no fork has ended yet".into(),
                ..Bar::default()
            },
        };
        bars.map(plain).collect()
    };
    let quantity = axis(&results.line(result, shown_rows(result).next()?));
    Some(rows::figure(canvas, quantity, bars(&so_far, result_so_far), bars(results, result)))
}

/// On the rows' axis a good interval is too narrow to see, so here each is drawn around its own mean.
fn narrowing(
    canvas: &Canvas,
    results: &Results,
    result: &SetResult,
    moments: &[Moment],
    done: usize,
) -> Markup {
    let mut counts: Vec<usize> =
        moments.iter().map(|moment| moment.rounds_done()).filter(|&count| count >= 2).collect();
    counts.dedup();
    let series = |row: &Row| {
        let half_width = |&count: &usize| {
            let interval = Estimate::of_mean(row.forks_ns.get(..count)?).interval(result.inference.level);
            Some((count as f64, 100.0 * interval.relative_half_width()?))
        };
        let line = results.line(result, row);
        Series::new(line.short_name(), Mark::LineWithDots, counts.iter().filter_map(half_width).collect())
            .of_case(&line.case)
    };
    let (x, y) = (Axis::linear("forks", Quantity::Number), Axis::log("± percent", Quantity::Number));
    let mut chart = Chart::new(
        x,
        y,
        shown_rows(result).map(series).collect(),
        "How far each interval reaches on either side. It takes two forks to have one.",
    );
    chart.series.iter_mut().for_each(|series| series.points.retain(|point| point.0 <= done as f64));
    chart.mark(Place::At(done as f64), "");
    chart.figure(canvas)
}

fn name_of_set(results: &Results, result: &SetResult) -> String {
    let set = &results.record.sets[result.set];
    let name = set.part.as_deref().unwrap_or(&set.group);
    let target =
        if results.record.targets.len() > 1 { &results.record.targets[result.target].target } else { "" };
    printable(
        format!("{} {target}", numbers::with_params(name, &results.record.cases[set.cases[0]].key.params))
            .trim(),
    )
}

pub fn draw(around: &Canvas, chosen: Option<usize>, frame: usize) -> Option<Drawn> {
    let results = around.results?;
    let playable: Vec<&SetResult> =
        results.analysis.set_results.iter().filter(|result| shown_rows(result).next().is_some()).collect();
    let taking_turns = playable.iter().position(|result| {
        result.rows.len() > 1 && result.inference.took_turns && result.inference.is_steady_state()
    });
    let chosen = chosen.or(taking_turns).unwrap_or(0);
    let result = *playable.get(chosen)?;
    let rounds: Vec<&Round> = results.counted_rounds(result).collect();
    let moments = moments(rounds.len());
    let frame = frame.min(moments.len().checked_sub(1)?);
    let (moment, done) = (moments[frame], moments[frame].rounds_done());

    let titled = |title: &str| {
        let mut canvas = Canvas::new(around.request, None, 0);
        canvas.title = title.into();
        canvas
    };
    let position = format!("round {} of {}", moment.round + 1, rounds.len());
    let html = html! {
        div.sliders {
            (range("replay", "Now at", frame, moments.len() - 1, &position))
            @if playable.len() > 1 { label.field { "Part of the run"
                select data-field="replayed-set" { @for (index, result) in playable.iter().enumerate() { option value=(index) selected[index == chosen] { (name_of_set(results, result)) } } }
            } }
        }
        div.drawings {
            (turns(&titled("One round: a fresh fork for each case"), results, result, rounds[moment.round], moment.share))
            (forks(&titled("Each fork lands as one dot"), results, result, &rounds[..done])?)
            (narrowing(&titled("More forks narrow the interval"), results, result, &moments, done))
        }
        p.note { "This replays your run from its record, and analyses it again at each round. Nothing runs." }
    };
    Some(Drawn { html: html.into_string(), frames: moments.len(), ..Drawn::default() })
}
