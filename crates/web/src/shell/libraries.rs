//! Libraries for the editor. They are fetched once, when the author asks, and then belong to the snippet.

use super::browser::{self, message_of, tool};
use super::inbox::dispatch;
use crate::message::Message;
use js_sys::Array;
use tickbench_model::snippet::{MAX_SNIPPET_BYTES, is_url};
use wasm_bindgen::JsCast;
use web_sys::Url;

const MOST_MODULES: usize = 200;

/// Whether its path has a version of three numbers, as `@1.2.3` or `/1.2.3/`.
fn is_pinned(url: &str) -> bool {
    let is_version = |piece: &str| {
        piece.split(['.', '-']).take(3).filter(|number| number.parse::<u32>().is_ok()).count() == 3
    };
    url.split('/').skip(3).flat_map(|segment| segment.split(['@', '?'])).any(is_version)
}

pub fn too_big() -> String {
    format!(
        "A snippet's libraries may hold at most {MOST_MODULES} modules and {} MiB.",
        MAX_SNIPPET_BYTES >> 20
    )
}

/// A module, and those that it imports from the same host.
pub async fn fetch(url: String) -> Result<(), String> {
    if !is_pinned(&url) {
        return Err(format!(
            "{url} names no exact version, such as @1.2.3, so nobody could tell what was measured."
        ));
    }
    let origin = Url::new(&url).map_err(message_of)?.origin();
    let (mut wanted, mut libraries) = (vec![url], Vec::<(String, String)>::new());
    while let Some(url) = wanted.get(libraries.len()).cloned() {
        let text = String::from_utf8_lossy(&browser::fetch(&url).await?).into_owned();
        let imports: Array = tool("imports_of", &[text.as_str().into()]).await?.unchecked_into();
        for name in imports.iter().filter_map(|name| name.as_string()) {
            let resolved = Url::new_with_base(&name, &url).map_err(message_of)?;
            if resolved.origin() != origin || !(is_url(&name) || name.starts_with(['.', '/'])) {
                return Err(format!(
                    "{url} imports \"{name}\", which is not on the same host. Choose a build that is bundled."
                ));
            }
            wanted.extend(Some(resolved.href()).filter(|url| !wanted.contains(url)));
        }
        libraries.push((url, text));
        if wanted.len() > MOST_MODULES
            || libraries.iter().map(|(_, text)| text.len()).sum::<usize>() > MAX_SNIPPET_BYTES
        {
            return Err(too_big());
        }
    }
    dispatch(Message::LibrariesCame { libraries, is_dropped: false });
    Ok(())
}
