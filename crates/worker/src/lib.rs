//! Internal: the timing loop against `performance.now()`, inside a sandboxed worker.

mod js;
mod probe;
mod script;
mod source_text;
mod suite;
mod wat;

use js::Code;
use js_sys::{Atomics, Date};
use serde::Serialize;
use tickbench_abi::protocol::{Facts, Language, Profile, Query, Reply};
use tickbench_abi::timing;
use tickbench_abi::timing::{Clock, Step, Subject};
use wasm_bindgen::prelude::*;

/// One worker's cases.
#[wasm_bindgen]
pub struct Fork {
    code: Code,
    suite: Option<suite::SuiteModule>,
    script: script::Script,
    /// By slot: the JavaScript and WAT cases. Rust cases live inside the suite's module.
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
    pub fn new(code: Code) -> Fork {
        Fork {
            code,
            suite: None,
            script: script::Script::default(),
            loops: Vec::new(),
            threads: 1,
            gates_passed: 0,
        }
    }

    /// Carries out one request.
    pub async fn serve(&mut self, request: JsValue) -> JsValue {
        let reply = match serde_wasm_bindgen::from_value(request) {
            // The worker's files carry no content hash, so a stale cache could mix releases.
            _ if self.code.version() != env!("CARGO_PKG_VERSION") => {
                Reply::Failed("the page's files are from two releases: reload it".into())
            }
            Ok(request) => timing::serve(request, self, CLOCK.with(|clock| *clock)).await,
            Err(cause) => Reply::Failed(cause.to_string()),
        };
        reply.serialize(&serde_wasm_bindgen::Serializer::json_compatible()).unwrap_or(JsValue::NULL)
    }
}

impl Fork {
    fn suite(&mut self) -> Result<&suite::SuiteModule, String> {
        if self.suite.is_none() {
            self.suite = Some(suite::SuiteModule::load(&self.code)?);
        }
        Ok(self.suite.as_ref().expect("just loaded"))
    }

    fn own_loop(&self, slot: usize) -> Option<&js::Loop> {
        self.loops.get(slot)?.as_ref()
    }

    async fn open(
        &mut self,
        cases: Vec<tickbench_abi::protocol::CaseKey>,
        slot: usize,
        threads: u32,
    ) -> Result<Reply, String> {
        self.threads = threads;
        let opened = match cases.get(slot).ok_or("there is no such slot")?.language {
            Language::Js => self.script.open(&self.code, &cases, slot).await?,
            Language::Wat => wat::open(&self.code, &cases[slot])?,
            Language::Rust => {
                let thread = self.code.thread();
                return self.suite()?.ask(&Query::Open { cases, slot, threads, thread });
            }
        };
        self.loops.resize_with(cases.len(), || None);
        self.loops[slot] = Some(opened);
        let declared = |param: Option<String>| cases[slot].params.get(&param?)?.parse::<f64>().ok();
        let (bytes, elements) = (declared(self.code.bytes_param()), declared(self.code.elements_param()));
        // A module that is set up afresh is also compiled afresh, which would pass for changing state.
        let reopens = cases[slot].language == Language::Js && !self.code.setup_uses_wasm();
        Ok(Reply::Opened(Facts { reopens, bytes, elements, ..Facts::default() }))
    }

    /// Holds this worker until all the workers of its fork are here. It sleeps, since there may be
    /// more workers than cores.
    fn meet_at_gate(&mut self) {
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
    async fn ask(&mut self, query: Query) -> Result<Reply, String> {
        match query {
            Query::Open { cases, slot, threads, .. } => {
                let mut reply = self.open(cases, slot, threads).await?;
                if let Reply::Opened(facts) = &mut reply
                    && threads > 1
                    && self.code.gate().is_none()
                {
                    facts.note = Some("without SharedArrayBuffer the workers cannot start together, so they may overlap less than this assumes.".into());
                }
                Ok(reply)
            }
            Query::ProbeEngine => Ok(probe::is_unoptimised(self.code.salt(), CLOCK.with(|clock| *clock))
                .map_or(Reply::Done, |is_unoptimised| Reply::Engine { is_unoptimised })),
            Query::Answer { slot } if self.own_loop(slot).is_some() => {
                let answer = self.own_loop(slot).expect("just checked").answer().await;
                answer.map(Reply::Answer).map_err(|error| self.script.explain(&error))
            }
            Query::Profile { slot, ops } if self.own_loop(slot).is_some() => {
                Ok(Reply::Profile(Profile { ops, ..Profile::default() }))
            }
            Query::Close if self.suite.is_none() => Ok(Reply::Done),
            query => self.suite()?.ask(&query),
        }
    }

    fn step(&mut self, slot: usize, step: Step, ops: u32) -> Result<u32, String> {
        let ready = if self.own_loop(slot).is_some() { ops } else { self.suite()?.step(slot, step, ops)? };
        if step == Step::Prepare {
            self.meet_at_gate();
        }
        Ok(ready)
    }

    async fn run(&mut self, slot: usize, ops: u32) -> Result<(), String> {
        match self.own_loop(slot) {
            Some(own) => own.run(ops).await.map_err(|error| self.script.explain(&error))?,
            None => self.suite()?.run(slot, ops)?,
        }
        // Inside the timing, or workers that only took turns on one core would seem to run at once.
        self.meet_at_gate();
        Ok(())
    }
}
