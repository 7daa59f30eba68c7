//! Finds out whether this engine optimises hot wasm. With DevTools open, it does not.

use crate::js;
use js_sys::{Function, Object, Uint8Array, WebAssembly};
use tickbench_abi::timing::Clock;
use wasm_bindgen::{JsCast, JsValue};

const PROBE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/probe.wasm"));
const LONGEST_WAIT_NS: f64 = 400e6;
/// One interrupted reading of the plain function makes the padding look free.
const MIN_READINGS: u32 = 4;

pub fn is_unoptimised(salt: u32, clock: &impl Clock) -> Option<bool> {
    let module = js::compile_salted(&Uint8Array::from(PROBE), salt).ok()?;
    let exports = WebAssembly::Instance::new(&module, &Object::new()).ok()?.exports();
    let export = |name: &str| {
        let function: Function = js::get(&exports, name).unchecked_into();
        move || drop(function.call1(&JsValue::UNDEFINED, &10_000.into()))
    };
    Some(keeps_its_padding(export("padded"), export("plain"), clock))
}

/// Interruptions only add time, so each function is taken at its fastest, and so is the time waited.
fn keeps_its_padding(padded: impl Fn(), plain: impl Fn(), clock: &impl Clock) -> bool {
    let (mut padded_ns, mut plain_ns, mut reading_ns, mut readings) = (f64::MAX, f64::MAX, f64::MAX, 0);
    loop {
        let start_ns = clock.now_ns();
        padded_ns = padded_ns.min(call_ns(&padded, clock));
        plain_ns = plain_ns.min(call_ns(&plain, clock));
        (reading_ns, readings) = (reading_ns.min(clock.now_ns() - start_ns), readings + 1);
        let is_padded = padded_ns > 2.5 * plain_ns;
        if readings >= MIN_READINGS && (!is_padded || f64::from(readings) * reading_ns > LONGEST_WAIT_NS) {
            return is_padded;
        }
    }
}

fn call_ns(function: &impl Fn(), clock: &impl Clock) -> f64 {
    let (start_ns, mut calls, mut ticks) = (clock.now_ns(), 0.0, 0);
    let mut now_ns = start_ns;
    while ticks < 3 || now_ns - start_ns < 1e6 {
        function();
        let before_ns = std::mem::replace(&mut now_ns, clock.now_ns());
        (calls, ticks) = (calls + 1.0, ticks + u32::from(now_ns > before_ns));
    }
    (now_ns - start_ns) / calls
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::cell::Cell;

    struct Machine {
        elapsed_ns: Cell<f64>,
        step_ns: f64,
    }

    impl Clock for Machine {
        fn now_ns(&self) -> f64 {
            (self.elapsed_ns.get() / self.step_ns).floor() * self.step_ns
        }
        fn time_of_day_ns(&self) -> f64 {
            self.now_ns()
        }
    }

    #[test]
    fn an_interruption_at_any_moment_changes_no_answer() {
        for (step_ns, optimised_after_calls) in
            [5e3, 1e6, 16.7e6].into_iter().flat_map(|step| [(step, 50.0), (step, f64::MAX)])
        {
            for (at_ns, pause_ns) in
                (0..60).flat_map(|at| [20e6, 500e6].map(|pause| (at as f64 * 0.25e6, pause)))
            {
                let machine = Machine { elapsed_ns: Cell::new(0.0), step_ns };
                let spend = |ns: f64| {
                    let before_ns = machine.elapsed_ns.get();
                    let is_hit = (before_ns..before_ns + ns).contains(&at_ns);
                    machine.elapsed_ns.set(before_ns + ns + if is_hit { pause_ns } else { 0.0 });
                };
                let calls = Cell::new(0.0);
                let padded = || {
                    spend(if calls.replace(calls.get() + 1.0) < optimised_after_calls { 200e3 } else { 15e3 })
                };
                assert_eq!(
                    keeps_its_padding(padded, || spend(15e3), &machine),
                    optimised_after_calls == f64::MAX,
                    "step {step_ns}, {pause_ns} lost at {at_ns}"
                );
            }
        }
    }
}
