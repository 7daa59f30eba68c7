//! The page's end of a fork: one worker for each thread. What they send is untrusted.

use crate::message::Message;
use crate::shell::browser::{environment, get, now_ms, object, within};
use crate::shell::inbox::dispatch;
use futures_channel::mpsc;
use futures_util::StreamExt;
use gloo_events::EventListener;
use js_sys::{Array, Object};
use serde::Serialize;
use std::cell::Cell;
use std::pin::pin;
use std::rc::Rc;
use tickbench_abi::protocol::{Query, Reply, Request};
use tickbench_engine::error::{ForkError, SpawnError};
use tickbench_engine::host::ForkHandle;
use tickbench_model::params::with_params;
use tickbench_model::plan;
use tickbench_model::target::TargetKind;
use tickbench_report::numbers;
use wasm_bindgen::JsValue;
use web_sys::{MessageChannel, MessagePort};

/// Chromium lets a busy worker run for two seconds after it is terminated.
const CHROMIUM_LINGER_MS: f64 = 2_200.0;
/// A request that is younger than this when its fork is ended is an ordinary batch, soon over.
const BUSY_AFTER_MS: f64 = 30.0;
/// A case that takes longer to answer is named, since it may never do so.
const SLOW_ANSWER_MS: u32 = 2_000;

thread_local! {
    static NEXT_ID: Cell<u32> = const { Cell::new(0) };
    /// When the last worker that was ended while busy will have stopped.
    pub static QUIET_AFTER_MS: Cell<f64> = const { Cell::new(0.0) };
}

/// Dropping it terminates the workers.
pub struct WorkerFork {
    id: u32,
    control: MessagePort,
    ports: Vec<(MessagePort, EventListener)>,
    /// How many of the ports lead to workers. One more may carry the failure of a module's own thread.
    workers: usize,
    replies: mpsc::Receiver<JsValue>,
    asked_at_ms: Option<f64>,
    /// The case that it was last told to open.
    case: Option<String>,
    pub has_started_workers: Rc<Cell<bool>>,
}

/// Names the case in the run's status while its answer is overdue.
async fn naming_if_slow<T>(case: Option<String>, timeout_ns: f64, answer: impl Future<Output = T>) -> T {
    let Some(case) = case else { return answer.await };
    let mut answer = pin!(answer);
    if let Some(answer) = within(SLOW_ANSWER_MS, &mut answer).await {
        return answer;
    }
    let timeout = numbers::time(timeout_ns);
    let status = format!("Waiting up to {timeout} for “{case}”, which is slow or may never return");
    dispatch(Message::Status(status));
    let answer = answer.await;
    dispatch(Message::Status("Measuring".into()));
    answer
}

impl WorkerFork {
    pub fn start(
        control: &MessagePort,
        code: &Object,
        threads: u32,
        salt: u32,
        seed: u32,
    ) -> Result<WorkerFork, JsValue> {
        let (sender, replies) = mpsc::channel(0);
        let id = NEXT_ID.replace(NEXT_ID.get() + 1);
        let runs_own_threads = get(code, "runsOwnThreads").is_truthy();
        let workers = if runs_own_threads { 1 } else { threads as usize };
        let mut fork = WorkerFork {
            id,
            control: control.clone(),
            ports: Vec::new(),
            workers,
            replies,
            asked_at_ms: None,
            case: None,
            has_started_workers: Rc::default(),
        };
        let far_ends = Array::new();
        for _ in 0..workers + usize::from(runs_own_threads) {
            let channel = MessageChannel::new()?;
            let (port, mut sender) = (channel.port1(), sender.clone());
            let (own_port, has_started_workers) = (port.clone(), Rc::clone(&fork.has_started_workers));
            // A worker owes one reply at a time. One that sends more is cut off.
            let listener = EventListener::new(&port, "message", move |event| match get(event, "data") {
                notice if notice == "StartsWorker" => has_started_workers.set(true),
                reply => sender.try_send(reply).unwrap_or_else(|_| own_port.close()),
            });
            port.start();
            far_ends.push(&channel.port2());
            fork.ports.push((port, listener));
        }
        Object::assign(code, &object(&[("version", env!("CARGO_PKG_VERSION").into())]));
        let order =
            object(&[("id", id.into()), ("salt", salt.into()), ("seed", seed.into()), ("code", code.into())]);
        control.post_message_with_transferable(&order, &far_ends)?;
        Ok(fork)
    }

    /// The first failure, or else the replies as one: a batch lasts until its slowest thread ends.
    async fn all_replies(&mut self) -> Result<Reply, ForkError> {
        let mut merged = None;
        for _ in 0..self.workers {
            let value = self.replies.next().await.unwrap_or_default();
            let reply: Reply = serde_wasm_bindgen::from_value(value).map_err(|_| ForkError::NotAReply)?;
            match (&mut merged, reply.checked()?) {
                (Some(Reply::Timed(all)), Reply::Timed(one)) if one.ns > all.ns => *all = one,
                (Some(_), _) => {}
                (None, first) => merged = Some(first),
            }
        }
        self.asked_at_ms = None;
        merged.ok_or(ForkError::NotAReply)
    }
}

impl ForkHandle for WorkerFork {
    async fn started(&mut self) -> Result<(), SpawnError> {
        let reply = self.receive(plan::DEFAULT_TIMEOUT_NS).await;
        reply.map(drop).map_err(|cause| SpawnError::Host(format!("the worker did not start: {cause}")))
    }

    fn send(&mut self, request: &Request) {
        if let Request::Ask(Query::Open { cases, slot, .. }) = request {
            self.case = cases.get(*slot).map(|case| with_params(&case.name, &case.params));
        }
        let message =
            request.serialize(&serde_wasm_bindgen::Serializer::json_compatible()).unwrap_or_default();
        self.ports[..self.workers].iter().for_each(|(port, _)| drop(port.post_message(&message)));
        self.asked_at_ms = Some(now_ms());
    }

    async fn receive(&mut self, timeout_ns: f64) -> Result<Reply, ForkError> {
        let (case, timeout_ms) = (self.case.clone(), (timeout_ns / 1e6).min(f64::from(i32::MAX)) as u32);
        let replies = within(timeout_ms, self.all_replies());
        let outcome =
            naming_if_slow(case, timeout_ns, replies).await.ok_or(ForkError::TimedOut { timeout_ns })?;
        // A fork of one worker is idle once it has answered. With several, the others may still be spinning.
        self.asked_at_ms = self.asked_at_ms.filter(|_| self.ports.len() > 1).map(|_| 0.0);
        outcome
    }
}

impl Drop for WorkerFork {
    fn drop(&mut self) {
        let _ = self.control.post_message(&object(&[("id", self.id.into())]));
        self.ports.iter().for_each(|(port, _)| port.close());
        let is_busy = self.asked_at_ms.is_some_and(|asked_ms| now_ms() - asked_ms > BUSY_AFTER_MS);
        if is_busy && environment().kind() == TargetKind::Chromium {
            QUIET_AFTER_MS.set(now_ms() + CHROMIUM_LINGER_MS);
        }
    }
}
