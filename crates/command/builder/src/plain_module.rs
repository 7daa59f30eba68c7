//! A module that declares no benchmark, as a snippet in which its exported functions are rivals.

use crate::bundle;
use anyhow::{Result, anyhow};
use serde_json::json;
use std::path::Path;
use tickbench_abi::protocol::Language;
use tickbench_model::snippet::Snippet;

/// Nothing, if the script is for a harness or exports no function.
pub fn as_snippet(path: &Path, bytes: &[u8]) -> Result<Option<Snippet>> {
    // Asking the bundler takes a while, and few bench files have this word.
    if memchr::memmem::find(bytes, b"export").is_none() {
        return Ok(None);
    }
    let request = json!({ "dir": path.parent(), "file": path, "seeksRivals": true });
    let found: Result<Option<Snippet>, String> = bundle::ask(request)?;
    let Some(snippet) = found.map_err(|cause| anyhow!(cause))? else { return Ok(None) };
    let title = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let snippet = Snippet { title, language: Language::Js, ..snippet };
    snippet.check()?;
    Ok(Some(snippet))
}
