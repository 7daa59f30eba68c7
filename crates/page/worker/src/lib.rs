//! Internal: the timing loop against `performance.now()`, inside a worker, a frame or a JavaScript runtime.

mod error;
mod js;
mod probe;
mod suite;

use crate::error::WorkerError;
use js::{Code, Scripts};
use js_sys::{Atomics, Date};
use std::fmt::Write;
use std::pin::Pin;
use std::task::{Context, Poll, Waker};
use tickbench_abi::protocol::{
    AnswerWriter, CaseKey, Facts, Language, Profile, Query, Reply, Request, WASM_INSTRUCTIONS,
};
use tickbench_abi::timing;
use tickbench_abi::timing::{Breaks, Clock, Step, Subject};
use wasm_bindgen::prelude::*;

/// One worker's cases.
#[wasm_bindgen]
pub struct Fork {
    code: Code,
    suite: Option<suite::SuiteModule>,
    scripts: Scripts,
    /// By slot: all cases but Rust's, which live inside the suite's module.
    loops: Vec<Option<js::Loop>>,
    threads: u32,
    gates_passed: u32,
}

struct WorkerClock {
    performance: js::Performance,
    day_origin_ms: f64,
}

impl Clock for WorkerClock {
    fn now_ns(&self) -> f64 {
        self.performance.now() * 1e6
    }

    fn time_of_day_ns(&self) -> f64 {
        (Date::now() - self.day_origin_ms) * 1e6
    }
}

thread_local! {
    // Taken before any snippet runs, so that a setup that replaces `performance` does not replace ours.
    static CLOCK: &'static WorkerClock = Box::leak(Box::new(WorkerClock { performance: js::performance(), day_origin_ms: Date::now() }));
}

#[wasm_bindgen]
impl Fork {
    /// A fork with nothing set up yet.
    #[wasm_bindgen(constructor)]
    pub fn new(code: Code, scripts: Scripts) -> Fork {
        Fork { code, suite: None, scripts, loops: Vec::new(), threads: 1, gates_passed: 0 }
    }

    /// Carries out one request without waiting, for a harness that has called from inside a synchronous `run`.
    #[wasm_bindgen(js_name = serveNow)]
    pub fn serve_now(&mut self, request: JsValue) -> JsValue {
        match std::pin::pin!(self.serve(request)).poll(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(reply) => reply,
            Poll::Pending => js::to_value(&Reply::Failed(
                "it returns a promise, which its harness's synchronous run cannot wait for".into(),
            )),
        }
    }

    /// Carries out one request.
    pub async fn serve(&mut self, request: JsValue) -> JsValue {
        let request = js::from_value(request);
        let is_listing = matches!(request, Ok(Request::Ask(Query::Describe | Query::DescribeByRunning)));
        let reply = match request {
            // The worker's files carry no content hash, so a stale cache could mix releases.
            _ if self.code.version() != env!("CARGO_PKG_VERSION") => {
                Reply::Failed("the page's files are from two releases: reload it".into())
            }
            Ok(request) => timing::serve(request, self, CLOCK.with(|clock| *clock)).await,
            Err(error) => Reply::Failed(error.to_string()),
        };
        // A listing reports a rejection itself, as a case that fails.
        let rejection =
            self.scripts.unhandled_rejection().filter(|_| !is_listing && !matches!(reply, Reply::Failed(_)));
        js::to_value(&rejection.map_or(reply, Reply::Failed))
    }
}

/// Keeps rare work out of the functions that every batch runs. V8 optimises a large one after a few dozen calls,
/// which took a core for 25 ms of each fork's life.
#[inline(never)]
fn out_of_line<'a, T>(work: impl Future<Output = T> + 'a) -> Pin<Box<dyn Future<Output = T> + 'a>> {
    Box::pin(work)
}

impl Fork {
    async fn suite(&mut self) -> Result<&suite::SuiteModule, WorkerError> {
        if self.suite.is_none() {
            self.suite = Some(out_of_line(suite::SuiteModule::load(&self.scripts)).await?);
        }
        Ok(self.suite.as_ref().expect("just loaded"))
    }

    fn own_loop(&self, slot: usize) -> Option<js::Loop> {
        self.loops.get(slot)?.clone()
    }

