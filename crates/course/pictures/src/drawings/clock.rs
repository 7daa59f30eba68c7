//! What another clock, or another size of batch, would have made of the same time.

use crate::canvas::{Canvas, Slider, with_rounds};
use crate::parts::lanes::{self, Block, Fill, Lane, Length};
use crate::parts::marks::{Chart, Place, time_per_call};
use maud::{Markup, html};
use tickbench_analysis::Diagnosis;
use tickbench_course::selector::timed_row;
use tickbench_model::record::Batch;
use tickbench_report::clock::{calmest_ticks, repeated_share, staircase};
use tickbench_report::compose::rows;
use tickbench_report::document::{Axis, Mark, Quantity, Series};
use tickbench_report::numbers;
use tickbench_report::results::Results;

const SHOWN_TICKS: usize = 20;
const STEP_MULTIPLES: [usize; 6] = [1, 2, 4, 5, 10, 20];

const STEPS_NS: [f64; 8] = [5e3, 2e4, 5e4, 1e5, 3e5, 1e6, 4e6, 1.67e7];
const BATCH_SIZES: [u32; 10] = [1, 3, 10, 30, 100, 300, 1_000, 3_000, 10_000, 30_000];
/// Of each long batch. A prime, so that the pieces do not keep step with any clock.
const MOST_PIECES: u32 = 53;
/// More blocks than this in a lane cannot be told apart.
const MOST_BLOCKS: f64 = 60.0;
const MOST_DOTS_OF_A_SIZE: usize = 120;

/// The ticks of a clock whose step is so many of this one's.
fn coarsened(ticks: &[(u32, u64)], multiple: usize) -> Vec<(u32, u64)> {
    let joined =
        |ticks: &[(u32, u64)]| ticks.iter().fold((0, 0), |sum, tick| (sum.0 + tick.0, sum.1 + tick.1));
    ticks.chunks(multiple).map(joined).collect()
}

pub fn stairs(canvas: &mut Canvas, selector: &str) -> Option<Markup> {
    canvas.row(selector)?;
    let clock = canvas.results?.record.targets[canvas.target].clock.as_ref()?;
    let ticks = calmest_ticks(&clock.ticks, SHOWN_TICKS);
    let stops = STEP_MULTIPLES.into_iter().filter(|&multiple| multiple <= ticks.len()).collect();
    let step = |multiple: usize| numbers::time(multiple as f64 * clock.step_ns);
    let multiple = canvas.slide(Slider { name: "step", label: "The clock's step", stops, usual: 0 }, step)?;
    let repeated = (1_000.0 * repeated_share(&coarsened(&clock.ticks, multiple))).floor() / 10.0;
    let whose = if multiple == 1 { "as this clock has" } else { "to which these readings are rounded" };
    canvas.say(format!(
        "With a step of {}, {whose}, {repeated}% of readings equal the one before.",
        step(multiple)
    ));

    let ticks = coarsened(ticks, multiple);
    let plot = staircase(&ticks);
    let end = *plot.series[0].points.last()?;
    let mut chart = Chart::new(plot.x, plot.y, plot.series, plot.caption);
    chart.series[0].label = "the clock".into();
    if canvas.shows(2) {
        chart.series.push(Series::new(
            "true time, drawn straight between the ends",
            Mark::Line,
            vec![(0.0, 0.0), end],
        ));
    }
    if canvas.shows(3) {
        let readings = numbers::counted(ticks[0].0 as usize, "reading");
        chart.mark(Place::Between(0.0, f64::from(ticks[0].0)), format!("{readings} of one value"));
    }
    Some(chart.figure(canvas))
}

/// Long batches, cut to another size and read on another clock.
struct Recut {
    calls: u32,
    step_ns: f64,
    /// By the long batches as they were measured.
    true_call_ns: f64,
    case: String,
    batches: Vec<Batch>,
}

/// Its calls are taken to be equally long.
fn pieces(long: Batch, calls: u32, step_ns: f64) -> impl Iterator<Item = Batch> {
    let count = (long.1 / calls).clamp(1, MOST_PIECES);
    let start_ns = long.at_us() as f64 * 1e3 - long.ns();
    (0..count).map(move |index| {
        let from_ns = start_ns + long.ns() * f64::from(index) / f64::from(count);
        let to_ns = from_ns + f64::from(calls) * long.ns_per_call();
        let ticks = (to_ns / step_ns).floor() - (from_ns / step_ns).floor();
        Batch((to_ns / 1e3) as u64, calls, (ticks * step_ns) as u64)
    })
}

