//! A source, as the object that a fork is started with.

use crate::error::PageError;
use crate::shell::browser::{fetch, get, object, tool, tool_text};
use js_sys::{Array, JSON, Object, Uint8Array};
use tickbench_engine::host::Counted;
use tickbench_exchange::sections::counting_build;
use tickbench_model::snippet::Snippet;
use tickbench_model::source::{COUNTING_COURSE_FILE, SCRIPTS_SECTION, Source};
use tickbench_model::wasi::runs_own_threads;
use wasm_bindgen::{JsCast, JsValue};

pub fn has_dom(code: &Object) -> bool {
    get(code, "html").is_string()
}

/// The tools load on demand, so not for a plain module, nor for the empty snippet that measures the clock.
pub async fn prepare(source: &Source, is_counting: bool) -> Result<Object, PageError> {
    match source {
        Source::Course => of_module(&fetch("course.wasm").await?, is_counting).await,
        Source::OfLesson(name) => of_module(&fetch(name).await?, is_counting).await,
        Source::Module(module) => of_module(&module.0, is_counting).await,
        Source::Snippet(snippet) if snippet.cases.is_empty() => Ok(Object::new()),
        Source::Snippet(snippet) => of_snippet(snippet.clone(), is_counting).await,
        Source::Unbuilt(cause) => Err(PageError::Unbuilt(cause.clone())),
    }
}

/// From what the command has made of a source.
pub fn from_json(source: &Source, json: &str) -> Option<Object> {
    let code: Object = JSON::parse(json).ok()?.unchecked_into();
    if let Source::Module(module) = source {
        add_module(&code, &module.0, Uint8Array::from(&module.0[..]).into());
    }
    Some(code)
}

/// `None` if the source has no copy that counts this.
pub async fn counting_copy(source: &Source, counted: Counted) -> Result<Option<Object>, PageError> {
    let module = match (counted, source) {
        (Counted::WasmInstructions, _) => return prepare(source, true).await.map(Some),
        (Counted::Allocations, Source::Module(module)) => counting_build(&module.0).map(<[u8]>::to_vec),
        (Counted::Allocations, Source::Course) => Some(fetch(COUNTING_COURSE_FILE).await?),
        (Counted::Allocations, _) => None,
    };
    let Some(module) = module else { return Ok(None) };
    of_module(&module, false).await.map(Some)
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
    let fields = object(&[("suite", for_forks), ("runsOwnThreads", runs_own_threads(module).into())]);
    Object::assign(code, &fields);
}

async fn of_snippet(mut snippet: Snippet, is_counting: bool) -> Result<Object, PageError> {
    let pieces = snippet.typescript_mut();
    if !pieces.is_empty() {
        let texts: Array = pieces.iter().map(|text| JsValue::from(text.as_str())).collect();
        let stripped: Array = tool("strip_types", &[texts.into()]).await?.unchecked_into();
        for (piece, text) in pieces.into_iter().zip(stripped) {
            *piece = text.as_string().unwrap_or_default();
        }
    }
    let code = prepared_by("prepare_snippet", &[serde_json::to_string(&snippet)?.into()]).await?;
    let wat = get(&code, "wat");
    if wat.is_object() {
        let assembled =
            prepared_by("assemble_wat", &[JSON::stringify(&wat)?.into(), is_counting.into()]).await?;
        Object::assign(&code, &assembled);
    }
    Ok(code)
}
