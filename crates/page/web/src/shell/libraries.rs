//! Libraries for the editor. They are fetched once, when the author asks, and then belong to the snippet.

use super::browser::{self, tool};
use super::inbox::dispatch;
use crate::error::{MOST_LIBRARY_MODULES, PageError};
use crate::message::Message;
use js_sys::Array;
use tickbench_model::snippet::{MAX_SNIPPET_BYTES, is_url};
use wasm_bindgen::JsCast;
use web_sys::Url;

/// Whether its path has a version of three numbers, as `@1.2.3` or `/1.2.3/`.
fn is_pinned(url: &str) -> bool {
    let is_version = |piece: &str| {
        piece.split(['.', '-']).take(3).filter(|number| number.parse::<u32>().is_ok()).count() == 3
    };
    url.split('/').skip(3).flat_map(|segment| segment.split(['@', '?'])).any(is_version)
}

/// A module, and those that it imports from the same host.
pub async fn fetch(url: String) -> Result<(), PageError> {
    if !is_pinned(&url) {
        return Err(PageError::NotPinned { url });
    }
    let origin = Url::new(&url)?.origin();
    let (mut wanted, mut libraries) = (vec![url], Vec::<(String, String)>::new());
    while let Some(url) = wanted.get(libraries.len()).cloned() {
        let text = String::from_utf8_lossy(&browser::fetch(&url).await?).into_owned();
        let imports: Array = tool("imports_of", &[text.as_str().into()]).await?.unchecked_into();
        for name in imports.iter().filter_map(|name| name.as_string()) {
            let resolved = Url::new_with_base(&name, &url)?;
            if resolved.origin() != origin || !(is_url(&name) || name.starts_with(['.', '/'])) {
                return Err(PageError::ForeignImport { url, name });
            }
            wanted.extend(Some(resolved.href()).filter(|url| !wanted.contains(url)));
        }
        libraries.push((url, text));
        let bytes: usize = libraries.iter().map(|(_, text)| text.len()).sum();
        if wanted.len() > MOST_LIBRARY_MODULES || bytes > MAX_SNIPPET_BYTES {
            return Err(PageError::LibrariesTooBig);
        }
    }
    dispatch(Message::LibrariesCame { libraries, is_dropped: false });
    Ok(())
}
