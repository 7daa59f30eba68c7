//! Runs a task: lays it out, hands rounds to the sandbox or to the command, and repaints between them.

use super::browser::{self, now_ms};
use super::inbox::{CORES, STATE, course, dispatch, tell};
use super::sandbox::Sandbox;
use super::{compiler, local};
use crate::effect::Task;
use crate::error::PageError;
use crate::message::Message;
use crate::notice::{Notice, Until};
use crate::outcome::Outcome;
use crate::state::DEMO_LESSON;
use futures_util::future::{AbortHandle, Abortable};
use gloo_timers::future::TimeoutFuture;
use js_sys::{Date, Math};
use std::cell::{Cell, RefCell};
use tickbench_engine::drive::{Ended, Halt, Observer, Targets, drive};
use tickbench_engine::error::JobError;
use tickbench_engine::extend::extended;
use tickbench_engine::families;
use tickbench_engine::job::{Finished, Job};
use tickbench_engine::layout::{Part, lay_out};
use tickbench_engine::round::{RoundOutcome, RoundSpec};
use tickbench_engine::schedule::Schedule;
use tickbench_engine::unique_names::make_names_unique;
use tickbench_exchange::link::{COURSE_TITLE, Link, Subject};
use tickbench_exchange::relay::{NativeJob, NativeSource, TuneJob};
use tickbench_exchange::{formats, programs, sections};
use tickbench_model::record::Environment;
use tickbench_model::snippet::Snippet;
use tickbench_model::source::{Module, Source};
use tickbench_report::clock::Clocks;
use tickbench_report::wording;

const REPAINT_EVERY_MS: f64 = 300.0;
const MOST_PAINTING_SHARE: f64 = 0.1;
/// Lets the browser finish painting before the next forks start.
const PAINT_MS: u32 = 20;

thread_local! {
    static IS_STOPPED: Cell<bool> = const { Cell::new(false) };
    static JOB_UNDER_WAY: RefCell<Option<AbortHandle>> = const { RefCell::new(None) };
}

pub fn stop() {
    IS_STOPPED.set(true);
    if let Some(job) = JOB_UNDER_WAY.take() {
        job.abort();
    }
}

/// `None` if Stop came first. Dropping the work ends its forks.
async fn unless_stopped<T>(work: impl Future<Output = T>) -> Option<T> {
    let (handle, registration) = AbortHandle::new_pair();
    JOB_UNDER_WAY.set(Some(handle));
    if IS_STOPPED.get() { None } else { Abortable::new(work, registration).await.ok() }
}

/// The command's round cannot be cut short, and the next run must not overlap it, so Stop waits for it.
async fn perform_natively(source: &NativeSource, job: Job) -> Result<Finished, PageError> {
    local::call("api/native", &NativeJob { source: source.clone(), job }).await
}

/// This browser, which is the run's first target, and the command's machine, which may be its second.
struct PageTargets {
    sandbox: Sandbox,
    native_source: NativeSource,
}

impl Targets for PageTargets {
    async fn run_round(&mut self, spec: RoundSpec) -> Result<RoundOutcome, Halt> {
        if IS_STOPPED.get() {
            return Err(Halt::Stopped);
        }
        let (is_native, job) = (spec.target != 0, Job::Round(spec.into()));
        let finished = if is_native {
            perform_natively(&self.native_source, job).await
        } else {
            unless_stopped(self.sandbox.perform(&job)).await.ok_or(Halt::Stopped)?.map_err(PageError::Job)
        };
        let outcome = finished.and_then(|finished| Ok(finished.into_round()?));
        outcome.map_err(|error| Halt::Host(error.to_string()))
    }
}

/// Shows the run so far.
struct Painter {
    next_paint_ms: f64,
}

impl Observer for Painter {
    async fn before_round(&mut self, schedule: &Schedule, _: &RoundSpec) {
        let (record, started_ms) = (schedule.record(), now_ms());
        if record.rounds.is_empty() || started_ms < self.next_paint_ms {
            return;
        }
        dispatch(Message::Progressed(Box::new(Outcome::so_far(record)), schedule.progress()));
        TimeoutFuture::new(PAINT_MS).await;
        // A big record is repainted less often, so that painting stays a small share of the run.
        let cost_ms = now_ms() - started_ms - f64::from(PAINT_MS);
        self.next_paint_ms = now_ms() + REPAINT_EVERY_MS.max(cost_ms / MOST_PAINTING_SHARE);
    }

