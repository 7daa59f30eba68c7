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

/// JSON for a [`c::Job`].
#[wasm_bindgen]
pub fn c_job(program_json: &str) -> Result<String, JsError> {
    Ok(serde_json::to_string(&c::Job::for_wasm(&snippet(program_json)?))?)
}

#[wasm_bindgen]
pub fn c_errors(program_json: &str, said: &str) -> Result<String, JsError> {
    Ok(c::explain(&snippet(program_json)?, said))
}
