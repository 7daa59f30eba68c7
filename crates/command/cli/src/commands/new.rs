use crate::guesses;
use crate::status::Status;
use anyhow::{Context, Result, ensure};
use std::io::ErrorKind;
use std::path::{Component, Path};
use tickbench_abi::protocol::Language;
use tickbench_assets as assets;
use tickbench_os::files::write_if_changed;
use tickbench_os::say;
use tickbench_os::scratch::Scratch;
use tickbench_report::render::printable;

pub fn new(path: &Path, language: Option<Language>) -> Result<Status> {
    if path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("toml")) {
        return snippet(path, language);
    }
    let is_meant_as_file = language.is_some_and(|language| language != Language::Rust)
        || !path.is_dir() && guesses::has_file_ending(&path.to_string_lossy());
    ensure!(
        !is_meant_as_file,
        "new makes a folder with a Rust suite, or a snippet in any language. For a snippet, name it {}",
        path.with_extension("toml").display()
    );
    suite(path)
}

fn snippet(path: &Path, language: Option<Language>) -> Result<Status> {
    ensure!(!path.ends_with("Cargo.toml"), "a snippet needs another name than Cargo.toml");
    ensure!(path.symlink_metadata().is_err(), "{} already exists", path.display());
    let text = example(language.unwrap_or(Language::Js));
    write_if_changed(path, text.as_bytes())?;
    let argument = path.to_string_lossy();
    let argument = shlex::try_quote(&argument).context("this is not a file's name")?;
    say!("Made a snippet. Edit it, and run it with\n    tickbench run {}", printable(&argument));
    Ok(Status::Success)
}

fn example(language: Language) -> &'static str {
    match language {
        Language::Js => include_str!("../../template/js.toml"),
        Language::Ts => include_str!("../../template/ts.toml"),
        Language::Wat => include_str!("../../template/wat.toml"),
        Language::Rust => include_str!("../../template/rust.toml"),
        Language::C => include_str!("../../template/c.toml"),
        Language::Cpp => include_str!("../../template/cpp.toml"),
    }
}

fn suite(dir: &Path) -> Result<Status> {
    // Once `missing` is made, `missing/..` would name a folder that is in use.
    let mut missing = dir.ancestors().take_while(|folder| !folder.exists());
    let goes_back = missing.any(|folder| folder.components().next_back() == Some(Component::ParentDir));
    ensure!(!goes_back, "{} leads through a folder that does not exist", dir.display());
    let is_free = !dir.exists() || dir.read_dir().is_ok_and(|mut entries| entries.next().is_none());
    ensure!(is_free, "{} already exists and is not an empty folder", dir.display());
    let folder = std::path::absolute(dir)?.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let mut name: String = folder
        .chars()
        .map(|c| if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { '-' })
        .collect();
    // Cargo keeps some names for its own folders, and ours are taken by the dependencies.
    if !name.starts_with(char::is_alphabetic)
        || ["build", "deps", "examples", "incremental", "tickbench", "tickbench-abi"].contains(&name.as_str())
    {
        name.insert_str(0, "suite-");
    }
    let manifest = format!(
        r#"[package]
name = "{name}"
version = "0.1.0"
edition = "2024"

[dependencies]
# A copy, since tickbench is in no registry. Add the crate that you want to measure beside it.
tickbench = {{ path = "vendor/tickbench" }}

# Its own workspace, so that it builds wherever it is put.
[workspace]
exclude = ["vendor"]
"#
    );
    let unfinished = all_that_is_new(dir);
    write_if_changed(&dir.join("Cargo.toml"), manifest.as_bytes())?;
    write_if_changed(&dir.join("src/main.rs"), include_bytes!("../../template/main.rs"))?;
    write_if_changed(&dir.join(".gitignore"), b"/target\n/.tickbench-baselines\n")?;
    for (path, bytes) in assets::LIBRARIES.iter().filter(|(path, _)| !path.starts_with("harnesses")) {
        write_if_changed(&dir.join("vendor").join(path), bytes)?;
    }
    for part in unfinished {
        part.keep();
    }
    say!(
        "Made a suite. Edit its src/main.rs, and run it with\n    tickbench run {:?} --on native,chromium",
        dir
    );
    Ok(Status::Success)
}

/// Half a suite would stand in the way of the next try, so this goes unless all of it gets written.
fn all_that_is_new(dir: &Path) -> Vec<Scratch> {
    let is_missing =
        |path: &Path| path.symlink_metadata().is_err_and(|error| error.kind() == ErrorKind::NotFound);
    let parts = ["Cargo.toml", "src", ".gitignore", "vendor"].map(|name| dir.join(name));
    let paths = if dir.exists() { parts.into() } else { vec![dir.to_owned()] };
    paths.into_iter().filter(|path| is_missing(path)).map(Scratch::at).collect()
}
