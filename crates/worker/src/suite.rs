//! A Rust suite: the calling side of the suite ABI.

use crate::js::{self, Code};
use js_sys::{Function, JSON, Object, Reflect, Uint8Array, WebAssembly};
use serde::Serialize;
use std::cell::Cell;
use tickbench_abi::protocol::{ABI_VERSION, Query, Reply};
use tickbench_abi::timing::Step;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    type Exports;
    #[wasm_bindgen(method, getter)]
    fn memory(this: &Exports) -> WebAssembly::Memory;
    #[wasm_bindgen(method, catch)]
    fn main(this: &Exports, argc: u32, argv: u32) -> Result<(), JsValue>;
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
}

const MAX_REPLY_BYTES: u32 = 16 << 20;

pub struct SuiteModule {
    exports: Exports,
    memory_at_open_bytes: Cell<f64>,
}

impl SuiteModule {
    pub fn load(code: &Code) -> Result<SuiteModule, String> {
        let bytes = code.suite().ok_or("a Rust case needs a compiled suite")?;
        let refused = |error: JsValue| {
            format!("this is not a wasm module that this browser can run: {}", js::text_of(&error))
        };
        let module = js::compile_salted(&bytes, code.salt()).map_err(refused)?;
        let exports: Exports = WebAssembly::Instance::new(&module, &stubs_for(&module))
            .map_err(refused)?
            .exports()
            .unchecked_into();
        match exports.tickbench_abi() {
            Ok(ABI_VERSION) => {}
            Ok(newer) => {
                return Err(format!(
                    "the suite uses ABI version {newer}, from a newer tickbench than this one"
                ));
            }
            Err(_) => {
                return Err(
                    "this wasm module is not a tickbench suite: it does not export tickbench_abi".into()
                );
            }
        }
        let suite = SuiteModule { exports, memory_at_open_bytes: Cell::new(0.0) };
        suite.exports.main(0, 0).map_err(|error| suite.explain(&error))?;
        Ok(suite)
    }

    pub fn ask(&self, query: &Query) -> Result<Reply, String> {
        let value = query
            .serialize(&serde_wasm_bindgen::Serializer::json_compatible())
            .map_err(|cause| cause.to_string())?;
        let json: String = JSON::stringify(&value).map_err(|error| js::text_of(&error))?.into();
        let outcome = self.exports.tickbench_request(json.len() as u32).and_then(|start| {
            self.memory_at(start, json.len() as u32).copy_from(json.as_bytes());
            self.exports.tickbench_ask()
        });
        // A reply counts even after a trap: that is how a panic, or a parked benchmark, returns.
        let mut reply = self
            .take_reply()
            .ok_or_else(|| outcome.err().map_or("the suite did not reply".into(), |error| trapped(&error)))?;
        match &mut reply {
            Reply::Opened(_) => self.memory_at_open_bytes.set(self.memory_bytes()),
            Reply::Profile(profile) => {
                profile.memory_growth_bytes =
                    Some((self.memory_bytes() - self.memory_at_open_bytes.get()) as u64)
            }
            _ => {}
        }
        Ok(reply)
    }

    pub fn step(&self, slot: usize, step: Step, ops: u32) -> Result<u32, String> {
        self.exports.tickbench_step(slot, step as u32, ops).map_err(|error| self.explain(&error))
    }

    pub fn run(&self, slot: usize, ops: u32) -> Result<(), String> {
        self.exports.tickbench_run(slot, ops).map_err(|error| self.explain(&error))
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

    fn explain(&self, error: &JsValue) -> String {
        match self.take_reply() {
            Some(Reply::Failed(message)) => message,
            _ => trapped(error),
        }
    }
}

fn trapped(error: &JsValue) -> String {
    let text = js::text_of(error);
    let hint = if text.to_lowercase().contains("out of bounds") {
        " (a stack overflow looks like this)"
    } else {
        ""
    };
    format!("trapped: {text}{hint}")
}

/// A function that throws for each import, so that only the cases that call one fail.
fn stubs_for(module: &WebAssembly::Module) -> Object {
    let imports = Object::new();
    let thrower = Function::new_with_args("message", "throw new Error(message)");
    for import in WebAssembly::Module::imports(module) {
        let (from, name) = (js::get(&import, "module"), js::get(&import, "name"));
        let message = format!(
            "it calls the import {}.{}, which tickbench does not supply",
            js::text_of(&from),
            js::text_of(&name)
        );
        let namespace = Reflect::get(&imports, &from)
            .ok()
            .filter(JsValue::is_object)
            .unwrap_or_else(|| Object::new().into());
        let _ = Reflect::set(&namespace, &name, &thrower.bind1(&JsValue::UNDEFINED, &message.into()));
        let _ = Reflect::set(&imports, &from, &namespace);
    }
    imports
}
