//! What `tickbench serve` does for its own page: compile Rust, run rounds natively, serve a suite and clang.

#![deny(clippy::print_stderr, clippy::print_stdout, reason = "they panic on a closed stream")]

pub mod watch;

use anyhow::{Context, Result, ensure};
use axum::Router;
use axum::body::Bytes;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::routing::{MethodRouter, get, post};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use tickbench_abi::protocol::CaseKey;
use tickbench_abi::settings::PARAM_PREFIX;
use tickbench_builder::{
    Build, Needs, OpenedSuite, Origin, Program, SuiteRequest, Switches, clang, door, snippet,
};
use tickbench_compare::machines;
use tickbench_compare::tuning::{self, TuneRequest};
use tickbench_engine::job::{Finished, Job, perform};
use tickbench_engine::layout::Part;
use tickbench_exchange::relay::{CompileJob, Local, NativeJob, NativeSource, ProfileJob, ServerError};
use tickbench_exchange::relay::{TUNING_BUDGET, TuneJob};
use tickbench_model::plan::Plan;
use tickbench_model::record::{Case, Environment, Record, Set};
use tickbench_model::snippet::Snippet;
use tickbench_model::source::Module;
use tickbench_model::target::TargetKind;
use tickbench_network::http::bad_request;
use tickbench_os::{files, interrupt};
use tickbench_profiler as profiler;
use tickbench_targets::native::{self, NativeHost};
use tickbench_targets::{Started, Target, TargetOptions};
use tokio::task::spawn_blocking;

type Answer = Result<Vec<u8>, (StatusCode, String)>;

/// The suite that was named on the command line, as last built.
#[derive(Default)]
pub struct Served {
    /// A module, or a link's fragment.
    pub file: Vec<u8>,
    pub request: SuiteRequest,
    pub program: Option<Program>,
    /// As a snippet names it.
    pub crate_dir: Option<String>,
    pub generation: u32,
    pub build_error: Option<String>,
}

#[derive(Default)]
pub struct ServeState {
    served: Mutex<Served>,
    /// Locked while compiling or measuring, so that two tabs cannot disturb each other. It keeps the last snippet
    /// built natively, which each round of a run asks for again.
    bench: Mutex<Option<NativeSnippet>>,
    is_tuning: Mutex<bool>,
}

struct NativeSnippet {
    snippet: Snippet,
    counts_allocations: bool,
    builds: Vec<Build>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl ServeState {
    pub fn served(&self) -> MutexGuard<'_, Served> {
        lock(&self.served)
    }

    pub fn replace_served(&self, served: Served) {
        // It may have been built from the served snippet's crate.
        *lock(&self.bench) = None;
        *self.served() = served;
    }

    /// A snippet from the page. It reaches no folder of this machine but the crate that the served snippet names.
    fn as_suite(&self, snippet: &Snippet) -> Result<OpenedSuite> {
        snippet.check()?;
        let origin = Origin::Snippet { snippet: snippet.clone(), is_from_link: false, senders_build: None };
        let mut suite = OpenedSuite::of(origin);
        if snippet.crate_dir.is_some() {
            let served = self.served();
            ensure!(served.crate_dir == snippet.crate_dir, snippet::NO_CRATE);
            suite.request = served.request.clone();
        }
        Ok(suite)
    }

    fn builds_of(&self, snippet: &Snippet, needs: Needs, request: &SuiteRequest) -> Result<Vec<Build>> {
        let suite = self.as_suite(snippet)?;
        let folders = snippet::Folders { imports: None, named_crate: suite.named_crate() };
        let request = SuiteRequest { features: suite.request.features, ..request.clone() };
        snippet::builds(snippet, &folders, needs, &Switches::default(), &request)
    }

    fn describe(&self, (): ()) -> Result<Local> {
        let served = self.served();
        let program = served.program.clone().map_or_else(Program::course, Ok)?;
        Ok(Local {
            environment: NativeHost::new(TargetKind::Native, vec![Ok(program)]).environment(),
            clock_source: native::clock_source(),
            generation: served.generation,
            served_runs_natively: served.program.is_some(),
            build_error: served.build_error.clone(),
            site_url: tickbench_builder::site_url::chosen(),
        })
    }

