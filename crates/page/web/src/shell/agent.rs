//! Measures for the command: takes jobs from its server and posts what comes of them.

use super::inbox::tell;
use super::sandbox::Sandbox;
use super::{browser, local};
use crate::error::PageError;
use tickbench_exchange::relay::{AgentReport, Order, PRESENCE_ROUTE};

pub async fn serve() -> Result<(), PageError> {
    wasm_bindgen_futures::spawn_local(async {
        while local::post::<()>(PRESENCE_ROUTE, &()).await.is_ok() {}
    });
    let mut sandbox = Sandbox::default();
    let mut report = AgentReport::Ready(browser::environment());
    loop {
        report = match local::report(&report).await? {
            Order::Wait => AgentReport::Waiting,
            Order::Quit => {
                tell("Finished. You can close this tab.");
                return Ok(());
            }
            Order::Load { sources, prepared, can_pin } => {
                sandbox = Sandbox::new(sources);
                sandbox.take_prepared(prepared);
                sandbox.can_pin = can_pin;
                AgentReport::Loaded
            }
            Order::Sample(job) => {
                sandbox.is_sampled = true;
                let finished = sandbox.perform(&job).await;
                sandbox.is_sampled = false;
                AgentReport::Finished(finished)
            }
            Order::Do(job) => AgentReport::Finished(sandbox.perform(&job).await),
        };
    }
}
