//! The folders that we build in, so that nothing is written among the user's files.

use crate::embedded;
use crate::output::write_if_changed;
use anyhow::{Context, Result};
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use tickbench_toolchain::cache_dir;

/// It is ours until it is dropped.
pub struct Locked {
    pub path: PathBuf,
    _lock: fs::File,
}

pub fn fingerprint(of: impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    of.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}

pub fn folder(name: &str) -> Result<Locked> {
    let path = cache_dir().join(concat!("builds-", env!("CARGO_PKG_VERSION"))).join(name);
    fs::create_dir_all(&path).with_context(|| format!("cannot make {}", path.display()))?;
    let lock = fs::File::create(path.join("lock"))?;
    lock.lock()?;
    Ok(Locked { path: dunce::canonicalize(path)?, _lock: lock })
}

/// The folder that belongs to one of the user's.
pub fn folder_for(theirs: &Path, purpose: &str) -> Result<Locked> {
    let name = theirs.file_name().unwrap_or_default().to_string_lossy();
    folder(&format!("{purpose}/{name}-{}", fingerprint(theirs)))
}

/// Writes our libraries, and returns their folder.
pub fn libraries() -> Result<PathBuf> {
    let folder = folder("libraries")?;
    for &(path, bytes) in embedded::LIBRARIES {
        let mut bytes = bytes.to_vec();
        if path.ends_with("Cargo.toml") {
            // A lock file cannot hold two copies of one version, and a workspace may have its own of ours.
            let mut manifest: toml::Table = toml::from_slice(&bytes)?;
            manifest["package"]["version"] = "0.0.0".into();
            bytes = manifest.to_string().into_bytes();
        }
        write_if_changed(&folder.path.join(path), &bytes)?;
    }
    Ok(folder.path)
}
