//! A source, as the object that the worker crate's `Code` reads.

use crate::shell::browser::{fetch, object, tool, tool_text};
use js_sys::{Array, Map, Object, Uint8Array};
use tickbench_abi::protocol::Language;
use tickbench_model::snippet::{Snippet, SnippetCase, Value};
use tickbench_model::source::{ScriptFacts, Source};
use wasm_bindgen::{JsCast, JsValue};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const EMPTY_WAT_CASE: &str = r#"(module (func (export "bench") (result i32) i32.const 0))"#;

pub struct Prepared {
    pub for_workers: Object,
    pub starts_workers: bool,
}

pub async fn prepare(source: &Source) -> Result<Prepared, String> {
    let module = match source {
        Source::Course => Uint8Array::from(&fetch("course.wasm").await?[..]),
        Source::OfLesson(name) => Uint8Array::from(&fetch(name).await?[..]),
        Source::Unbuilt(cause) => return Err(cause.clone()),
        Source::Module(module) => Uint8Array::from(&module.0[..]),
        Source::Snippet(snippet) => return prepare_snippet(snippet).await,
    };
    let for_workers = object(&[("version", VERSION.into()), ("suite", module.into())]);
    Ok(Prepared { for_workers, starts_workers: false })
}

async fn prepare_snippet(snippet: &Snippet) -> Result<Prepared, String> {
    let (wat_cases, js_cases): (Vec<&SnippetCase>, Vec<&SnippetCase>) =
        snippet.cases.iter().partition(|case| snippet.language_of(case) == Language::Wat);
    // The cases, and last the setup.
    let scripts =
        read_scripts(js_cases.iter().map(|case| &case.code).chain([&snippet.setup]).collect()).await?;

    let (cases, awaits, literals) = (Map::new(), Map::new(), Map::new());
    for (case, script) in js_cases.iter().zip(&scripts) {
        cases.set(&case.name.as_str().into(), &case.code.as_str().into());
        awaits.set(&case.name.as_str().into(), &script.awaits.into());
    }
    if !wat_cases.is_empty() {
        let named = wat_cases.iter().map(|case| (case.name.as_str(), case.code.as_str()));
        assemble_into(&cases, named.chain([("", EMPTY_WAT_CASE)]).collect(), true).await?;
    }
    let texts = scripts.iter().flat_map(|script| &script.wat_literals);
    assemble_into(&literals, texts.map(|text| (text.as_str(), text.as_str())).collect(), false).await?;

    let is_text = |values: &[Value]| values.iter().all(|value| matches!(value, Value::Text(_)));
    let text_params = snippet.params.iter().filter(|(_, values)| is_text(values));
    // Shared memory reserves address space that is freed late, so only code that may use it gets any.
    let may_share = !wat_cases.is_empty() || scripts.iter().any(|script| script.uses_shared_memory);
    let for_workers = object(&[
        ("version", VERSION.into()),
        ("setup", snippet.setup.as_str().into()),
        ("setup_uses_wasm", scripts.last().is_some_and(|setup| setup.uses_wasm).into()),
        ("cases", cases.into()),
        ("awaits", awaits.into()),
        ("literals", literals.into()),
        ("text_params", text_params.map(|(name, _)| JsValue::from(name)).collect::<Array>().into()),
        ("bytes_param", snippet.bytes.clone().into()),
        ("elements_param", snippet.elements.clone().into()),
        ("may_share", may_share.into()),
    ]);
    Ok(Prepared { for_workers, starts_workers: scripts.iter().any(|script| script.starts_workers) })
}

/// The parser loads on demand, so not for the empty snippet that measures the clock.
async fn read_scripts(texts: Vec<&String>) -> Result<Vec<ScriptFacts>, String> {
    if texts.iter().all(|text| text.is_empty()) {
        return Ok(vec![ScriptFacts::default(); texts.len()]);
    }
    let json =
        tool_text("read_scripts", &[texts.into_iter().map(JsValue::from).collect::<Array>().into()]).await?;
    serde_json::from_slice(json.as_bytes()).map_err(|cause| cause.to_string())
}

/// Files each text's module under its key. A case gets a timed loop.
async fn assemble_into(modules: &Map, keyed_texts: Vec<(&str, &str)>, are_cases: bool) -> Result<(), String> {
    if keyed_texts.is_empty() {
        return Ok(());
    }
    let texts: Array = keyed_texts.iter().map(|&(_, text)| JsValue::from(text)).collect();
    let assembled: Array = tool("assemble", &[texts.into(), are_cases.into()]).await?.unchecked_into();
    for ((key, _), module) in keyed_texts.into_iter().zip(assembled) {
        modules.set(&key.into(), &module);
    }
    Ok(())
}
