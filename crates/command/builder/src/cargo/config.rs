//! Cargo's configuration, read as cargo reads it: every `config.toml` up from a folder, what they include, and variables.
//! Cargo takes flags from one place only, so we must know the user's to add ours to them.

use anyhow::{Context, Result};
use cargo_metadata::cargo_platform::{Cfg, Platform};
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, fs};
use toml::{Table, Value};

/// Earlier releases of Rust pass over the key `include`.
const INCLUDES_SINCE: [u32; 2] = [1, 94];

pub struct ConfigFile {
    pub path: PathBuf,
    is_included: bool,
    table: Table,
}

/// The files that apply in `dir`. Each overrides those before it.
pub fn files(dir: &Path) -> Result<Vec<ConfigFile>> {
    let mut folders: Vec<PathBuf> = dir.ancestors().map(|dir| dir.join(".cargo")).collect();
    let home = tickbench_installer::cargo_home();
    if !folders.contains(&home) {
        folders.push(home);
    }
    let mut files = Vec::new();
    for folder in folders.iter().rev() {
        let paths = ["config", "config.toml"].map(|name| folder.join(name));
        if let Some(path) = paths.iter().find(|path| path.is_file()) {
            read_with_includes(path, &[], &mut files)?;
        }
    }
    Ok(files)
}

fn read_with_includes(path: &Path, includers: &[PathBuf], files: &mut Vec<ConfigFile>) -> Result<()> {
    let cannot_read = || format!("cannot read cargo's configuration in {}", path.display());
    let real_path = dunce::canonicalize(path).with_context(cannot_read)?;
    anyhow::ensure!(!includers.contains(&real_path), "{} includes itself", path.display());
    let text = fs::read_to_string(path).with_context(cannot_read)?;
    let table: Table = text.parse().with_context(cannot_read)?;
    let chain = [includers, &[real_path]].concat();
    for entry in table.get("include").and_then(Value::as_array).into_iter().flatten() {
        let name = entry.get("path").unwrap_or(entry).as_str().with_context(cannot_read)?;
        let included = path.with_file_name(name);
        let is_optional = entry.get("optional").and_then(Value::as_bool) == Some(true);
        if included.exists() || !is_optional {
            read_with_includes(&included, &chain, files)?;
        }
    }
    files.push(ConfigFile { path: path.to_owned(), is_included: !includers.is_empty(), table });
    Ok(())
}

impl ConfigFile {
    fn get(&self, key: &[&str]) -> Option<&Value> {
        let (first, below) = key.split_first()?;
        below.iter().try_fold(self.table.get(*first)?, |value, part| value.get(part))
    }

    /// What its relative paths start from: the folder that holds `.cargo`.
    fn base(&self) -> &Path {
        self.path.ancestors().nth(2).unwrap_or(&self.path)
    }
}

pub struct CargoConfig {
    files: Vec<ConfigFile>,
    variables: BTreeMap<String, String>,
}

impl CargoConfig {
    /// `release` is that of Rust, as in "1.95.0".
    pub fn load(dir: &Path, release: &str) -> Result<CargoConfig> {
        let mut files = files(dir)?;
        let has_includes = release.split('.').map_while(|part| part.parse::<u32>().ok()).ge(INCLUDES_SINCE);
        files.retain(|file| has_includes || !file.is_included);
        let as_text =
            |(name, value): (OsString, OsString)| name.into_string().ok().zip(value.into_string().ok());
        Ok(CargoConfig { files, variables: env::vars_os().filter_map(as_text).collect() })
    }

    /// The variable that stands for a key, as `CARGO_BUILD_TARGET` does for `build.target`.
    fn variable_for(&self, key: &[&str]) -> Option<&String> {
        self.variables.get(&format!("CARGO_{}", key.join("_")).to_uppercase().replace(['-', '.'], "_"))
    }

