//! The files and variables that a module or a bundle says it holds.

use crate::sections;
use std::collections::BTreeMap;
use tickbench_model::source::{COMPILED_IN_SECTION, SCRIPTS_SECTION};
use tickbench_model::wasi::{CARRIED_SECTION, Carried};

/// A bundle's last line is this, and then its [`Carried`] as JSON.
pub const BUNDLE_LISTING: &str = "//# tickbench-carries=";

pub fn in_module(module: &[u8]) -> Vec<Carried> {
    let listings = [COMPILED_IN_SECTION, CARRIED_SECTION].map(|name| sections::in_all_builds(module, name));
    let mut parts: Vec<Carried> =
        listings.concat().into_iter().filter_map(|json| serde_json::from_slice(json).ok()).collect();
    for json in sections::in_all_builds(module, SCRIPTS_SECTION) {
        let scripts: BTreeMap<String, String> = serde_json::from_slice(json).unwrap_or_default();
        parts.extend(scripts.values().filter_map(|script| in_bundle(script)));
    }
    parts
}

pub fn in_bundle(bundle: &str) -> Option<Carried> {
    let json = bundle.trim_end().lines().next_back()?.strip_prefix(BUNDLE_LISTING)?;
    serde_json::from_slice(json.as_bytes()).ok()
}
