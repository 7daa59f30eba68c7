//! Which commit a build is of, and how it was compiled.

use super::origin::SuiteRequest;
use super::product::Variant;
use super::revision::{git, printed};
use std::path::Path;

/// As "commit 1a2b3c4 with changes, optimised, features simd". What was compiled has a variant and flags.
pub fn describe(request: &SuiteRequest, compiled: Option<(&Variant, &[String])>) -> String {
    let of_working_tree = || commit(Path::new(request.name.as_ref()?));
    let mut facts =
        Vec::from_iter(request.commit.as_ref().map(|hash| format!("commit {hash}")).or_else(of_working_tree));
    if let Some((variant, rustflags)) = compiled {
        facts.push("optimised".into());
        facts.extend((*variant != Variant::Usual).then(|| variant.name()));
        facts.extend(
            request.features.arguments().iter().map(|flag| flag.trim_start_matches('-').replace('=', " ")),
        );
        facts.extend((!rustflags.is_empty()).then(|| format!("RUSTFLAGS={}", rustflags.join(" "))));
    }
    facts.join(", ")
}

fn commit(suite: &Path) -> Option<String> {
    let suite = dunce::canonicalize(suite).ok()?;
    let folder = if suite.is_dir() { &suite } else { suite.parent()? };
    let ask = |arguments: &[&str]| printed(git(folder).args(arguments)).ok();
    let is_clean = ask(&["status", "--porcelain", "--untracked-files=no"])?.is_empty();
    Some(format!(
        "commit {}{}",
        ask(&["rev-parse", "--short", "HEAD"])?,
        if is_clean { "" } else { " with changes" }
    ))
}
