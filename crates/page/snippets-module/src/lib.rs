//! Internal: what the page loads to run JavaScript or to compile C. It is apart from the other tools, since a first
//! result waits for it.

use tickbench_model::snippet::Snippet;
use tickbench_snippets::c;
use wasm_bindgen::prelude::*;

fn snippet(json: &str) -> serde_json::Result<Snippet> {
    serde_json::from_str(json)
}

/// JSON for what a fork needs of a program whose types have been taken out.
#[wasm_bindgen]
pub fn prepare_snippet(program_json: &str) -> Result<String, JsError> {
    Ok(tickbench_snippets::of_scripts(&snippet(program_json)?)?.to_json())
}

/// The same for a module that carries JavaScript.
#[wasm_bindgen]
pub fn prepare_module(module: &[u8]) -> Result<String, JsError> {
    Ok(tickbench_snippets::of_module(module)?.to_json())
}

/// What a piece of JavaScript imports.
#[wasm_bindgen]
pub fn imports_of(text: &str) -> Vec<String> {
    tickbench_snippets::javascript::read(text).imports.into_iter().map(|import| import.from).collect()
}

/// JSON for a [`c::WasmJob`].
#[wasm_bindgen]
pub fn c_job(program_json: &str, counts_allocations: bool) -> Result<String, JsError> {
    let options = c::WasmOptions { counts_allocations, precompiles_headers: true, flags: Vec::new() };
    Ok(serde_json::to_string(&c::WasmJob::of(&snippet(program_json)?, &options))?)
}

/// The one module that a job's output comes to.
#[wasm_bindgen]
pub fn c_module(
    program_json: &str,
    module: Vec<u8>,
    counting_module: Vec<u8>,
    rules: Vec<String>,
) -> Result<Vec<u8>, JsError> {
    Ok(c::WasmOutput { module, counting_module, rules }.as_one_module(&snippet(program_json)?))
}

#[wasm_bindgen]
pub fn c_errors(program_json: &str, said: &str) -> Result<String, JsError> {
    Ok(c::explain(&snippet(program_json)?, said))
}
