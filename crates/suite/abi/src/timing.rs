//! A fork's side: the one timing loop, for any subject and any clock.

use crate::calibrate::calibrate;
use crate::protocol::{BatchRequest, MAX_BATCH_OPS, MAX_READINGS, Query, Reply, Request, Timed};
use std::fmt::Display;

/// For every so many timed operations in a stretch, one untimed operation runs before it.
pub const INPUTS_PER_LEAD_IN: u32 = 16;

/// A source of time, in nanoseconds from any origin.
pub trait Clock {
    /// The clock that benchmarks are timed with.
    fn now_ns(&self) -> f64;
    /// The time-of-day clock, which is only ever calibrated, for comparison.
    fn time_of_day_ns(&self) -> f64;
    /// How long this thread has waited for a core so far, where the system tells.
    fn waited_ns(&self) -> Option<u64> {
        None
    }
}

/// The untimed work around the operations. The numbers are part of the suite ABI.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// Iteration-level setup. Its number is the most inputs to make at once, for a case that takes any, or 0.
    BeginIteration = 0,
    /// Make inputs for up to the given number of operations, and say for how many.
    Prepare = 1,
    /// Drop the inputs and outputs of the given number of operations, which have run.
    Finish = 2,
    /// Iteration-level teardown.
    EndIteration = 3,
}

/// The untimed parts of one run of a case that has its loop in its own code, and times that.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Breaks {
    /// The time before and after the loop.
    pub restart_ns: f64,
    /// How often it stopped its clock inside the loop.
    pub pauses: u32,
}

/// Anything that can run `n` operations.
#[allow(async_fn_in_trait, reason = "forks are single-threaded, so no future needs to be Send")]
pub trait Subject {
    /// Why a case cannot go on. The host is sent its text.
    type Error: Display;