    fn will_overrun(&mut self, least_ns: f64) {
        dispatch(Message::Notice(Notice { text: wording::overrun(least_ns), until: Until::RunEnds }));
    }
}

/// A link's code, ready to be laid out.
pub struct Prepared {
    pub sandbox: Sandbox,
    title: String,
    pub parts: Vec<Part>,
}

/// Listing a suite's cases runs its code, so the caller holds the cores.
pub async fn prepare(link: &Link) -> Result<Prepared, PageError> {
    let mut sandbox = Sandbox::new(vec![match &link.subject {
        Subject::Lesson { slug, .. } if slug == DEMO_LESSON => Source::OfLesson("demo.wasm".into()),
        Subject::Lesson { .. } | Subject::Course => Source::Course,
        Subject::Snippet(snippet) => return prepare_snippet(snippet, link.module.as_deref()).await,
        Subject::Suite(_) => return prepare_module(link).await,
    }]);
    let (manifest, course) = (sandbox.perform(&Job::Describe(0)).await?.into_manifest()?, course());
    let (title, (sources, parts)) = match &link.subject {
        Subject::Lesson { slug, knobs, .. } => {
            course.lesson(slug).map(|lesson| (lesson.title.clone(), lesson.plan(&manifest, knobs)))?
        }
        _ => (COURSE_TITLE.into(), course.everything(&manifest, true)),
    };
    sandbox.add_sources(sources.into_iter().skip(1));
    Ok(Prepared { sandbox, title, parts })
}

/// If the module holds several builds, each case meets its other builds.
async fn prepare_snippet(snippet: &Snippet, module: Option<&[u8]>) -> Result<Prepared, PageError> {
    let (mut sandbox, mut parts) = (Sandbox::default(), Vec::new());
    for (source, built) in programs::built(snippet, module)?.into_iter().enumerate() {
        sandbox.add_sources([built.source]);
        let manifest = match snippet.registers_cases() {
            true => {
                families::manifest(snippet, sandbox.perform(&Job::Describe(source)).await?.into_manifest()?)
            }
            false if built.label.is_some() => built.program.manifest(),
            false => continue,
        };
        parts.push(Part { source, manifest, build: built.label, ..Part::default() });
    }
    if parts.is_empty() {
        parts.push(Part::of_snippet(snippet));
    }
    Ok(Prepared { sandbox, title: snippet.title.clone(), parts })
}

/// A suite has a part for each build in it.
async fn prepare_module(link: &Link) -> Result<Prepared, PageError> {
    let (mut sandbox, mut parts) = (Sandbox::default(), Vec::new());
    for (build, bytes) in sections::builds(link.module.as_deref().ok_or(PageError::NoModule)?) {
        sandbox.add_sources([Source::Module(Module(bytes))]);
        let manifest = sandbox.perform(&Job::Describe(parts.len())).await?.into_manifest()?;
        parts.push(Part { source: parts.len(), manifest, build, ..Part::default() });
    }
    make_names_unique(&mut parts);
    let title = Some(parts[0].manifest.title.clone()).filter(|title| !title.is_empty());
    Ok(Prepared { sandbox, title: title.unwrap_or(link.title().into()), parts })
}

pub fn native_source(link: &Link) -> NativeSource {
    match &link.subject {
        Subject::Snippet(snippet) => NativeSource::Snippet(snippet.clone()),
        Subject::Suite(_) => NativeSource::Served,
        Subject::Lesson { .. } | Subject::Course => NativeSource::Course,
    }
}

