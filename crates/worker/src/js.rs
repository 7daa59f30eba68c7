//! What the worker needs from JavaScript.

use js_sys::{Function, Int32Array, JSON, Map, Object, Promise, Reflect, Uint8Array, WebAssembly};
use std::fmt::Write;
use tickbench_abi::protocol::{Answer, AnswerWriter};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;

#[wasm_bindgen]
extern "C" {
    /// What the page and the sandbox frame hand to a new worker.
    pub type Code;
    #[wasm_bindgen(method, getter)]
    pub fn version(this: &Code) -> String;
    #[wasm_bindgen(method, getter)]
    pub fn salt(this: &Code) -> u32;
    #[wasm_bindgen(method, getter)]
    pub fn suite(this: &Code) -> Option<Uint8Array>;
    #[wasm_bindgen(method, getter)]
    pub fn setup(this: &Code) -> String;
    #[wasm_bindgen(method, getter)]
    pub fn setup_uses_wasm(this: &Code) -> bool;
    /// By case name: whether a JavaScript body awaits, if the page could parse it.
    #[wasm_bindgen(method, getter)]
    pub fn awaits(this: &Code) -> Map;
    /// By case name: a JavaScript body, a WAT case's module, or `{ error }` if it did not assemble.
    #[wasm_bindgen(method, getter)]
    pub fn cases(this: &Code) -> Map;
    /// By its text: each module that the setup writes as a `wat` literal, or `{ error }`.
    #[wasm_bindgen(method, getter)]
    pub fn literals(this: &Code) -> Map;
    /// Params that stay text even when they look like numbers.
    #[wasm_bindgen(method, getter)]
    pub fn text_params(this: &Code) -> Vec<String>;
    #[wasm_bindgen(method, getter)]
    pub fn bytes_param(this: &Code) -> Option<String>;
    #[wasm_bindgen(method, getter)]
    pub fn elements_param(this: &Code) -> Option<String>;
    #[wasm_bindgen(method, getter)]
    pub fn thread(this: &Code) -> u32;
    /// Where `SharedArrayBuffer` exists: the counter that the fork's workers meet at.
    #[wasm_bindgen(method, getter)]
    pub fn gate(this: &Code) -> Option<Int32Array>;
    /// Where `SharedArrayBuffer` exists: the memory that the fork's workers share.
    #[wasm_bindgen(method, getter)]
    pub fn memory(this: &Code) -> Option<WebAssembly::Memory>;

    pub type Performance;
    #[wasm_bindgen(method)]
    pub fn now(this: &Performance) -> f64;

    #[wasm_bindgen(js_name = String, catch)]
    fn to_text(value: &JsValue) -> Result<String, JsValue>;
}

pub const NO_SHARED_MEMORY: &str = "this page has no SharedArrayBuffer, so threads cannot share memory";

thread_local!(static GLOBAL_EVAL: Function = get(&js_sys::global(), "eval").unchecked_into());

/// Evaluates in the global scope. `js_sys::eval` is a direct `eval` inside wasm-bindgen's glue, under
/// which engines look every global up by name: a loop that named `Math` ran several times slower.
pub fn eval(source: &str) -> Result<JsValue, JsValue> {
    GLOBAL_EVAL.with(|eval| eval.call1(&JsValue::UNDEFINED, &source.into()))
}

pub fn performance() -> Performance {
    get(&js_sys::global(), "performance").unchecked_into()
}

pub fn get(object: &JsValue, name: &str) -> JsValue {
    Reflect::get(object, &name.into()).unwrap_or_default()
}

pub fn object<'a>(entries: impl IntoIterator<Item = (&'a str, JsValue)>) -> Object {
    let object = Object::new();
    for (name, value) in entries {
        let _ = Reflect::set(&object, &name.into(), &value);
    }
    object
}

/// Anything may be thrown, even a value whose `toString` throws.
pub fn text_of(value: &JsValue) -> String {
    to_text(value).unwrap_or_else(|_| "a value that cannot be printed".into())
}

pub fn param_value(code: &Code, name: &str, text: &str) -> JsValue {
    match (text.parse::<f64>(), text.parse::<bool>()) {
        _ if code.text_params().iter().any(|param| param == name) => text.into(),
        (Ok(number), _) => number.into(),
        (_, Ok(flag)) => flag.into(),
        _ => text.into(),
    }
}

/// Compiles with a custom section of salt, or V8 would hand over another worker's optimised code.
pub fn compile_salted(bytes: &Uint8Array, salt: u32) -> Result<WebAssembly::Module, JsValue> {
    let section = [&[0, 9, 4][..], b"salt", &salt.to_le_bytes()].concat();
    let salted = Uint8Array::new_with_length(bytes.length() + section.len() as u32);
    salted.set(bytes, 0);
    salted.set(&Uint8Array::from(&section[..]), bytes.length());
    WebAssembly::Module::new(&salted)
}

/// A JavaScript or WAT case that is set up.
pub struct Loop {
    /// One operation.
    pub body: Function,
    /// `n` operations. Returns a promise if they are not yet over.
    pub repeat: Function,
}

impl Loop {
    pub async fn run(&self, ops: u32) -> Result<(), JsValue> {
        let pending = self.repeat.call1(&JsValue::UNDEFINED, &ops.into())?;
        if !pending.is_undefined() {
            JsFuture::from(pending.unchecked_into::<Promise>()).await?;
        }
        Ok(())
    }

    pub async fn answer(&self) -> Result<Option<Answer>, JsValue> {
        let returned = match self.body.call0(&JsValue::UNDEFINED) {
            Ok(returned) => JsFuture::from(Promise::resolve(&returned)).await?,
            // A vector cannot be handed to JavaScript. Any real fault shows again in the first batch.
            Err(error) if error.is_instance_of::<js_sys::TypeError>() => return Ok(None),
            Err(error) => return Err(error),
        };
        let mut answer = AnswerWriter::default();
        let _ = answer.write_str(&comparable_text(&returned).unwrap_or_default());
        Ok(answer.finish())
    }
}

fn comparable_text(value: &JsValue) -> Option<String> {
    if value.is_undefined() || value.is_function() {
        None
    } else if js_sys::ArrayBuffer::is_view(value) {
        Some(format!("[{}]", text_of(value)))
    } else if value.is_object() {
        // A Map, a Set or a Promise stringifies to nothing, which says nothing about its content.
        JSON::stringify(value).ok()?.as_string().filter(|json| json != "{}")
    } else {
        Some(text_of(value))
    }
}