    /// Answers an untimed question.
    async fn ask(&mut self, query: Query) -> Result<Reply, Self::Error>;
    /// Does untimed work. Returns how many of `ops` operations can run next.
    async fn step(&mut self, slot: usize, step: Step, ops: u32) -> Result<u32, Self::Error>;
    /// Runs exactly `ops` prepared operations to completion.
    async fn run(&mut self, slot: usize, ops: u32) -> Result<(), Self::Error>;
    /// Hands each counter's name and present value to `note`. It must not allocate.
    fn read_events(&mut self, _slot: usize, _note: &mut dyn FnMut(&'static str, u64)) {}
    /// How long those operations took by the case's own account, if it times itself.
    fn own_time_ns(&mut self, _slot: usize) -> Option<f64> {
        None
    }
    /// What that account leaves out.
    fn breaks(&mut self, _slot: usize) -> Breaks {
        Breaks::default()
    }
}

/// Carries out one request.
pub async fn serve(request: Request, subject: &mut impl Subject, clock: &impl Clock) -> Reply {
    match request {
        Request::Ask(query) => Reply::of(subject.ask(query).await),
        Request::Calibrate { time_of_day: false } => {
            Reply::of(calibrate(|| clock.now_ns()).map(Reply::Clock))
        }
        Request::Calibrate { time_of_day: true } => {
            Reply::of(calibrate(|| clock.time_of_day_ns()).map(Reply::Clock))
        }
        Request::Batch(batch) => Reply::of(time_batch(batch, subject, clock).await.map(Reply::Timed)),
        Request::Spin { ns } => {
            let until_ns = clock.now_ns() + ns as f64;
            while clock.now_ns() < until_ns {}
            Reply::Done
        }
    }
}

async fn time_batch<S: Subject>(
    batch: BatchRequest,
    subject: &mut S,
    clock: &impl Clock,
) -> Result<Timed, S::Error> {
    subject.step(batch.slot, Step::BeginIteration, with_lead_in(&batch, batch.inputs_at_once)).await?;
    // Asking the system disturbs the caches, so ask before the lead-in refills them.
    let waited_before_ns = clock.waited_ns();
    time_ops(&batch, batch.lead_in_ops, subject, clock, None).await?;
    let mut events = batch.counts_events.then(|| Events::with_capacity(MOST_EVENTS));

    let count = batch.readings.unwrap_or(1).min(MAX_READINGS);
    let mut readings_ns: Vec<u64> = Vec::with_capacity(count as usize);
    let (started_ns, mut runs, mut pauses, mut restarts_ns) = (clock.now_ns(), 0_u32, 0_u32, 0.0);
    for _ in 0..count {
        let reading = time_ops(&batch, batch.ops, subject, clock, events.as_mut()).await?;
        readings_ns.push(reading.ns.round() as u64);
        runs = runs.saturating_add(reading.runs);
        pauses = pauses.saturating_add(reading.breaks.pauses);
        restarts_ns += reading.breaks.restart_ns;
    }
    let wall_ns = (clock.now_ns() - started_ns - restarts_ns) as u64;
    let waited_ns =
        clock.waited_ns().zip(waited_before_ns).map(|(after, before)| after.saturating_sub(before));
    subject.step(batch.slot, Step::EndIteration, 0).await?;

    // A counter that could not be read at both ends of every run would read low, or worse.
    let whole = events.into_iter().flatten().filter(|event| event.readings == 2 * u64::from(runs));
    let events = whole.map(|event| (event.name.to_owned(), event.total)).collect();
    let mut timed = Timed {
        ns: readings_ns.iter().sum(),
        wall_ns,
        stretches: runs.saturating_add(pauses),
        restart_ns: (restarts_ns / f64::from(count)) as u64,
        waited_ns,
        histogram: Vec::new(),
        events,
    };
    if batch.readings.is_some() {
        readings_ns.sort_unstable();
        timed.histogram = readings_ns.chunk_by(u64::eq).map(|same| (same[0], same.len() as u32)).collect();
    }
    Ok(timed)
}

/// Room for all is made beforehand, so that counting allocates nothing.
type Events = Vec<Event>;
const MOST_EVENTS: usize = 16;

struct Event {
    name: &'static str,
    total: u64,
    readings: u64,
}

/// Takes each counter off its total before the operations, and adds it again after them.
fn tally(
    events: &mut Option<&mut Events>,
    subject: &mut impl Subject,
    slot: usize,
    apply: fn(u64, u64) -> u64,
) {
    let Some(events) = events else { return };
    subject.read_events(slot, &mut |name, count| match events.iter_mut().find(|event| event.name == name) {
        Some(event) => (event.total, event.readings) = (apply(event.total, count), event.readings + 1),
        None => events.push(Event { name, total: apply(0, count), readings: 1 }),
    });
}

fn with_lead_in(batch: &BatchRequest, ops: u32) -> u32 {
    let lead_in = if batch.leads_into_stretches { ops / INPUTS_PER_LEAD_IN } else { 0 };
    ops.saturating_add(lead_in).min(MAX_BATCH_OPS)
}

#[derive(Default)]
struct Reading {
    ns: f64,
    runs: u32,
    /// Only the last run's restart counts as one. Any others grow with the operations, as the making of inputs does.
    breaks: Breaks,
}

/// Inputs are made in chunks to bound memory. Each chunk starts wherever the clock happens to be,
/// never at a tick, so the sum of their readings is unbiased even when most of them read 0.
async fn time_ops<S: Subject>(
    batch: &BatchRequest,
    ops: u32,
    subject: &mut S,
    clock: &impl Clock,
    mut events: Option<&mut Events>,
) -> Result<Reading, S::Error> {
    let (mut left, mut reading) = (ops, Reading::default());
    while left > 0 {
        let wanted = with_lead_in(batch, left);
        let ready = subject.step(batch.slot, Step::Prepare, wanted).await?.clamp(1, wanted);
        let lead_in = if batch.leads_into_stretches { ready / (INPUTS_PER_LEAD_IN + 1) } else { 0 };
        if lead_in > 0 {
            subject.run(batch.slot, lead_in).await?;
            subject.step(batch.slot, Step::Finish, lead_in).await?;
            subject.own_time_ns(batch.slot);
        }
        let chunk = ready - lead_in;
        tally(&mut events, subject, batch.slot, u64::wrapping_sub);
        let read_ns = time_stretch(batch, chunk, subject, clock).await?;
        tally(&mut events, subject, batch.slot, u64::wrapping_add);
        subject.step(batch.slot, Step::Finish, chunk).await?;
        let own_ns = subject.own_time_ns(batch.slot);
        if own_ns.is_some() {
            let breaks = subject.breaks(batch.slot);
            reading.breaks = Breaks { pauses: reading.breaks.pauses.saturating_add(breaks.pauses), ..breaks };
        }
        reading.ns += own_ns.unwrap_or(read_ns);
        reading.runs += 1;
        left -= chunk;
    }
    Ok(reading)
}

async fn time_stretch<S: Subject>(
    batch: &BatchRequest,
    ops: u32,
    subject: &mut S,
    clock: &impl Clock,
) -> Result<f64, S::Error> {
    let coarsened = |ns: f64| batch.clock_step_ns.map_or(ns, |step| (ns / step as f64).floor() * step as f64);
    let start_ns = clock.now_ns();
    subject.run(batch.slot, ops).await?;
    let end_ns = clock.now_ns();
    Ok((coarsened(end_ns) - coarsened(start_ns)).max(0.0))
}
