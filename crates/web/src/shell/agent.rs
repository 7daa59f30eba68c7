//! Measures for the command: takes jobs from its server and posts what comes of them.

use super::sandbox::Sandbox;
use super::{browser, local};
use futures_util::future::LocalBoxFuture;
use gloo_timers::callback::Interval;
use tickbench_exchange::relay::{AgentReport, Order};

const ROUTE: &str = "api/agent";
const HEARTBEAT_MS: u32 = 10_000;

pub async fn serve() -> Result<(), String> {
    let mut sandbox = Sandbox::new(Vec::new());
    let mut report = AgentReport::Ready(browser::environment());
    loop {
        report = match local::post(ROUTE, &report).await? {
            Order::Wait => AgentReport::Waiting,
            Order::Quit => return Err("Finished. You can close this tab.".into()),
            Order::Load { sources, can_pin } => {
                sandbox = Sandbox::new(sources);
                sandbox.pin_workers = can_pin.then_some(ask_for_one_core);
                AgentReport::Loaded
            }
            Order::Do(job) => {
                let beat = || {
                    wasm_bindgen_futures::spawn_local(async {
                        drop(local::post::<Order>(ROUTE, &AgentReport::Working).await)
                    })
                };
                let _heartbeat = Interval::new(HEARTBEAT_MS, beat);
                AgentReport::Finished(sandbox.perform(&job).await)
            }
        };
    }
}

fn ask_for_one_core() -> LocalBoxFuture<'static, ()> {
    Box::pin(async { drop(local::post::<Order>(ROUTE, &AgentReport::Warm).await) })
}
