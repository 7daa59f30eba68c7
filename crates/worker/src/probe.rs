//! Finds out whether this engine optimises hot wasm. With DevTools open, it does not.

use crate::js;
use js_sys::{Function, Object, Uint8Array, WebAssembly};
use tickbench_core::fork::Clock;
use wasm_bindgen::{JsCast, JsValue};

const PROBE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/probe.wasm"));
const PATIENCE_NS: f64 = 400e6;

pub fn stuck_in_baseline(salt: u32, clock: &impl Clock) -> Option<bool> {
    let module = js::compile_salted(&Uint8Array::from(PROBE), salt).ok()?;
    let exports = WebAssembly::Instance::new(&module, &Object::new()).ok()?.exports();
    let call_ns = |name: &str| {
        let function: Function = js::get(&exports, name).unchecked_into();
        let (start_ns, mut calls, mut ticks) = (clock.now_ns(), 0.0, 0);
        let mut now_ns = start_ns;
        while ticks < 3 || now_ns - start_ns < 1e6 {
            let _ = function.call1(&JsValue::UNDEFINED, &10_000.into());
            let before_ns = std::mem::replace(&mut now_ns, clock.now_ns());
            (calls, ticks) = (calls + 1.0, ticks + u32::from(now_ns > before_ns));
        }
        (now_ns - start_ns) / calls
    };
    let until_ns = clock.now_ns() + PATIENCE_NS;
    let (mut padded_ns, mut plain_ns) = (f64::MAX, f64::MAX);
    while clock.now_ns() < until_ns {
        (padded_ns, plain_ns) = (padded_ns.min(call_ns("padded")), plain_ns.min(call_ns("plain")));
        if padded_ns < 2.5 * plain_ns {
            return Some(false);
        }
    }
    Some(true)
}
