//! Internal: turns a source into what a fork can evaluate, for the page and for JavaScript runtimes alike.
//! www/fork/types.d.ts describes the result from the other side.

pub mod c;
pub mod javascript;
pub mod wat;

use javascript::{ScriptFacts, case_body, module_function, read, setup_body};
use serde::Serialize;
use std::collections::BTreeMap;
use tickbench_abi::protocol::Language;
use tickbench_model::module_sections::sections;
use tickbench_model::nesting::{self, TooDeep};
use tickbench_model::snippet::{Snippet, SnippetCase, Value};
use tickbench_model::source::{SCRIPTS_SECTION, Source};
use wat::{WatModules, WatTexts};

/// The name under which a fork finds a snippet's bundle.
const BUNDLE: &str = "./bundle.js";
/// A bundle's line that begins with this holds the files that its code fetches: JSON for each one's base64, by its name.
const FILES_LINE: &str = "\n//# tickbench-files=";

#[derive(Debug, thiserror::Error)]
pub enum PrepareError {
    #[error("{module}, {cause}")]
    TooDeep { module: String, cause: TooDeep },
    #[error("{module}, {cause}")]
    Syntax { module: String, cause: javascript::SyntaxError },
    #[error("the setup declares `{0}`, which would hide the param of that name. Rename one of them")]
    HiddenParam(String),
    #[error("the module's JavaScript is damaged")]
    DamagedScripts,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Code {
    /// Each JavaScript module as a function, by name.
    modules: Vec<(String, String)>,
    /// What those fetch: each file in base64, by name.
    files: BTreeMap<String, String>,
    setup: Piece,
    /// The setup's variables, which are watched for changes.
    variables: Vec<String>,
    cases: Vec<(String, Case)>,
    /// What is still to be assembled.
    wat: Option<WatTexts>,
    #[serde(flatten)]
    wat_modules: Option<WatModules>,
    /// Params that stay text even when they look like numbers.
    text_params: Vec<String>,
    bytes_param: Option<String>,
    elements_param: Option<String>,
    setup_uses_wasm: bool,
    /// Shared memory reserves address space that is freed late, so only code that may use it gets any.
    may_share: bool,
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
struct Case {
    body: Piece,
    each: Option<Piece>,
}

fn piece(text: String, facts: &ScriptFacts) -> Piece {
    Piece { text, awaits: facts.awaits, returns: facts.returns, faulty_line: facts.faulty_line }
}

/// Files are kept apart from the code, so that loading it takes no longer for carrying them.
fn of_modules<'a>(modules: impl Iterator<Item = (&'a str, &'a String)>) -> Result<Code, PrepareError> {
    let mut code = Code::default();
    for (name, whole) in modules {
        let (text, trailer) = whole.rsplit_once(FILES_LINE).unwrap_or((whole, "{}"));
        let files: BTreeMap<String, String> =
            serde_json::from_slice(trailer.lines().next().unwrap_or_default().as_bytes())
                .map_err(|_| PrepareError::DamagedScripts)?;
        code.files.extend(files);
        nesting::check(text).map_err(|cause| PrepareError::TooDeep { module: name.into(), cause })?;
        let function =
            module_function(text).map_err(|cause| PrepareError::Syntax { module: name.into(), cause })?;
        code.modules.push((name.to_owned(), function));
    }
    Ok(code)
}

fn scripts_in(module: &[u8]) -> Result<BTreeMap<String, String>, PrepareError> {
    let json = sections(module).iter().flatten().find_map(|section| section.data_if_named(SCRIPTS_SECTION));
    serde_json::from_slice(json.unwrap_or(b"{}")).map_err(|_| PrepareError::DamagedScripts)
}

fn modules_of(snippet: &Snippet) -> impl Iterator<Item = (&str, &String)> {
    let bundle = Some((BUNDLE, &snippet.bundle)).filter(|_| !snippet.bundle.is_empty());
    snippet.libraries.iter().map(|(name, text)| (name.as_str(), text)).chain(bundle)
}

/// The text of each JavaScript module that comes with a source, in the order in which a fork numbers them.
pub fn scripts_of(source: &Source) -> Vec<String> {
    match source {
        Source::Module(module) => scripts_in(&module.0).unwrap_or_default().into_values().collect(),
        Source::Snippet(snippet) => modules_of(snippet).map(|(_, text)| text.clone()).collect(),
        _ => Vec::new(),
    }
}

/// For a module, which may carry JavaScript.
pub fn of_module(module: &[u8]) -> Result<Code, PrepareError> {
    of_modules(scripts_in(module)?.iter().map(|(name, text)| (name.as_str(), text)))
}

/// For a program whose types have been taken out. Its WAT cases may count their instructions.
pub fn of_snippet(snippet: &Snippet, is_counting: bool) -> Result<Code, PrepareError> {
    let mut code = of_scripts(snippet)?;
    code.wat_modules = code.wat.take().map(|texts| texts.assemble(is_counting));
    Ok(code)
}

/// The same with its WAT left as text.
pub fn of_scripts(snippet: &Snippet) -> Result<Code, PrepareError> {
    let mut all_facts = vec![read(&snippet.setup)];
    if let Some(name) = all_facts[0].variables.iter().find(|name| snippet.params.contains_key(*name)) {
        return Err(PrepareError::HiddenParam(name.clone()));
    }
    let mut body = |text: &str| {
        all_facts.push(read(text));
        piece(case_body(text), &all_facts[all_facts.len() - 1])
    };
    let (wat_cases, scripts): (Vec<_>, Vec<_>) =
        snippet.cases.iter().partition(|case| snippet.language_of(case) == Language::Wat);
    let script = |case: &SnippetCase| {
        let each = [&case.each, &snippet.each].into_iter().find(|text| !text.trim().is_empty());
        (case.name.clone(), Case { body: body(&case.code), each: each.map(|text| body(text)) })
    };
    let cases = scripts.into_iter().map(script).collect();
    let wat = WatTexts {
        cases: wat_cases.iter().map(|case| (case.name.clone(), case.code.clone())).collect(),
        literals: all_facts.iter().flat_map(|facts| facts.wat_literals.clone()).collect(),
    };

    let is_named = |name: &str| all_facts.iter().any(|facts| facts.names.contains(name));
    let is_text = |values: &[Value]| values.iter().all(|value| matches!(value, Value::Text(_)));
    let text_params = snippet.params.iter().filter(|(_, values)| is_text(values));
    Ok(Code {
        setup: piece(setup_body(&snippet.setup), &all_facts[0]),
        variables: all_facts[0].variables.clone(),
        cases,
        wat: Some(wat).filter(|wat| wat.cases.len() + wat.literals.len() > 0),
        wat_modules: None,
        text_params: text_params.map(|(name, _)| name.clone()).collect(),
        bytes_param: snippet.bytes.clone(),
        elements_param: snippet.elements.clone(),
        setup_uses_wasm: all_facts[0].names.contains("WebAssembly"),
        may_share: !wat_cases.is_empty() || is_named("shared"),
        html: snippet.dom.then(|| snippet.html.clone()),
        forces_layout: snippet.layout,
        ..of_modules(modules_of(snippet))?
    })
}

impl Code {
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("it is plain data")
    }
}