    /// A key that has one value.
    pub fn text(&self, key: &[&str]) -> Option<String> {
        let in_file = || self.files.iter().rev().find_map(|file| file.get(key)).map(plain_text);
        self.variable_for(key).cloned().or_else(in_file)
    }

    /// Lists are joined across files, and a text replaces what came before it.
    fn list(&self, key: &[&str]) -> Vec<String> {
        let mut list = Vec::new();
        for value in self.files.iter().filter_map(|file| file.get(key)) {
            match value.as_array() {
                Some(items) => list.extend(items.iter().map(plain_text)),
                None => list = words(&plain_text(value)),
            }
        }
        if let Some(text) = self.variable_for(key) {
            list.extend(words(text));
        }
        list
    }

    /// The entries of one table in all files, each from the last file that sets it.
    fn entries(&self, table: &str) -> BTreeMap<&String, (&Value, &ConfigFile)> {
        let mut entries = BTreeMap::new();
        for file in &self.files {
            let own = file.get(&[table]).and_then(Value::as_table).into_iter().flatten();
            entries.extend(own.map(|(name, value)| (name, (value, file))));
        }
        entries
    }

    /// What is built for when no target is named.
    pub fn build_target(&self) -> Option<String> {
        let key = ["build", "target"];
        let target = self.variable_for(&key).cloned().or_else(|| self.list(&key).into_iter().next());
        target.filter(|target| target != "host-tuple")
    }

    pub fn has_cfg_tables(&self) -> bool {
        self.entries("target").keys().any(|name| name.starts_with("cfg("))
    }

    /// The names of the tables under `target` that apply, in cargo's order. With no `cfgs`, no `cfg(…)` does.
    fn target_tables<'a>(&'a self, triple: &'a str, cfgs: &[Cfg]) -> Vec<&'a str> {
        let applies = |name: &&str| {
            !cfgs.is_empty()
                && name.starts_with("cfg(")
                && name.parse().is_ok_and(|it: Platform| it.matches(triple, cfgs))
        };
        let by_cfg = self.entries("target").into_keys().map(String::as_str).filter(applies);
        [triple].into_iter().chain(by_cfg).collect()
    }

    pub fn rustflags_in_tables(&self, triple: &str, cfgs: &[Cfg]) -> Vec<String> {
        let tables = self.target_tables(triple, cfgs);
        tables.iter().flat_map(|name| self.list(&["target", name, "rustflags"])).collect()
    }

    /// Cargo takes them from the first of these places that has any.
    pub fn rustflags(&self, triple: &str, cfgs: &[Cfg]) -> Vec<String> {
        if let Some(encoded) = self.variables.get("CARGO_ENCODED_RUSTFLAGS") {
            return encoded.split('\x1f').filter(|flag| !flag.is_empty()).map(String::from).collect();
        }
        if let Some(text) = self.variables.get("RUSTFLAGS") {
            return words(text);
        }
        let of_target = self.rustflags_in_tables(triple, cfgs);
        if of_target.is_empty() { self.list(&["build", "rustflags"]) } else { of_target }
    }

    pub fn linker(&self, triple: &str, cfgs: &[Cfg]) -> Option<PathBuf> {
        let of_table = |name: &str| {
            let key = ["target", name, "linker"];
            if let Some(program) = self.variable_for(&key) {
                return Some(program.into());
            }
            let (program, file) =
                self.files.iter().rev().find_map(|file| Some((file.get(&key)?.as_str()?, file)))?;
            // A bare name is looked up on PATH.
            Some(if program.contains(['/', '\\']) { file.base().join(program) } else { program.into() })
        };
        self.target_tables(triple, cfgs).into_iter().find_map(of_table)
    }

