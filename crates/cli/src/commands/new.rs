use crate::outcome::Outcome;
use anyhow::{Result, ensure};
use std::path::Path;
use tickbench_embedded as embedded;
use tickbench_system::files::write_if_changed;
use tickbench_system::say;

pub fn new(dir: &Path) -> Result<Outcome> {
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
    write_if_changed(&dir.join("Cargo.toml"), manifest.as_bytes())?;
    write_if_changed(&dir.join("src/main.rs"), include_bytes!("../../template/main.rs"))?;
    write_if_changed(&dir.join(".gitignore"), b"/target\n/.tickbench-baselines\n")?;
    for (path, bytes) in embedded::LIBRARIES.iter().filter(|(path, _)| !path.starts_with("harnesses")) {
        write_if_changed(&dir.join("vendor").join(path), bytes)?;
    }
    say!(
        "Made a suite. Edit its src/main.rs, and run it with\n    tickbench run {:?} --on native,chromium",
        dir
    );
    Ok(Outcome::Success)
}
