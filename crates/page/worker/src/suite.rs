//! A Rust suite: the calling side of the suite ABI.

use crate::error::WorkerError;
use crate::js::{self, Scripts};
use js_sys::{JSON, Promise, Uint8Array, WebAssembly};
use std::cell::Cell;
use tickbench_abi::protocol::{ABI_VERSION, Facts, Query, Reply};
use tickbench_abi::timing::Step;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;

#[wasm_bindgen]
extern "C" {
    type Exports;
    #[wasm_bindgen(method, getter)]
    fn memory(this: &Exports) -> WebAssembly::Memory;
    #[wasm_bindgen(method, catch)]
    fn tickbench_abi(this: &Exports) -> Result<u32, JsValue>;
    #[wasm_bindgen(method, catch)]
    fn tickbench_request(this: &Exports, len: u32) -> Result<u32, JsValue>;
    #[wasm_bindgen(method, catch)]
    fn tickbench_ask(this: &Exports) -> Result<(), JsValue>;
    #[wasm_bindgen(method, catch)]
    fn tickbench_reply(this: &Exports) -> Result<u32, JsValue>;
    #[wasm_bindgen(method, catch)]
    fn tickbench_take_reply_len(this: &Exports) -> Result<u32, JsValue>;
    #[wasm_bindgen(method, catch)]
    fn tickbench_step(this: &Exports, slot: usize, step: u32, ops: u32) -> Result<u32, JsValue>;
    #[wasm_bindgen(method, catch)]
    fn tickbench_run(this: &Exports, slot: usize, ops: u32) -> Result<(), JsValue>;
    #[wasm_bindgen(method, catch)]
    fn tickbench_own_time_ns(this: &Exports, slot: usize) -> Result<f64, JsValue>;
    #[wasm_bindgen(method, catch)]
    fn tickbench_walk_ended(this: &Exports) -> Result<(), JsValue>;
    #[wasm_bindgen(method, catch)]
    fn tickbench_walk_trapped(this: &Exports) -> Result<u32, JsValue>;
    #[wasm_bindgen(method, catch)]
    fn tickbench_walk_leave_out(this: &Exports, step: u32) -> Result<(), JsValue>;

    /// From www/fork/wasm.js.
    type SuiteInstance;
    #[wasm_bindgen(method, getter)]
    fn exports(this: &SuiteInstance) -> Exports;
    #[wasm_bindgen(method, catch)]
    fn main(this: &SuiteInstance, is_first_time: bool) -> Result<(), JsValue>;
    #[wasm_bindgen(method, getter)]
    fn target(this: &SuiteInstance) -> String;
    #[wasm_bindgen(method, js_name = endLeftoverThreads)]
    fn end_leftover_threads(this: &SuiteInstance) -> bool;
    #[wasm_bindgen(method)]
    fn instructions(this: &SuiteInstance) -> Option<u64>;
    #[wasm_bindgen(method, catch)]
    fn unfinished(this: &SuiteInstance) -> Result<Option<Promise>, JsValue>;

    #[wasm_bindgen(js_name = String, catch)]
    fn to_text(value: &JsValue) -> Result<String, JsValue>;
}

/// Words in an error, and their likely cause.
const HINTS: [(&str, &str); 10] = [
    ("runtimeerror: unreachable", "it aborted, or ran out of memory: a wasm module has at most 4 GiB"),
    ("runtimeerror: memory access out of bounds", "a stack overflow looks like this"),
    ("runtimeerror: index out of bounds", "a stack overflow looks like this"),
    ("runtimeerror: out of bounds memory access", "a stack overflow looks like this"),
    ("notpresent", "a module sees none of your environment variables"),
    ("environment variable not found", "a module sees none of your environment variables"),
    (
        "not supported on this platform",
        "this build has no files or threads, and no build has sockets or processes",
    ),
    ("time not implemented", "this build has no clock; the web-time crate works beside wasm-bindgen"),
    ("no such file or directory", CARRIED_FILES),
    ("capabilities insufficient", CARRIED_FILES),
];

const CARRIED_FILES: &str = "a module carries the files that one call of each case reads";

const MAX_REPLY_BYTES: u32 = 16 << 20;

pub struct SuiteModule {
    instance: SuiteInstance,
    exports: Exports,
    /// Another harness's `main` runs only once there is a query for it to answer.
    is_main_due: Cell<bool>,
    has_own_times: bool,
    pub runs_own_threads: bool,
    memory_at_open_bytes: Cell<f64>,
}

impl SuiteModule {
    pub async fn load(scripts: &Scripts) -> Result<SuiteModule, WorkerError> {
        let instance = scripts.settle(scripts.instantiate_suite()).await;
        let instance: SuiteInstance =
            instance.map_err(|error| WorkerError::NotLoadable(error.into()))?.unchecked_into();
        let exports = instance.exports();
        match exports.tickbench_abi() {
            Ok(ABI_VERSION) => {}
            Ok(newer) => return Err(WorkerError::NewerAbi(newer)),
            Err(_) => return Err(WorkerError::NotASuite),
        }
        let [has_other_harness, has_own_times, runs_own_threads] =
            ["tickbench_walk_ended", "tickbench_own_time_ns", "tickbench_runs_own_threads"]
                .map(|name| js::get(&exports, name).is_function());
        let suite = SuiteModule {
            instance,
            exports,
            is_main_due: Cell::new(has_other_harness),
            has_own_times,
            runs_own_threads,
            memory_at_open_bytes: Cell::new(0.0),
        };
        if !has_other_harness {
            suite.instance.main(true).map_err(|error| suite.explain(&error))?;
        }
        Ok(suite)
    }

