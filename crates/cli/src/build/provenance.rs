//! Which commit a build is of, and how it was compiled.

use super::origin::SuiteRequest;
use super::product::Variant;
use std::path::Path;
use std::process::Command;

/// As "commit 1a2b3c4 with changes, release, features simd". There is a variant if it was compiled.
pub fn describe(request: &SuiteRequest, variant: Option<&Variant>) -> String {
    let mut facts = Vec::from_iter(request.name.as_ref().and_then(|name| commit(Path::new(name))));
    if let Some(variant) = variant {
        facts.push("optimised".into());
        facts.extend((*variant != Variant::Usual).then(|| variant.name()));
        facts.extend(
            (!request.features.is_empty()).then(|| format!("features {}", request.features.join(" "))),
        );
        facts.extend(
            std::env::var("RUSTFLAGS")
                .ok()
                .filter(|flags| !flags.is_empty())
                .map(|flags| format!("RUSTFLAGS={flags}")),
        );
    }
    facts.join(", ")
}

fn commit(suite: &Path) -> Option<String> {
    let suite = suite.canonicalize().ok()?;
    let folder = if suite.is_dir() { &suite } else { suite.parent()? };
    let git = |arguments: &[&str]| {
        let output = Command::new("git")
            .arg("--no-optional-locks")
            .args(arguments)
            .current_dir(folder)
            .output()
            .ok()?;
        output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
    };
    let is_clean = git(&["status", "--porcelain", "--untracked-files=no"])?.is_empty();
    Some(format!(
        "commit {}{}",
        git(&["rev-parse", "--short", "HEAD"])?,
        if is_clean { "" } else { " with changes" }
    ))
}
