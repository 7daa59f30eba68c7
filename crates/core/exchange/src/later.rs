//! Links from later releases. Exported sites stay as they are, so old pages will meet new links.

use serde_json::Value;
use tickbench_model::plan::is_known_name;
use tickbench_model::snippet::{CASE_KEYS, SNIPPET_KEYS};

/// Takes the settings and snippet keys that this release does not know out of a link's JSON, and names them.
pub fn take_unknown(link: &mut Value) -> Vec<String> {
    let mut unknown = Vec::new();
    let mut keep = |object: Option<&mut Value>, is_known: &dyn Fn(&str) -> bool| {
        let Some(object) = object.and_then(Value::as_object_mut) else { return };
        unknown.extend(object.keys().filter(|key| !is_known(key)).cloned());
        object.retain(|key, _| is_known(key));
    };
    keep(link.pointer_mut("/settings"), &is_known_name);
    keep(link.pointer_mut("/subject/snippet/settings"), &is_known_name);
    keep(link.pointer_mut("/subject/snippet"), &|key| SNIPPET_KEYS.contains(&key));
    for case in link.pointer_mut("/subject/snippet/case").and_then(Value::as_array_mut).into_iter().flatten()
    {
        keep(Some(case), &|key| CASE_KEYS.contains(&key));
    }
    unknown.sort();
    unknown.dedup();
    unknown
}