    fn compile(&self, CompileJob { snippet, counts_allocations }: CompileJob) -> Result<Module> {
        let _bench = lock(&self.bench);
        let request = SuiteRequest { counts_allocations, ..SuiteRequest::default() };
        let builds = self.builds_of(&snippet, Needs::WASM, &request)?;
        Ok(Module(builds[0].module().context("no module was built")?.to_vec()))
    }

    /// A build for each source of the page's run.
    fn native_builds(&self, source: &NativeSource, request: &SuiteRequest) -> Result<Vec<Build>> {
        let program = match source {
            NativeSource::Snippet(snippet) => return self.builds_of(snippet, Needs::NATIVE, request),
            NativeSource::Course => Program::course()?,
            NativeSource::Served => {
                self.served().program.clone().context("the served suite has no native build")?
            }
        };
        Ok(vec![Build { native: Ok(program), ..Build::default() }])
    }

    /// Like `native_builds`, but a snippet is built only once for all its rounds.
    fn kept_builds(
        &self,
        last_built: &mut Option<NativeSnippet>,
        source: &NativeSource,
        counts_allocations: bool,
    ) -> Result<Vec<Build>> {
        let request = SuiteRequest { counts_allocations, ..SuiteRequest::default() };
        let NativeSource::Snippet(snippet) = source else { return self.native_builds(source, &request) };
        if let Some(last) = last_built
            && last.snippet == *snippet
            && (last.counts_allocations || !counts_allocations)
        {
            return Ok(last.builds.clone());
        }
        let builds = self.native_builds(source, &request)?;
        *last_built =
            Some(NativeSnippet { snippet: snippet.clone(), counts_allocations, builds: builds.clone() });
        Ok(builds)
    }

    /// This machine, with the compilers that build this source.
    fn environment(&self, source: NativeSource) -> Result<Environment> {
        let mut last_built = lock(&self.bench);
        let programs =
            self.kept_builds(&mut last_built, &source, false)?.into_iter().map(|build| build.native);
        Ok(NativeHost::new(TargetKind::Native, programs.collect()).environment())
    }

    fn run(&self, NativeJob { source, job }: NativeJob) -> Result<Finished> {
        let mut last_built = lock(&self.bench);
        let counts_allocations = matches!(&job, Job::Round(spec) if spec.plan.checks.counts_allocations);
        let builds = self.kept_builds(&mut last_built, &source, counts_allocations)?;
        // A lesson may have several sources, and natively one program holds all their Rust.
        let last_source = match &job {
            Job::Round(spec) => spec.cases.iter().map(|(_, case)| case.source).max().unwrap_or(0),
            _ => 0,
        };
        let programs = builds.iter().cycle().take(last_source.min(u8::MAX.into()) + 1);
        let programs = programs.map(|build| build.native.clone()).collect();
        match pollster::block_on(perform(&mut NativeHost::new(TargetKind::Native, programs), &job))? {
            Finished::Round(outcome) => Ok(Finished::Round(door::without_home(outcome))),
            other => Ok(other),
        }
    }

    fn profile(&self, ProfileJob { source, cases }: ProfileJob) -> Result<String> {
        let _bench = lock(&self.bench);
        let builds =
            self.native_builds(&source, &SuiteRequest { is_for_profile: true, ..SuiteRequest::default() })?;
        let sources = match &source {
            NativeSource::Snippet(snippet) => Part::of_snippet(snippet).other_sources,
            _ => Default::default(),
        };
        let case =
            |key: CaseKey| Case { source: *sources.get(&key.name).unwrap_or(&0), key, ..Case::default() };
        let target = Target::start(TargetKind::Native, &TargetOptions::default(), &builds, "".as_ref())?;
        let record = Record {
            targets: vec![target.environment.clone()],
            sets: vec![Set {
                cases: (0..cases.len()).collect(),
                plan: Plan::parse(&[("preset", "quick")].into_iter().collect())?,
                ..Set::default()
            }],
            cases: cases.into_iter().map(case).collect(),
            ..Record::default()
        };
        record.validate()?;
        let mut targets = Started(vec![target]);
        let record = machines::run(record, &mut targets.0, None).record;
        Ok(tickbench_report::profile::graphs(&profiler::profiles(&mut targets, &record, &builds)?)
            .into_string())
    }

