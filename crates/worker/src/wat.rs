//! A WAT case. The page has already assembled it and added the loop.

use crate::js::{self, Code, Loop};
use js_sys::{Uint8Array, WebAssembly};
use tickbench_abi::protocol::CaseKey;
use wasm_bindgen::{JsCast, JsValue};

pub fn open(code: &Code, key: &CaseKey) -> Result<Loop, String> {
    let assembled = code.cases().get(&key.name.as_str().into());
    let bytes =
        assembled.dyn_ref::<Uint8Array>().ok_or_else(|| js::text_of(&js::get(&assembled, "error")))?;
    let module = js::compile_salted(bytes, code.salt()).map_err(|error| js::text_of(&error))?;
    let wants_memory =
        WebAssembly::Module::imports(&module).iter().any(|import| js::get(&import, "kind") == "memory");
    if wants_memory && code.memory().is_none() {
        return Err(js::NO_SHARED_MEMORY.into());
    }
    let params = key.params.iter().map(|(name, text)| (name.as_str(), js::param_value(code, name, text)));
    let ours = [("thread", JsValue::from(code.thread())), ("memory", code.memory().into())];
    let imports = js::object([("params", js::object(params).into()), ("tickbench", js::object(ours).into())]);
    let exports =
        WebAssembly::Instance::new(&module, &imports).map_err(|error| js::text_of(&error))?.exports();
    Ok(Loop {
        body: js::get(&exports, "bench").unchecked_into(),
        repeat: js::get(&exports, "tickbench_run").unchecked_into(),
    })
}