    async fn open(&mut self, cases: Vec<CaseKey>, slot: usize, threads: u32) -> Result<Reply, WorkerError> {
        self.threads = threads;
        // A bench file that could not be listed stands as one case, of no language.
        if cases.get(slot).ok_or(WorkerError::NoSuchSlot)?.language == Language::Rust
            && !self.scripts.is_bench_file()
        {
            let thread = self.code.thread();
            return self.suite().await?.ask(&Query::Open { cases, slot, threads, thread }).await;
        }
        let opened = self.scripts.settle(self.scripts.open(&js::to_value(&cases), slot)).await?;
        self.loops.resize_with(cases.len(), || None);
        let opened = self.loops[slot].insert(opened.unchecked_into());
        js::from_value(self.scripts.facts_of(&js::to_value(&cases[slot]), opened)).map(Reply::Opened)
    }

    async fn open_cold(&mut self, key: CaseKey) -> Result<Reply, WorkerError> {
        let clock = CLOCK.with(|clock| *clock);
        self.scripts.become_cold();
        let started_ns = clock.now_ns();
        let reply = self.open(vec![key], 0, 1).await?;
        // A script's own time leaves out the wrapping of its code, which is ours.
        let load_ns = Some(self.scripts.setup_ms().map_or(clock.now_ns() - started_ns, |ms| ms * 1e6));
        Ok(if let Reply::Opened(facts) = reply { Reply::Opened(Facts { load_ns, ..facts }) } else { reply })
    }

    async fn answer(&mut self, query: Query) -> Result<Reply, WorkerError> {
        match query {
            Query::Open { cases, slot, threads, .. } => {
                let mut reply = self.open(cases, slot, threads).await?;
                let has_workers = self.code.has_worker_for_each_thread() == Some(true);
                let runs_own_threads = self.suite.as_ref().is_some_and(|suite| suite.runs_own_threads);
                if threads > 1 && !has_workers && !runs_own_threads {
                    return Err(WorkerError::NoThreads);
                }
                if let Reply::Opened(facts) = &mut reply
                    && has_workers
                    && self.code.gate().is_none()
                {
                    facts.note = Some("without SharedArrayBuffer the workers cannot start together, so they may overlap less than this assumes.".into());
                }
                Ok(reply)
            }
            Query::OpenCold(key) => self.open_cold(key).await,
            Query::Weigh => {
                let weight = js::from_value(self.scripts.settle(self.scripts.weigh()).await?)?;
                Ok(Reply::Opened(Facts { weight, ..Facts::default() }))
            }
            Query::ProbeEngine => Ok(probe::is_unoptimised(self.code.salt(), CLOCK.with(|clock| *clock))
                .map_or(Reply::Done, |is_unoptimised| Reply::Engine { is_unoptimised })),
            Query::StartCounters => {
                let uncounted =
                    Some("only wasm's instructions can be counted here, and all else only natively".into());
                Ok(Reply::Opened(Facts { uncounted, ..Facts::default() }))
            }
            Query::Describe | Query::DescribeByRunning if self.scripts.is_bench_file() => {
                let listed = self.scripts.settle(self.scripts.describe(query != Query::Describe)).await?;
                Ok(js::from_value::<Option<_>>(listed)?.map_or(Reply::Done, Reply::Manifest))
            }
            Query::Describe => {
                // A module that does not compile is reported as a suite's is.
                let is_loadable =
                    js_sys::WebAssembly::validate(&js::get(&self.code, "suite")).unwrap_or(false);
                let listed = if is_loadable {
                    self.scripts.settle(self.scripts.describe_c()).await?
                } else {
                    JsValue::NULL
                };
                match js::from_value(listed)? {
                    Some(manifest) => Ok(Reply::Manifest(manifest)),
                    None => self.suite().await?.ask(&query).await,
                }
            }
            Query::CallUpTo(last) => {
                js::from_value(self.scripts.settle(self.scripts.call_up_to(&js::to_value(&last))).await?)
                    .map(Reply::Called)
            }
            query => {
                let own = match query {
                    Query::Answer { slot } | Query::Profile { slot, .. } => self.own_loop(slot),
                    Query::Close if self.suite.is_none() => self.loops.iter().flatten().next().cloned(),
                    _ => None,
                };
                match own {
                    Some(own) => self.ask_loop(&own, query).await,
                    None if query == Query::Close && self.suite.is_none() => Ok(Reply::Done),
                    None => self.suite().await?.ask(&query).await,
                }
            }
        }
    }

