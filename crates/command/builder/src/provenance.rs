//! Which commit a build is of, and how it was compiled.

use crate::cargo::Cargo;
use crate::cargo::config::{CargoConfig, plain_text};
use crate::cargo::rustflags::Rustflags;
use crate::git::{git, printed};
use crate::origin::SuiteRequest;
use crate::product::Build;
use crate::switches::Switches;
use std::collections::BTreeSet;
use std::path::Path;
use tickbench_model::wasi::WasmTarget;
use toml::Table;

/// The keys of a profile that affect speed.
const PROFILE_KEYS: [&str; 5] = ["opt-level", "lto", "codegen-units", "overflow-checks", "debug-assertions"];

/// How Rust was compiled.
pub struct Compilation<'a> {
    pub switches: &'a Switches,
    /// From [`profile_settings`].
    pub profile: Vec<String>,
    /// On each target that it was built for. No wasm target means natively.
    pub rustflags: Vec<(Option<WasmTarget>, Rustflags)>,
}

/// The switches to build with: these, and one codegen unit if the request pins that and the user has chosen no number.
/// rustc merges units by size. With several, an unrelated edit changed what was inlined into a sort, which became 3% slower.
pub fn pinned_switches(
    switches: &Switches,
    profile: &[String],
    cargo: &Cargo,
    request: &SuiteRequest,
) -> Option<Switches> {
    let is_in_flags = |wasm| cargo.rustflags(wasm, switches).value_of("codegen-units").is_some();
    let is_chosen = profile.iter().any(|setting| setting.starts_with("codegen-units"))
        || [None, Some(WasmTarget::Plain)].into_iter().any(is_in_flags);
    (request.pins_codegen_units && !is_chosen)
        .then(|| switches.with(&Switches::parse("codegen-units=1").expect("it is a switch")))
}

impl<'a> Compilation<'a> {
    /// With the flags of the targets that these builds turned out to have.
    pub fn of(builds: &[Build], cargo: &Cargo, switches: &'a Switches, profile: Vec<String>) -> Self {
        let native = builds.iter().any(|build| build.native.is_ok()).then_some(None);
        let wasm = builds.iter().filter_map(Build::module).map(|module| Some(WasmTarget::of(module)));
        let targets: BTreeSet<Option<WasmTarget>> = wasm.chain(native).collect();
        let rustflags =
            targets.into_iter().map(|target| (target, cargo.rustflags(target, switches))).collect();
        Compilation { switches, profile, rustflags }
    }

    fn facts(self) -> Vec<String> {
        let Compilation { switches, mut profile, rustflags } = self;
        let is_in_all_flags = |key: &str| {
            !rustflags.is_empty() && rustflags.iter().all(|(_, flags)| flags.value_of(key).is_some())
        };
        let is_overridden = |key: &str| {
            is_in_all_flags(key) || switches.profile().iter().any(|(switched, _)| *switched == key)
        };
        profile.retain(|setting| !setting.split('=').next().is_some_and(is_overridden));
        let (everywhere, in_wasm) = switches.parted_by_reach();
        profile.extend((!everywhere.is_usual()).then(|| everywhere.to_string()));
        profile.extend((!in_wasm.is_usual()).then(|| format!("{in_wasm} in wasm")));
        let is_unoptimised = profile.iter().any(|setting| setting.contains("opt-level=0"))
            || rustflags.iter().any(|(_, flags)| flags.value_of("opt-level") == Some("0"));
        let optimised = (!is_unoptimised).then(|| "optimised".into());
        optimised.into_iter().chain(profile).chain(flags_in_words(&rustflags)).collect()
    }
}

/// Flags that differ between targets say which they are for.
fn flags_in_words(rustflags: &[(Option<WasmTarget>, Rustflags)]) -> Vec<String> {
    let alike = || rustflags.chunk_by(|a, b| a.1 == b.1);
    let mut words = Vec::new();
    for targets in alike().filter(|targets| !targets[0].1.0.is_empty()) {
        let names: Vec<&str> =
            targets.iter().map(|(wasm, _)| wasm.map_or("native", WasmTarget::triple)).collect();
        let place = if alike().count() > 1 { format!(" for {}", names.join(" and ")) } else { String::new() };
        words.push(format!("RUSTFLAGS={}{place}", targets[0].1.0.join(" ")));
    }
    words
}

/// As "commit 1a2b3c4 with changes, optimised, lto=fat, features simd".
pub fn describe(request: &SuiteRequest, compiled: Option<Compilation>) -> String {
    let of_working_tree = || commit(Path::new(request.name.as_ref()?));
    let mut facts =
        Vec::from_iter(request.commit.as_ref().map(|hash| format!("commit {hash}")).or_else(of_working_tree));
    if let Some(compilation) = compiled {
        facts.extend(compilation.facts());
        facts.extend(
            request.features.arguments().iter().map(|flag| flag.trim_start_matches('-').replace('=', " ")),
        );
    }
    facts.join(", ")
}

/// The profile's settings that are set and affect speed, such as "lto=fat".
pub fn profile_settings(config: &CargoConfig, root_manifest: &Path, profile: &str) -> Vec<String> {
    let manifest = std::fs::read_to_string(root_manifest).ok().and_then(|text| text.parse::<Table>().ok());
    let value_in = |profile: &str, key: &str| {
        let in_manifest = || manifest.as_ref()?.get("profile")?.get(profile)?.get(key).map(plain_text);
        config.text(&["profile", profile, key]).or_else(in_manifest)
    };
    // The bench profile inherits from the release profile.
    let setting =
        |key: &str| Some(format!("{key}={}", value_in(profile, key).or_else(|| value_in("release", key))?));
    PROFILE_KEYS.into_iter().filter_map(setting).collect()
}

fn commit(suite: &Path) -> Option<String> {
    let suite = dunce::canonicalize(suite).ok()?;
    let folder = if suite.is_dir() { &suite } else { suite.parent()? };
    let ask = |arguments: &[&str]| printed(git(folder).args(arguments)).ok();
    let is_clean = ask(&["status", "--porcelain", "--untracked-files=no"])?.is_empty();
    let hash = ask(&["rev-parse", "--short", "HEAD"])?;
    Some(format!("commit {hash}{}", if is_clean { "" } else { " with changes" }))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn described(switches: &str, profile: &str, flags: &[(Option<WasmTarget>, &str)]) -> String {
        let words = |text: &str| text.split_whitespace().map(String::from).collect();
        let switches = Switches::parse(switches).unwrap_or_default();
        let rustflags = flags.iter().map(|&(target, text)| (target, Rustflags::of(words(text)))).collect();
        Compilation { switches: &switches, profile: words(profile), rustflags }.facts().join(", ")
    }

    #[test]
    fn only_what_took_effect_is_named_with_where_it_did() {
        let wasi = Some(WasmTarget::Wasi);
        assert_eq!(described("", "", &[(None, "-g"), (wasi, "-g")]), "optimised, RUSTFLAGS=-g");
        assert_eq!(
            described("", "", &[(None, ""), (wasi, "-g")]),
            "optimised, RUSTFLAGS=-g for wasm32-wasip1"
        );
        assert_eq!(described("", "opt-level=3", &[(None, "-C opt-level=0")]), "RUSTFLAGS=-Copt-level=0");
        assert_eq!(described("simd128+lto=fat", "lto=off", &[]), "optimised, lto=fat, simd128 in wasm");
    }
}