    /// The record as JSON, or `None` if it was stopped before it had begun to search.
    fn tune(&self, TuneJob { source, settings }: TuneJob) -> Result<Option<String>> {
        let suite = match source {
            NativeSource::Course => anyhow::bail!("open a lesson's code in the editor to tune it"),
            NativeSource::Served => OpenedSuite::open(&self.served().request.clone(), None)?,
            NativeSource::Snippet(snippet) => self.as_suite(&snippet)?,
        };
        let chooses_cases =
            |name: &str| ["filter", "exclude"].contains(&name) || name.starts_with(PARAM_PREFIX);
        let settings = settings.iter().filter(|(name, _)| chooses_cases(name)).collect();
        let request = TuneRequest {
            targets: TargetOptions::default(),
            settings,
            own_switches: Vec::new(),
            budget: Some(TUNING_BUDGET),
        };
        let _bench = lock(&self.bench);
        *lock(&self.is_tuning) = true;
        let record = tuning::tune(suite, &request);
        *lock(&self.is_tuning) = false;
        let was_stopped = interrupt::happened();
        interrupt::set_work_stopped(false);
        match record {
            Err(_) if was_stopped => Ok(None),
            record => Ok(Some(tickbench_exchange::formats::write_record(&door::record(record?)))),
        }
    }

    fn stop_tuning(&self, (): ()) -> Result<()> {
        let is_tuning = lock(&self.is_tuning);
        interrupt::set_work_stopped(*is_tuning);
        Ok(())
    }

    /// Removes the private copies of programs, which the server's thread would otherwise keep.
    pub fn close(&self) {
        *lock(&self.bench) = None;
        self.served().program = None;
    }
}

/// JSON in, and a JSON `Result` out: a compile error is an answer, not a failed request.
fn call<In, Out>(work: fn(&ServeState, In) -> Result<Out>) -> MethodRouter<Arc<ServeState>>
where
    In: DeserializeOwned + Send + 'static,
    Out: Serialize + Send + 'static,
{
    post(async move |State(serve_state): State<Arc<ServeState>>, body: Bytes| -> Answer {
        let input = serde_json::from_slice(&body).map_err(bad_request)?;
        let output = spawn_blocking(move || work(&serve_state, input)).await.map_err(bad_request)?;
        let output = output.map_err(|error| ServerError(door::without_home(format!("{error:#}"))));
        serde_json::to_vec(&output).map_err(bad_request)
    })
}

/// The compiler is installed when the page first asks for it.
async fn compiler_file(Path(ending): Path<String>) -> Answer {
    let read = move || {
        let files = clang::Packed::get()?.files();
        files::read(files.get(&format!("{}{ending}", clang::FILE_PREFIX)).context("there is no such file")?)
    };
    spawn_blocking(read).await.map_err(bad_request)?.map_err(|error| bad_request(format!("{error:#}")))
}

pub fn routes(serve_state: Arc<ServeState>, served_name: Option<&str>) -> Router {
    let mut routes = Router::new()
        .route(&format!("/{}{{ending}}", clang::FILE_PREFIX), get(compiler_file))
        .route("/api/local", call(ServeState::describe))
        .route("/api/environment", call(ServeState::environment))
        .route("/api/compile", call(ServeState::compile))
        .route("/api/profile", call(ServeState::profile))
        .route("/api/tune", call(ServeState::tune))
        .route("/api/stop-tuning", call(ServeState::stop_tuning))
        .route("/api/native", call(ServeState::run));
    if let Some(name) = served_name {
        let file = async |State(serve_state): State<Arc<ServeState>>| serve_state.served().file.clone();
        routes = routes.route(&format!("/{name}"), get(file));
    }
    routes.with_state(serve_state)
}
