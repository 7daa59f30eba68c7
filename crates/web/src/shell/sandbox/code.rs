//! A source, as the object that the worker crate's `Code` reads.

use crate::shell::browser::{fetch, object, tool};
use js_sys::{Array, Map, Object, Uint8Array};
use tickbench_core::protocol::Language;
use tickbench_report::relay::Source;
use tickbench_report::snippet::{Snippet, Value};
use wasm_bindgen::{JsCast, JsValue};

const EMPTY_WAT_CASE: &str = r#"(module (func (export "bench") (result i32) i32.const 0))"#;

pub async fn for_workers(source: &Source) -> Result<Object, String> {
    let version = ("version", env!("CARGO_PKG_VERSION").into());
    let suite = |bytes: &[u8]| object(&[version.clone(), ("suite", Uint8Array::from(bytes).into())]);
    let snippet = match source {
        Source::Course => return Ok(suite(&fetch("course.wasm").await?)),
        Source::Module(module) => return Ok(suite(&module.0)),
        Source::Snippet(snippet) => snippet,
    };
    let (cases, literals) = cases_and_literals(snippet).await?;
    let is_text = |values: &[Value]| values.iter().all(|value| matches!(value, Value::Text(_)));
    let text_params: Array = snippet
        .params
        .iter()
        .filter(|(_, values)| is_text(values))
        .map(|(name, _)| JsValue::from(name))
        .collect();
    // Shared memory reserves address space that is freed late, so only code that names it gets any.
    let may_share = snippet.mentions("shared");
    Ok(object(&[
        version,
        ("setup", snippet.setup.as_str().into()),
        ("cases", cases.into()),
        ("literals", literals.into()),
        ("text_params", text_params.into()),
        ("bytes_param", snippet.bytes.clone().into()),
        ("elements_param", snippet.elements.clone().into()),
        ("may_share", may_share.into()),
    ]))
}

async fn cases_and_literals(snippet: &Snippet) -> Result<(Map, Map), String> {
    let (cases, literals) = (Map::new(), Map::new());
    let mut wat_cases: Vec<(&str, &str)> = Vec::new();
    for case in &snippet.cases {
        match snippet.language_of(case) {
            Language::Wat => wat_cases.push((&case.name, &case.code)),
            _ => drop(cases.set(&case.name.as_str().into(), &case.code.as_str().into())),
        }
    }
    if !wat_cases.is_empty() {
        wat_cases.push(("", EMPTY_WAT_CASE));
    }
    let to_assemble: Vec<(&Map, &str, &str)> = wat_cases
        .iter()
        .map(|&(name, text)| (&cases, name, text))
        .chain(snippet.wat_literals().map(|text| (&literals, text, text)))
        .collect();
    if !to_assemble.is_empty() {
        let texts: Array = to_assemble.iter().map(|(.., text)| JsValue::from(*text)).collect();
        let modules: Array =
            tool("assemble", &[texts.into(), wat_cases.len().into()]).await?.unchecked_into();
        to_assemble
            .iter()
            .zip(modules)
            .for_each(|((map, key, _), module)| drop(map.set(&(*key).into(), &module)));
    }
    Ok((cases, literals))
}