impl Recut {
    fn by_sliders(canvas: &mut Canvas, selector: &str) -> Option<Recut> {
        let (results, (result, row)) = (canvas.results?, canvas.row(selector)?);
        let run_step_ns = results.counted_rounds(result).next()?.step_ns;
        let usual = STEPS_NS.iter().rposition(|&step_ns| step_ns <= run_step_ns).unwrap_or(0);
        let sizes = Slider { name: "calls", label: "Calls in a batch", stops: BATCH_SIZES.into(), usual: 0 };
        let calls = canvas.slide(sizes, |calls| numbers::count(calls.into()))?;
        let step_ns = canvas.slide(
            Slider { name: "step", label: "The clock's step", stops: STEPS_NS.into(), usual },
            numbers::time,
        )?;

        let mut record = with_rounds(results.record, results.counted_rounds(result));
        for round in &mut record.rounds {
            round.step_ns = step_ns;
            for fork in &mut round.forks {
                fork.batches = fork.batches.iter().flat_map(|&long| pieces(long, calls, step_ns)).collect();
                fork.short_batches.clear();
            }
        }
        let forks = record.rounds.iter().filter_map(|round| round.fork_of(row.case));
        let batches: Vec<Batch> = forks.flat_map(|fork| fork.batches.clone()).collect();
        let again = Results::of(&record);
        let (result, new_row) = timed_row(&again, canvas.target, selector)?;
        let line = again.line(result, new_row);
        let zeros = batches.iter().filter(|batch| batch.ns() == 0.0).count() as f64 / batches.len() as f64;
        let true_call_ns = row.time_ns?.estimate;
        let warning = if new_row.diagnoses.contains(&Diagnosis::CoarseClock) {
            "with the warning `coarse-clock`"
        } else {
            "with no warning about the clock"
        };
        canvas.say(format!(
            "{:.0}% of these batches read zero. From them, tickbench would report “{}”, {warning}. The long batches say {}.",
            (100.0 * zeros).floor(),
            rows::value_text(&line, None),
            numbers::time(true_call_ns)
        ));
        Some(Recut { calls, step_ns, true_call_ns, case: line.case, batches })
    }
}

const RECUT: &str = "Worked out by cutting your longest batches, as if all their calls took equally long.";

pub fn ticks(canvas: &mut Canvas, selector: &str) -> Option<Markup> {
    let Recut { calls, step_ns, true_call_ns, case, .. } = Recut::by_sliders(canvas, selector)?;
    let batch_ns = f64::from(calls) * true_call_ns;
    let length_ns = (3.0 * step_ns).clamp(3.0 * batch_ns, 24.0 * batch_ns);
    // A tick stands near the middle, and inside a batch.
    let start_ns = step_ns * (length_ns / step_ns).ceil() - 0.52 * length_ns;
    let reading = |at_ns: f64| ((start_ns + at_ns) / step_ns).floor() - (start_ns / step_ns).floor();
    let said = |steps: f64| if steps == 0.0 { "0".into() } else { numbers::time(steps * step_ns) };

    let first_tick_ns = step_ns - start_ns % step_ns;
    let tread = |index: usize| {
        let to = first_tick_ns + index as f64 * step_ns;
        Block { from: to - step_ns, to, text: said(index as f64), ..Block::default() }
    };
    let treads = match reading(length_ns) {
        count if count <= MOST_BLOCKS => (0..=count as usize).map(tread).collect(),
        count => vec![Block {
            to: length_ns,
            text: format!("{} ticks", numbers::count(count)),
            ..Block::default()
        }],
    };
    let batch = |index: usize| {
        let (from, to) = (index as f64 * batch_ns, (index + 1) as f64 * batch_ns);
        let steps = reading(to) - reading(from);
        Block {
            from,
            to,
            text: said(steps),
            fill: if steps == 0.0 { Fill::Faint } else { Fill::Strong },
            ..Block::default()
        }
    };
    let batches: Vec<Block> = (0..(length_ns / batch_ns + 1e-6) as usize).map(batch).collect();
    let detail = html! { @if let Some(ticked) = batches.iter().find(|block| block.fill == Fill::Strong) { "the first solid one reads " (ticked.text) } };
    let lanes = [
        Lane { label: "what the clock says".into(), blocks: treads, ..Lane::default() },
        Lane {
            label: format!("batches of {}", numbers::counted(calls as usize, "call")),
            case,
            detail,
            blocks: batches,
        },
    ];
    Some(lanes::figure(canvas, &lanes, Length::TimeNs(length_ns), RECUT))
}

/// Equal readings would hide each other, so each is nudged sideways.
fn dots(batches: &[Batch]) -> impl Iterator<Item = (f64, f64)> {
    // Those that read something come first, since they may be few.
    let (ticked, zeros): (Vec<&Batch>, Vec<&Batch>) = batches.iter().partition(|batch| batch.ns() > 0.0);
    let shown = [ticked, zeros].into_iter().flat_map(|alike| alike.into_iter().take(MOST_DOTS_OF_A_SIZE / 2));
    shown
        .enumerate()
        .map(|(index, batch)| (batch.calls() * (0.8 + (index % 23) as f64 / 50.0), batch.ns_per_call()))
}

pub fn readings(canvas: &mut Canvas, selector: &str) -> Option<Markup> {
    let (results, (result, long_row), mut measured) = (canvas.results?, canvas.row(selector)?, Vec::new());
    for (result, row) in canvas.rows("") {
        let forks = results.counted_forks(result, row.case);
        measured.extend(dots(&forks.flat_map(|fork| fork.batches.clone()).collect::<Vec<_>>()));
    }
    let case = results.line(result, long_row).case;
    let series = vec![Series::new("as measured", Mark::Dots, measured).of_case(&case)];
    let caption = "What each batch says that one call takes.";
    let mut chart =
        Chart::new(Axis::log("calls in the batch", Quantity::Number), time_per_call(), series, caption);
    chart.mark(Place::Level(long_row.time_ns?.estimate), "the true time");
    if canvas.shows(2) {
        let recut = Recut::by_sliders(canvas, selector)?;
        let points: Vec<(f64, f64)> = dots(&recut.batches).collect();
        chart.extent.extend(&points);
        chart.series.push(Series::new("cut as the sliders say", Mark::LargeDots, points).of_case(&case));
        chart.caption = format!("Hollow dots: {}", RECUT.to_lowercase());
    }
    Some(chart.figure(canvas))
}
