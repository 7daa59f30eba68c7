//! Measures for the command: takes jobs from its server and posts what comes of them.

use super::inbox::dispatch;
use super::sandbox::Sandbox;
use super::{browser, local};
use crate::error::PageError;
use crate::message::Message;
use futures_util::future::LocalBoxFuture;
use tickbench_exchange::relay::{AgentReport, Order, PRESENCE_ROUTE};

const ROUTE: &str = "api/agent";

pub async fn serve() -> Result<(), PageError> {
    wasm_bindgen_futures::spawn_local(async {
        while local::post::<()>(PRESENCE_ROUTE, &()).await.is_ok() {}
    });
    let mut sandbox = Sandbox::new(Vec::new());
    let mut report = AgentReport::Ready(browser::environment());
    loop {
        report = match local::post(ROUTE, &report).await? {
            Order::Wait => AgentReport::Waiting,
            Order::Quit => {
                dispatch(Message::Notice("Finished. You can close this tab.".into()));
                return Ok(());
            }
            Order::Load { sources, prepared, can_pin } => {
                sandbox = Sandbox::new(sources);
                sandbox.take_prepared(prepared);
                sandbox.pin_workers = can_pin.then_some(ask_for_one_core);
                AgentReport::Loaded
            }
            Order::Sample(job) => {
                sandbox.tell_sampler = Some(tell_sampler);
                let finished = sandbox.perform(&job).await;
                sandbox.tell_sampler = None;
                AgentReport::Finished(finished)
            }
            Order::Do(job) => AgentReport::Finished(sandbox.perform(&job).await),
        };
    }
}

fn ask_for_one_core() -> LocalBoxFuture<'static, ()> {
    Box::pin(async { drop(local::post::<Order>(ROUTE, &AgentReport::Warm).await) })
}

fn tell_sampler(is_beginning: bool) -> LocalBoxFuture<'static, ()> {
    Box::pin(async move { drop(local::post::<Order>(ROUTE, &AgentReport::Turns { is_beginning }).await) })
}