    /// What the table `env` adds to a program's variables.
    pub fn program_variables(&self) -> Vec<(String, OsString)> {
        let mut variables = Vec::new();
        for (name, (entry, file)) in self.entries("env") {
            let is_set = |option: &str| entry.get(option).and_then(Value::as_bool) == Some(true);
            if is_set("force") || !self.variables.contains_key(name) {
                let text = plain_text(entry.get("value").unwrap_or(entry));
                let value = if is_set("relative") { file.base().join(text).into() } else { text.into() };
                variables.push((name.clone(), value));
            }
        }
        variables
    }
}

/// Without quotes.
pub fn plain_text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

fn words(text: &str) -> Vec<String> {
    text.split_whitespace().map(String::from).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use tickbench_os::files::write_if_changed;

    /// As it is in the folder `inner`, without this machine's own files and variables.
    fn config(release: &str, files: &[(&str, &str)]) -> Result<CargoConfig> {
        let top = tempfile::tempdir()?;
        for (name, text) in files {
            write_if_changed(&top.path().join(name), text.as_bytes())?;
        }
        let mut config = CargoConfig::load(&top.path().join("inner"), release)?;
        config.files.retain(|file| file.path.starts_with(top.path()));
        config.variables.clear();
        Ok(config)
    }

    const WITH_INCLUDES: [(&str, &str); 4] = [
        (".cargo/config.toml", "build.rustflags = ['outer']\nprofile.bench.lto = 'thin'"),
        (
            "inner/.cargo/config.toml",
            "include = ['more/a.toml', { path = 'absent.toml', optional = true }]\nbuild.rustflags = ['own']",
        ),
        ("inner/.cargo/more/a.toml", "include = [{ path = 'b.toml' }]\nbuild.rustflags = ['a']"),
        (
            "inner/.cargo/more/b.toml",
            "build.rustflags = ['b']\nprofile.bench.lto = true\nenv.DATA = { value = 'data', relative = true }",
        ),
    ];

    #[test]
    fn an_included_file_counts_just_before_its_includer_since_cargo_knows_the_key() {
        let new = config("1.94.0", &WITH_INCLUDES).unwrap();
        assert_eq!(new.rustflags("any", &[]), ["outer", "b", "a", "own"]);
        assert_eq!(new.text(&["profile", "bench", "lto"]).unwrap(), "true");
        assert!(Path::new(&new.program_variables()[0].1).ends_with("inner/.cargo/data"));
        assert_eq!(config("1.93.1", &WITH_INCLUDES).unwrap().rustflags("any", &[]), ["outer", "own"]);
    }

    #[test]
    fn an_include_that_is_missing_or_circular_is_named() {
        for (name, cause) in [("absent.toml", "absent.toml"), ("config.toml", "includes itself")] {
            let files = [(".cargo/config.toml", &*format!("include = ['{name}']"))];
            assert!(config("1.95.0", &files).err().unwrap().to_string().contains(cause));
        }
    }

    #[test]
    fn flags_come_from_the_first_place_that_has_any() {
        let text = "build.rustflags = 'for build'\ntarget.a-b.rustflags = ['triple']\n\
                    target.'cfg(unix)'.rustflags = ['unix']\ntarget.'cfg(windows)'.rustflags = ['windows']";
        let mut config = config("1.95.0", &[(".cargo/config.toml", text)]).unwrap();
        let mut flags_after = |name: &str, value: &str| {
            config.variables.insert(name.into(), value.into());
            let of_target = config.rustflags("a-b", &["unix".parse().unwrap()]);
            [of_target.join(","), config.rustflags("other", &[]).join(",")]
        };
        assert_eq!(flags_after("CARGO_BUILD_RUSTFLAGS", "too"), ["triple,unix", "for,build,too"]);
        assert_eq!(flags_after("CARGO_TARGET_A_B_RUSTFLAGS", "x"), ["triple,x,unix", "for,build,too"]);
        assert_eq!(flags_after("RUSTFLAGS", " y z"), ["y,z"; 2]);
        assert_eq!(flags_after("CARGO_ENCODED_RUSTFLAGS", "with space\x1fw"), ["with space,w"; 2]);
    }
}
