//! Which commit a build is of, and how it was compiled.

use crate::git::{git, printed};
use crate::origin::SuiteRequest;
use crate::switches::Switches;
use std::path::Path;
use toml::{Table, Value};

/// How Rust was compiled.
pub struct Compilation<'a> {
    pub switches: &'a Switches,
    /// From [`profile_settings`].
    pub profile: Vec<String>,
    pub rustflags: Vec<String>,
}

impl Compilation<'_> {
    /// The switches to build with: these, and one codegen unit if the request pins that and the profile lets it.
    pub fn pinned_switches(&self, request: &SuiteRequest) -> Option<Switches> {
        let is_free = !self.profile.iter().any(|setting| setting.starts_with("codegen-units"));
        (request.pins_codegen_units && is_free)
            .then(|| self.switches.with(&Switches::parse("codegen-units=1").expect("it is a switch")))
    }
}

/// As "commit 1a2b3c4 with changes, optimised, lto=fat, features simd".
pub fn describe(request: &SuiteRequest, compiled: Option<Compilation>) -> String {
    let of_working_tree = || commit(Path::new(request.name.as_ref()?));
    let mut facts =
        Vec::from_iter(request.commit.as_ref().map(|hash| format!("commit {hash}")).or_else(of_working_tree));
    if let Some(Compilation { switches, mut profile, rustflags }) = compiled {
        profile.retain(|setting| !switches.profile().iter().any(|(key, _)| setting.starts_with(key)));
        profile.extend((!switches.is_usual()).then(|| switches.to_string()));
        let is_optimised = !profile.iter().any(|setting| setting.contains("opt-level=0"));
        facts.extend(is_optimised.then(|| "optimised".into()));
        facts.extend(profile);
        facts.extend(
            request.features.arguments().iter().map(|flag| flag.trim_start_matches('-').replace('=', " ")),
        );
        facts.extend((!rustflags.is_empty()).then(|| format!("RUSTFLAGS={}", rustflags.join(" "))));
    }
    facts.join(", ")
}

/// The profile's settings that are set and affect speed, such as "lto=fat". Cargo runs in `dir`.
pub fn profile_settings(dir: &Path, root_manifest: &Path, profile: &str) -> Vec<String> {
    let read = |path: std::path::PathBuf| std::fs::read_to_string(path).ok()?.parse::<Table>().ok();
    let files: Vec<Table> =
        cargo_config2::Walk::new(dir).chain([root_manifest.to_owned()]).filter_map(read).collect();
    let value_in = |profile: &str, key: &str| {
        let in_file = files.iter().find_map(|file| file.get("profile")?.get(profile)?.get(key));
        let variable = format!("CARGO_PROFILE_{profile}_{key}").to_uppercase().replace('-', "_");
        let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        std::env::var(variable).ok().or(in_file.map(text))
    };
    // The bench profile inherits from the release profile.
    let setting =
        |key: &str| Some(format!("{key}={}", value_in(profile, key).or_else(|| value_in("release", key))?));
    ["opt-level", "lto", "codegen-units", "overflow-checks", "debug-assertions"]
        .into_iter()
        .filter_map(setting)
        .collect()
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
