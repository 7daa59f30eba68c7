//! A source, as the object that a fork is started with.

use crate::error::PageError;
use crate::shell::browser::{fetch, get, object, tool, tool_text};
use js_sys::{Array, JSON, Object, Uint8Array};
use tickbench_engine::host::Counted;
use tickbench_exchange::sections::counting_build;
use tickbench_model::snippet::Snippet;
use tickbench_model::source::{COUNTING_COURSE_FILE, Module, SCRIPTS_SECTION, Source};
use tickbench_model::wasi::runs_own_threads;
use wasm_bindgen::{JsCast, JsValue};

#[derive(Clone)]
pub struct Prepared {
    pub for_forks: Object,
    pub has_dom: bool,
}

/// The tools load on demand, so not for a plain module, nor for the empty snippet that measures the clock.
pub async fn prepare(source: &Source, is_counting: bool) -> Result<Prepared, PageError> {
    let code = match source {
        Source::Course => of_module(&fetch("course.wasm").await?, is_counting).await?,
        Source::OfLesson(name) => of_module(&fetch(name).await?, is_counting).await?,
        Source::Module(module) => of_module(&module.0, is_counting).await?,
        Source::Snippet(snippet) if snippet.cases.is_empty() => Object::new(),
        Source::Snippet(snippet) => of_snippet(snippet.clone(), is_counting).await?,
        Source::Unbuilt(cause) => return Err(PageError::Unbuilt(cause.clone())),
    };
    Ok(Prepared::of(code))
}

impl Prepared {
    fn of(code: Object) -> Prepared {
        Prepared {
            has_dom: get(&code, "html").is_string(),
            for_forks: Object::assign(&code, &object(&[("version", env!("CARGO_PKG_VERSION").into())])),
        }
    }
}

/// From what the command has made of a source.
pub fn from_json(source: &Source, json: &str) -> Option<Prepared> {
    let code: Object = JSON::parse(json).ok()?.unchecked_into();
    if let Source::Module(module) = source {
        add_module(&code, &module.0, Uint8Array::from(&module.0[..]).into());
    }
    Some(Prepared::of(code))
}

/// Nothing, if the source has no copy that counts this.
pub async fn counting_copy(source: &Source, counted: Counted) -> Result<Option<Prepared>, PageError> {
    let module = match (counted, source) {
        (Counted::WasmInstructions, _) => return prepare(source, true).await.map(Some),
        (Counted::Allocations, Source::Module(module)) => counting_build(&module.0).map(<[u8]>::to_vec),
        (Counted::Allocations, Source::Course) => Some(fetch(COUNTING_COURSE_FILE).await?),
        (Counted::Allocations, _) => None,
    };
    let Some(module) = module else { return Ok(None) };
    prepare(&Source::Module(Module(module)), false).await.map(Some)
}

async fn prepared_by(tool_name: &str, arguments: &[JsValue]) -> Result<Object, PageError> {
    JSON::parse(&tool_text(tool_name, arguments).await?).map(JsCast::unchecked_into).map_err(PageError::from)
}

async fn of_module(module: &[u8], is_counting: bool) -> Result<Object, PageError> {
    let may_have_scripts =
        module.windows(SCRIPTS_SECTION.len()).any(|bytes| bytes == SCRIPTS_SECTION.as_bytes());
    let bytes = JsValue::from(Uint8Array::from(module));
    let code = if may_have_scripts {
        prepared_by("prepare_module", std::slice::from_ref(&bytes)).await?
    } else {
        Object::new()
    };
    let bytes = if is_counting { tool("counting_module", &[bytes]).await? } else { bytes };
    add_module(&code, module, bytes);
    Ok(code)
}

/// `for_forks` is the module, or its copy that counts.
fn add_module(code: &Object, module: &[u8], for_forks: JsValue) {
    Object::assign(
        code,
        &object(&[("suite", for_forks), ("runsOwnThreads", runs_own_threads(module).into())]),
    );
}

async fn of_snippet(mut snippet: Snippet, is_counting: bool) -> Result<Object, PageError> {
    let pieces = snippet.typescript_mut();
    if !pieces.is_empty() {
        let texts: Array = pieces.iter().map(|text| JsValue::from(text.as_str())).collect();
        let stripped: Array = tool("strip_types", &[texts.into()]).await?.unchecked_into();
        pieces
            .into_iter()
            .zip(stripped)
            .for_each(|(piece, text)| *piece = text.as_string().unwrap_or_default());
    }
    let code = prepared_by("prepare_snippet", &[serde_json::to_string(&snippet)?.into()]).await?;
    let wat = get(&code, "wat");
    if wat.is_object() {
        Object::assign(
            &code,
            &prepared_by("assemble_wat", &[JSON::stringify(&wat)?.into(), is_counting.into()]).await?,
        );
    }
    Ok(code)
}