pub async fn run(Task { mut link, natively, earlier_json }: Task) -> Result<Option<Box<Outcome>>, PageError> {
    IS_STOPPED.set(false);
    let Some(_cores) = unless_stopped(CORES.lock()).await else { return Ok(None) };
    let native_source = native_source(&link);
    if let NativeSource::Snippet(snippet) = &native_source
        && link.is_compiled_snippet()
        && link.module.is_none()
    {
        dispatch(Message::Status("Compiling".into()));
        let built = compiler::build(snippet, link.counts_allocations()).await;
        if IS_STOPPED.get() {
            return Ok(None);
        }
        link.module = built?;
    }
    let Some(prepared) = unless_stopped(prepare(&link)).await else { return Ok(None) };
    let Prepared { sandbox, title, parts } = prepared?;
    let mut environments = vec![browser::environment()];
    if natively && STATE.with_borrow(|state| state.local.is_some()) {
        let asking = local::call("api/environment", &native_source);
        let Some(environment) = unless_stopped(asking).await else { return Ok(None) };
        environments.push(environment?);
    }
    let schedule = match earlier_json {
        Some(json) => Schedule::resume(extended(formats::read_record(&json)?)?)?,
        None => {
            let record = lay_out(&title, &parts, &link.settings, environments)?;
            Schedule::new(record, (Math::random() * 1e6) as u32, Date::now() as u64)
        }
    };
    let course = course();
    let lesson = course.lesson_of(&link);

    let mut targets = PageTargets { sandbox, native_source };
    let Ended { mut record, halt, finished_targets } =
        drive(schedule, &mut targets, &mut Painter { next_paint_ms: 0.0 }).await;
    match halt {
        Some(Halt::Host(cause)) if record.rounds.is_empty() => return Err(JobError::Host(cause).into()),
        // What has been measured is kept.
        Some(Halt::Host(cause) | Halt::Lost(cause)) => tell(cause),
        Some(Halt::Stopped) | None => {}
    }
    record.link = record.link.take().or_else(|| link.clone().without_unread_files().encode().ok());
    record.findings = lesson.map(|lesson| lesson.findings(&record, &finished_targets)).unwrap_or_default();
    Ok((!record.rounds.is_empty()).then(|| Box::new(Outcome::finished(&record, Some(link)))))
}

/// After Stop, the command answers with what it has found so far.
pub async fn tune(link: Link) -> Result<Option<Box<Outcome>>, PageError> {
    IS_STOPPED.set(false);
    let Some(_cores) = unless_stopped(CORES.lock()).await else { return Ok(None) };
    let job = TuneJob { source: native_source(&link), settings: link.settings };
    let mut answer = std::pin::pin!(local::call::<Option<String>>("api/tune", &job));
    let record_json = match unless_stopped(&mut answer).await {
        Some(record_json) => record_json?,
        None => {
            local::call::<()>("api/stop-tuning", &()).await?;
            answer.await?
        }
    };
    let record = record_json.as_deref().map(formats::read_record).transpose()?;
    Ok(record.map(|record| Box::new(Outcome::finished(&record, None))))
}

pub async fn list_cases(link: Link) -> Result<(), PageError> {
    let _cores = CORES.lock().await;
    let groups = prepare(&link).await?.parts.into_iter().flat_map(|part| part.manifest.groups);
    let mut seen = std::collections::BTreeSet::new();
    let names = groups.flat_map(|group| group.cases).map(|case| case.name);
    dispatch(Message::CasesListed(names.filter(|name| seen.insert(name.clone())).collect()));
    Ok(())
}

pub async fn measure_clocks(natively: bool) -> Result<(), PageError> {
    let local = STATE.with_borrow(|state| state.local.clone()).filter(|_| natively);
    let _cores = CORES.lock().await;
    let finished = match local {
        Some(_) => perform_natively(&NativeSource::Course, Job::Clocks).await?,
        None => Sandbox::new(vec![Source::Snippet(Snippet::default())]).perform(&Job::Clocks).await?,
    };
    let (environment, clock_source) =
        local.map_or((browser::environment(), None), |local| (local.environment, local.clock_source));
    let (benchmark, time_of_day) = finished.into_clocks()?;
    let environment = Environment { clock: Some(benchmark), ..environment };
    dispatch(Message::ClocksMeasured(Box::new(Clocks {
        environment,
        time_of_day,
        clock_source,
        recorded_unix_ms: None,
    })));
    Ok(())
}