    /// Waits for the future that the last call has left, if it has.
    async fn finish(&self) -> Result<(), JsValue> {
        match self.instance.unfinished()? {
            Some(pending) => JsFuture::from(pending).await.map(drop),
            None => Ok(()),
        }
    }

    /// Runs `main` until it ends, stops at the wanted case, or traps in code that cannot be skipped.
    async fn run_main(&self) -> Result<Reply, WorkerError> {
        let mut failures: Vec<String> = Vec::new();
        loop {
            let outcome = async {
                self.instance.main(failures.is_empty())?;
                self.finish().await?;
                self.exports.tickbench_walk_ended()
            };
            let outcome = outcome.await;
            let has_trapped = outcome.is_err();
            let error = match self.reply_after(outcome) {
                Err(error) if has_trapped => error,
                reply => return reply,
            };
            if self.exports.tickbench_walk_trapped() != Ok(1) {
                return Err(match error {
                    // Nothing unwinds, so an earlier failure may have left a lock held, and std then aborts in silence.
                    WorkerError::Trapped(cause) if !failures.is_empty() => {
                        WorkerError::TrappedAfterFailures { cause, earlier: failures }
                    }
                    error => error,
                });
            }
            failures.push(error.to_string());
        }
    }

    /// A reply counts even after a trap: that is how a panic, or a `main` that has reached its case, returns.
    fn reply_after(&self, outcome: Result<(), JsValue>) -> Result<Reply, WorkerError> {
        match (self.take_reply(), outcome) {
            (Some(Reply::Failed(message)), _) => Err(WorkerError::Case(with_hint(message))),
            (Some(reply), _) => Ok(reply),
            (None, Ok(())) => Err(WorkerError::NoReply),
            (None, Err(error)) => {
                let cause = format!("trapped: {}", to_text(&error).unwrap_or_default());
                Err(WorkerError::Trapped(with_hint(cause)))
            }
        }
    }

    fn write_request(&self, query: &Query, left_out_steps: &[u32]) -> Result<(), JsValue> {
        for &step in left_out_steps {
            self.exports.tickbench_walk_leave_out(step)?;
        }
        let json = String::from(JSON::stringify(&js::to_value(query))?);
        let start = self.exports.tickbench_request(json.len() as u32)?;
        self.memory_at(start, json.len() as u32).copy_from(json.as_bytes());
        Ok(())
    }

    pub async fn ask(&self, query: &Query) -> Result<Reply, WorkerError> {
        let (query, left_out_steps) = match query {
            Query::DescribeWithout(steps) => (&Query::Describe, &steps[..]),
            Query::Open { cases, slot, .. } => {
                (query, cases.get(*slot).map_or(&[][..], |key| &key.left_out_steps))
            }
            _ => (query, &[][..]),
        };
        self.write_request(query, left_out_steps).map_err(|error| self.explain(&error))?;
        let mut reply = if self.is_main_due.take() {
            self.run_main().await?
        } else {
            self.reply_after(self.exports.tickbench_ask())?
        };
        match &mut reply {
            Reply::Opened(facts) => {
                facts.wasm_target = Some(self.instance.target());
                self.memory_at_open_bytes.set(self.memory_bytes());
            }
            Reply::Done if *query == Query::Close && self.instance.end_leftover_threads() => {
                reply = Reply::Opened(Facts { leaves_threads: true, ..Facts::default() });
            }
            Reply::Profile(profile) => {
                profile.memory_growth_bytes =
                    Some((self.memory_bytes() - self.memory_at_open_bytes.get()) as u64)
            }
            _ => {}
        }
        Ok(reply)
    }

    pub fn step(&self, slot: usize, step: Step, ops: u32) -> Result<u32, WorkerError> {
        self.exports.tickbench_step(slot, step as u32, ops).map_err(|error| self.explain(&error))
    }

    pub async fn run(&self, slot: usize, ops: u32) -> Result<(), WorkerError> {
        self.exports.tickbench_run(slot, ops).map_err(|error| self.explain(&error))?;
        self.finish().await.map_err(|error| self.explain(&error))
    }

    pub fn instructions(&self) -> Option<u64> {
        self.instance.instructions()
    }

    pub fn own_time_ns(&self, slot: usize) -> Option<f64> {
        self.has_own_times.then(|| self.exports.tickbench_own_time_ns(slot).ok())?.filter(|&ns| ns >= 0.0)
    }

    fn memory_bytes(&self) -> f64 {
        js::get(&self.exports.memory().buffer(), "byteLength").as_f64().unwrap_or_default()
    }

    fn memory_at(&self, start: u32, len: u32) -> Uint8Array {
        Uint8Array::new_with_byte_offset_and_length(&self.exports.memory().buffer(), start, len)
    }

    fn take_reply(&self) -> Option<Reply> {
        let (start, len) =
            (self.exports.tickbench_reply().ok()?, self.exports.tickbench_take_reply_len().ok()?);
        let fits = len <= MAX_REPLY_BYTES && f64::from(start) + f64::from(len) <= self.memory_bytes();
        let json = String::from_utf8(fits.then(|| self.memory_at(start, len).to_vec())?).ok()?;
        serde_wasm_bindgen::from_value(JSON::parse(&json).ok()?).ok()
    }

    fn explain(&self, error: &JsValue) -> WorkerError {
        self.reply_after(Err(error.clone())).err().unwrap_or(WorkerError::NoReply)
    }
}

fn with_hint(message: String) -> String {
    let lowercase = message.to_lowercase();
    let hint = HINTS.iter().find(|(words, _)| lowercase.contains(words));
    hint.map_or(message.clone(), |(_, hint)| format!("{message} ({hint})"))
}
