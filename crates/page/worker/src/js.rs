//! What the timing loop needs from JavaScript. The classes are those of www/fork.

use crate::error::WorkerError;
use js_sys::{Float64Array, Int32Array, Promise, Reflect, Uint8Array, WebAssembly};
use serde::Serialize;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;

#[wasm_bindgen]
extern "C" {
    /// What the host hands to a new fork.
    pub type Code;
    #[wasm_bindgen(method, getter)]
    pub fn version(this: &Code) -> String;
    #[wasm_bindgen(method, getter)]
    pub fn salt(this: &Code) -> u32;
    #[wasm_bindgen(method, getter)]
    pub fn thread(this: &Code) -> u32;
    /// Whether the host has started a worker for each of a case's threads.
    #[wasm_bindgen(method, getter, js_name = hasWorkerForEachThread)]
    pub fn has_worker_for_each_thread(this: &Code) -> Option<bool>;
    /// Where `SharedArrayBuffer` exists: the counter that the fork's workers meet at.
    #[wasm_bindgen(method, getter)]
    pub fn gate(this: &Code) -> Option<Int32Array>;

    pub type Scripts;
    #[wasm_bindgen(method, getter, js_name = isBenchFile)]
    pub fn is_bench_file(this: &Scripts) -> bool;
    #[wasm_bindgen(method, catch)]
    pub fn describe(this: &Scripts, needs_figures: bool) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(method, catch, js_name = describeC)]
    pub fn describe_c(this: &Scripts) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(method, catch, js_name = callUpTo)]
    pub fn call_up_to(this: &Scripts, last: &JsValue) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(method, catch)]
    pub fn open(this: &Scripts, keys: &JsValue, slot: usize) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(method, js_name = becomeCold)]
    pub fn become_cold(this: &Scripts);
    #[wasm_bindgen(method, js_name = setupMs)]
    pub fn setup_ms(this: &Scripts) -> Option<f64>;
    #[wasm_bindgen(method, catch)]
    pub fn weigh(this: &Scripts) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(method, js_name = factsOf)]
    pub fn facts_of(this: &Scripts, key: &JsValue, of: &Loop) -> JsValue;
    #[wasm_bindgen(method, catch, js_name = instantiateSuite)]
    pub fn instantiate_suite(this: &Scripts) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(method, catch, js_name = allocatedBytes)]
    pub fn allocated_bytes(this: &Scripts, of: &Loop, ops: u32) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(method, catch)]
    pub fn close(this: &Scripts, of: &Loop) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(method, js_name = unhandledRejection)]
    pub fn unhandled_rejection(this: &Scripts) -> Option<String>;
    #[wasm_bindgen(method)]
    pub fn explain(this: &Scripts, error: &JsValue) -> String;

    /// A case that is set up, in any language but Rust.
    #[derive(Clone)]
    pub type Loop;
    #[wasm_bindgen(method, setter, js_name = askedInputs)]
    pub fn set_asked_inputs(this: &Loop, count: u32);
    #[wasm_bindgen(method, catch)]
    pub fn prepare(this: &Loop, ops: u32) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(method, catch)]
    pub fn run(this: &Loop, ops: u32) -> Result<Option<Promise>, JsValue>;
    #[wasm_bindgen(method, catch)]
    pub fn finish(this: &Loop, ops: u32) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(method, js_name = takeOwnTimeMs)]
    pub fn take_own_time_ms(this: &Loop) -> Option<f64>;
    #[wasm_bindgen(method)]
    pub fn breaks(this: &Loop) -> Option<Float64Array>;
    #[wasm_bindgen(method, catch, js_name = heapCounts)]
    pub fn heap_counts(this: &Loop, ops: u32) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(method)]
    pub fn instructions(this: &Loop) -> Option<u64>;
    #[wasm_bindgen(method, catch)]
    pub fn answer(this: &Loop) -> Result<JsValue, JsValue>;

    #[wasm_bindgen(js_name = compileSalted, catch)]
    pub fn compile_salted(bytes: &Uint8Array, salt: u32) -> Result<WebAssembly::Module, JsValue>;

    pub type Performance;
    #[wasm_bindgen(method)]
    pub fn now(this: &Performance) -> f64;
}

impl Scripts {
    /// What a call gave, after waiting if that was a promise, or its error in the user's terms.
    pub async fn settle(&self, outcome: Result<JsValue, JsValue>) -> Result<JsValue, WorkerError> {
        let settled = match outcome {
            Ok(value) if value.is_instance_of::<Promise>() => JsFuture::from(Promise::from(value)).await,
            outcome => outcome,
        };
        settled.map_err(|error| WorkerError::Case(self.explain(&error)))
    }
}

/// A clock that stays the engine's own, whatever a benchmark later does to `performance`.
pub fn performance() -> Performance {
    let (performance, own) = (get(&js_sys::global(), "performance"), js_sys::Object::new());
    let now = get(&performance, "now").unchecked_into::<js_sys::Function>().bind0(&performance);
    let _ = Reflect::set(&own, &"now".into(), &now);
    own.unchecked_into()
}

pub fn get(object: &JsValue, name: &str) -> JsValue {
    Reflect::get(object, &name.into()).unwrap_or_default()
}

#[inline(never)]
pub fn to_value(value: &impl Serialize) -> JsValue {
    value.serialize(&serde_wasm_bindgen::Serializer::json_compatible()).unwrap_or(JsValue::NULL)
}

#[inline(never)]
pub fn from_value<T: serde::de::DeserializeOwned>(value: JsValue) -> Result<T, WorkerError> {
    Ok(serde_wasm_bindgen::from_value(value)?)
}