    async fn ask_loop(&self, own: &js::Loop, query: Query) -> Result<Reply, WorkerError> {
        let scripts = &self.scripts;
        Ok(match query {
            Query::Profile { ops, .. } => {
                if let Some(counted) = js::from_value(scripts.settle(own.heap_counts(ops)).await?)? {
                    return Ok(Reply::Profile(counted));
                }
                let per_call = scripts.settle(scripts.allocated_bytes(own, ops)).await?.as_f64();
                let allocated_bytes = per_call.map(|bytes| (bytes * f64::from(ops)).round() as u64);
                Reply::Profile(Profile { ops, allocated_bytes, ..Profile::default() })
            }
            Query::Close => Reply::Opened(js::from_value(scripts.settle(scripts.close(own)).await?)?),
            _ => {
                let mut answer = AnswerWriter::default();
                let _ =
                    answer.write_str(&scripts.settle(own.answer()).await?.as_string().unwrap_or_default());
                Reply::Answer(answer.finish())
            }
        })
    }

    /// Holds this worker until all the workers of its fork are here. It sleeps, since there may be
    /// more workers than cores.
    fn wait_for_all_workers(&mut self) {
        let Some(gate) = (self.threads > 1).then(|| self.code.gate()).flatten() else { return };
        self.gates_passed += 1;
        let everyone = (self.gates_passed * self.threads) as i32;
        if Atomics::add(&gate, 0, 1).is_ok_and(|before| before + 1 == everyone) {
            let _ = Atomics::notify(&gate, 0);
        }
        while let Some(arrived) = Atomics::load(&gate, 0).ok().filter(|&arrived| arrived < everyone) {
            let _ = Atomics::wait(&gate, 0, arrived);
        }
    }
}

impl Subject for Fork {
    type Error = WorkerError;

    async fn ask(&mut self, query: Query) -> Result<Reply, WorkerError> {
        out_of_line(self.answer(query)).await
    }

    async fn step(&mut self, slot: usize, step: Step, ops: u32) -> Result<u32, WorkerError> {
        let ready = match (self.own_loop(slot), step) {
            (Some(own), Step::Prepare) => {
                self.scripts.settle(own.prepare(ops)).await?.as_f64().unwrap_or(1.0) as u32
            }
            (Some(own), Step::Finish) => self.scripts.settle(own.finish(ops)).await.map(|_| ops)?,
            (Some(own), Step::BeginIteration) => {
                own.set_asked_inputs(ops);
                ops
            }
            (Some(_), Step::EndIteration) => ops,
            (None, _) => self.suite().await?.step(slot, step, ops)?,
        };
        if step == Step::Prepare {
            self.wait_for_all_workers();
        }
        Ok(ready)
    }

    fn read_events(&mut self, slot: usize, note: &mut dyn FnMut(&'static str, u64)) {
        let count =
            self.own_loop(slot).map_or_else(|| self.suite.as_ref()?.instructions(), |own| own.instructions());
        if let Some(count) = count {
            note(WASM_INSTRUCTIONS, count);
        }
    }

    fn own_time_ns(&mut self, slot: usize) -> Option<f64> {
        match self.own_loop(slot) {
            Some(own) => own.take_own_time_ms().map(|ms| ms * 1e6),
            None => self.suite.as_ref()?.own_time_ns(slot),
        }
    }

    fn breaks(&mut self, slot: usize) -> Breaks {
        let of = |fields: js_sys::Float64Array| Breaks {
            restart_ns: fields.get_index(0),
            pauses: fields.get_index(1).round() as u32,
        };
        self.own_loop(slot).and_then(|own| own.breaks()).map(of).unwrap_or_default()
    }

    async fn run(&mut self, slot: usize, ops: u32) -> Result<(), WorkerError> {
        match (self.loops.get(slot), &self.suite) {
            (Some(Some(own)), _) => {
                if let Some(pending) =
                    own.run(ops).map_err(|error| WorkerError::Case(self.scripts.explain(&error)))?
                {
                    self.scripts.settle(Ok(pending.into())).await?;
                }
            }
            (_, suite) => suite.as_ref().ok_or(WorkerError::NotSetUp)?.run(slot, ops).await?,
        }
        // Inside the timing, or workers that only took turns on one core would seem to run at once.
        self.wait_for_all_workers();
        Ok(())
    }
}
