//! Internal: turns a source into what a fork can evaluate, for the page and for JavaScript runtimes alike.
//! www/fork/types.d.ts describes the result from the other side.

pub mod javascript;

use javascript::{ScriptFacts, module_function, read, returning_last, setup_body};
use serde::Serialize;
use std::collections::BTreeMap;
use tickbench_abi::protocol::Language;
use tickbench_model::nesting::{self, TooDeep};
use tickbench_model::snippet::{Snippet, SnippetCase, Value};
use tickbench_model::source::SCRIPTS_SECTION;
use tickbench_wasmtext::WasmError;

const EMPTY_WAT_CASE: &str = r#"(module (func (export "bench") (result i32) i32.const 0))"#;
/// The name under which a fork finds a snippet's bundle.
const BUNDLE: &str = "./bundle.js";

#[derive(Debug, thiserror::Error)]
pub enum PrepareError {
    #[error("{module}, {cause}")]
    TooDeep { module: String, cause: TooDeep },
    #[error("{module}, {cause}")]
    Syntax { module: String, cause: javascript::SyntaxError },
    #[error("the module's JavaScript is damaged")]
    DamagedScripts,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Code {
    /// Each JavaScript module as a function, by name.
    modules: Vec<(String, String)>,
    setup: Piece,
    /// The setup's variables, which are watched for changes.
    variables: Vec<String>,
    cases: Vec<(String, Case)>,
    /// By its text: each module that is written as a `wat` literal.
    literals: Vec<(String, Assembled)>,
    /// Params that stay text even when they look like numbers.
    text_params: Vec<String>,
    bytes_param: Option<String>,
    elements_param: Option<String>,
    setup_uses_wasm: bool,
    /// Shared memory reserves address space that is freed late, so only code that may use it gets any.
    may_share: bool,
    starts_workers: bool,
    /// The body of the frame, if forks are frames.
    html: Option<String>,
    forces_layout: bool,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Piece {
    text: String,
    /// Not known if it did not parse. The engine may know syntax that the parser does not.
    awaits: Option<bool>,
    returns: bool,
    faulty_line: Option<usize>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Case {
    Script { body: Piece, each: Option<Piece> },
    Wat(Assembled),
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Assembled {
    Bytes(Vec<u8>),
    Error(String),
}

fn assembled(result: Result<Vec<u8>, WasmError>) -> Assembled {
    result.map_or_else(|error| Assembled::Error(error.to_string()), Assembled::Bytes)
}

fn piece(text: String, facts: &ScriptFacts) -> Piece {
    Piece { text, awaits: facts.awaits, returns: facts.returns, faulty_line: facts.faulty_line }
}

fn functions<'a>(
    modules: impl Iterator<Item = (&'a str, &'a String)>,
) -> Result<Vec<(String, String)>, PrepareError> {
    modules
        .map(|(name, text)| {
            nesting::check(text).map_err(|cause| PrepareError::TooDeep { module: name.into(), cause })?;
            let function =
                module_function(text).map_err(|cause| PrepareError::Syntax { module: name.into(), cause })?;
            Ok((name.to_owned(), function))
        })
        .collect()
}

/// For a module, which may carry JavaScript.
pub fn of_module(module: &[u8]) -> Result<Code, PrepareError> {
    let Some(json) = tickbench_wasmtext::custom_section(module, SCRIPTS_SECTION) else {
        return Ok(Code::default());
    };
    let scripts: BTreeMap<String, String> =
        serde_json::from_slice(json).map_err(|_| PrepareError::DamagedScripts)?;
    Ok(Code {
        modules: functions(scripts.iter().map(|(name, text)| (name.as_str(), text)))?,
        ..Code::default()
    })
}

/// For a snippet whose types have been taken out. Its WAT cases may count their instructions.
pub fn of_snippet(snippet: &Snippet, is_counting: bool) -> Result<Code, PrepareError> {
    let wat_case = |text: &str| {
        let module = tickbench_wasmtext::assemble_case(text);
        Case::Wat(assembled(if is_counting {
            module.and_then(|module| tickbench_wasmtext::counting(&module))
        } else {
            module
        }))
    };
    let mut all_facts = vec![read(&snippet.setup)];
    let mut body = |text: &str| {
        all_facts.push(read(text));
        piece(returning_last(text), &all_facts[all_facts.len() - 1])
    };
    let mut case = |case: &SnippetCase| match snippet.language_of(case) {
        Language::Wat => wat_case(&case.code),
        _ => {
            let each = [&case.each, &snippet.each].into_iter().find(|text| !text.trim().is_empty());
            Case::Script { body: body(&case.code), each: each.map(|text| body(text)) }
        }
    };
    let mut cases: Vec<(String, Case)> =
        snippet.cases.iter().map(|each| (each.name.clone(), case(each))).collect();
    let has_wat = cases.iter().any(|(_, case)| matches!(case, Case::Wat(_)));
    cases.extend(has_wat.then(|| (String::new(), wat_case(EMPTY_WAT_CASE))));

    let is_named = |name: &str| all_facts.iter().any(|facts| facts.names.contains(name));
    let literals = all_facts.iter().flat_map(|facts| &facts.wat_literals);
    let is_text = |values: &[Value]| values.iter().all(|value| matches!(value, Value::Text(_)));
    let bundle = Some((BUNDLE, &snippet.bundle)).filter(|_| !snippet.bundle.is_empty());
    Ok(Code {
        modules: functions(snippet.libraries.iter().map(|(name, text)| (name.as_str(), text)).chain(bundle))?,
        setup: piece(setup_body(&snippet.setup), &all_facts[0]),
        variables: all_facts[0].variables.clone(),
        cases,
        literals: literals
            .map(|text| (text.clone(), assembled(tickbench_wasmtext::assemble(text))))
            .collect(),
        text_params: snippet
            .params
            .iter()
            .filter(|(_, values)| is_text(values))
            .map(|(name, _)| name.clone())
            .collect(),
        bytes_param: snippet.bytes.clone(),
        elements_param: snippet.elements.clone(),
        setup_uses_wasm: all_facts[0].names.contains("WebAssembly"),
        may_share: has_wat || is_named("shared"),
        starts_workers: is_named("Worker"),
        html: snippet.dom.then(|| snippet.html.clone()),
        forces_layout: snippet.layout,
    })
}

impl Code {
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("it is plain data")
    }
}
