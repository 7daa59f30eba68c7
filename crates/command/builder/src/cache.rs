//! The folders that we build in, so that nothing is written among the user's files.

use anyhow::{Context, Result};
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use tickbench_assets as assets;
use tickbench_installer::cache_dir;
use tickbench_os::files::{self, write_if_changed};
use tickbench_os::scratch;

/// The limit for all builds of users' crates and revisions. Past it, the least recently used are removed.
const MOST_BYTES: u64 = 5 << 30;
/// Locking this file locks its folder. It holds the folder's size, and its date is that of the last use.
const LOCK: &str = "lock";

/// A cache folder that no other process may use until this is dropped.
pub struct Locked {
    pub path: PathBuf,
    lock: fs::File,
}

impl Drop for Locked {
    fn drop(&mut self) {
        let _ = note_size(&self.lock, size_bytes(&self.path));
    }
}

/// Windows cannot lock a file that is open only for appending.
fn open_lock(folder: &Path) -> io::Result<fs::File> {
    fs::File::options().create(true).truncate(false).read(true).write(true).open(folder.join(LOCK))
}

/// Through the handle that holds the lock, since Windows lets no other write to the file.
fn note_size(mut lock: &fs::File, bytes: u64) -> io::Result<()> {
    lock.set_len(0)?;
    lock.rewind()?;
    lock.write_all(bytes.to_string().as_bytes())
}

fn size_bytes(folder: &Path) -> u64 {
    let entries = walkdir::WalkDir::new(folder).into_iter().flatten();
    entries
        .filter_map(|entry| entry.metadata().ok())
        .filter(fs::Metadata::is_file)
        .map(|file| file.len())
        .sum()
}

fn children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path())
}

fn is_named(path: &Path, start: &str) -> bool {
    path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(start))
}

/// Empties the folders that were used longest ago, of any release, until the rest fit. One that is in use stays.
fn prune(cache: &Path, most_bytes: u64) {
    let releases = children(cache).filter(|path| is_named(path, "builds-"));
    let folders = releases
        .flat_map(|release| ["crates", "revisions"].map(|purpose| children(&release.join(purpose))))
        .flatten();
    let with_last_use = |folder: PathBuf| Some((folder.join(LOCK).metadata().ok()?.modified().ok()?, folder));
    let mut folders: Vec<_> = folders.filter_map(with_last_use).collect();
    folders.sort();
    let mut kept_bytes = 0;
    for (_, folder) in folders.into_iter().rev() {
        let Ok(lock) = open_lock(&folder) else { continue };
        let known = io::read_to_string(&lock).ok().and_then(|text| text.parse().ok());
        let bytes = known.unwrap_or_else(|| size_bytes(&folder));
        kept_bytes += bytes;
        // A run keeps its programs in a scratch folder there, after it has let go of the lock.
        let is_free =
            || lock.try_lock().is_ok() && !children(&folder).any(|path| is_named(&path, scratch::PREFIX));
        if kept_bytes > most_bytes && bytes > 0 && is_free() {
            for path in children(&folder).filter(|path| !path.ends_with(LOCK)) {
                files::remove(&path);
            }
            let _ = note_size(&lock, 0);
        }
    }
}

pub fn fingerprint(of: impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    of.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}

pub fn folder(name: &str) -> Result<Locked> {
    let path = cache_dir().join(concat!("builds-", env!("CARGO_PKG_VERSION"))).join(name);
    fs::create_dir_all(&path).with_context(|| format!("cannot make {}", path.display()))?;
    let lock = open_lock(&path).and_then(|lock| lock.lock().map(|()| lock));
    let lock = lock.with_context(|| format!("cannot lock {}", path.display()))?;
    Ok(Locked { path: dunce::canonicalize(path)?, lock })
}

/// Locks the cache folder that we keep for one of the user's folders.
pub fn folder_for(theirs: &Path, purpose: &str) -> Result<Locked> {
    let name = theirs.file_name().unwrap_or_default().to_string_lossy();
    let locked = folder(&format!("{purpose}/{name}-{}", fingerprint(theirs)))?;
    prune(&cache_dir(), MOST_BYTES);
    Ok(locked)
}

/// Writes our libraries, and returns their folder.
pub fn libraries() -> Result<PathBuf> {
    let folder = folder("libraries")?;
    for &(path, bytes) in assets::LIBRARIES {
        let mut bytes = bytes.to_vec();
        if path.ends_with("Cargo.toml") {
            // The user's workspace may hold its own copy of these crates, and a lock file cannot list one version
            // twice.
            let mut manifest: toml::Table = toml::from_slice(&bytes)?;
            manifest["package"]["version"] = "0.0.0".into();
            bytes = manifest.to_string().into_bytes();
        }
        write_if_changed(&folder.path.join(path), &bytes)?;
    }
    Ok(folder.path.clone())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// An append-only handle, which Windows cannot lock, could not read.
    #[test]
    fn the_handle_that_holds_the_lock_reads_and_replaces_the_size() {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join(LOCK), "12345").unwrap();
        let lock = open_lock(folder.path()).unwrap();
        lock.lock().unwrap();
        assert_eq!(io::read_to_string(&lock).unwrap(), "12345");
        note_size(&lock, 7).unwrap();
        drop(lock);
        assert_eq!(fs::read_to_string(folder.path().join(LOCK)).unwrap(), "7");
    }

    #[test]
    fn the_oldest_go_unless_they_are_in_use() {
        let cache = tempfile::tempdir().unwrap();
        let folders = ["running", "locked", "old", "recent"]
            .map(|name| cache.path().join("builds-0/crates").join(name));
        let locks = [1, 2, 3, 4].map(|hours: u64| {
            let folder = &folders[hours as usize - 1];
            write_if_changed(&folder.join("target/program"), &[0; 100]).unwrap();
            let lock = fs::File::create(folder.join(LOCK)).unwrap();
            lock.set_modified(std::time::UNIX_EPOCH + std::time::Duration::from_secs(3600 * hours)).unwrap();
            lock
        });
        let _running = scratch::Scratch::new_in(&folders[0]).unwrap();
        locks[1].lock().unwrap();
        prune(cache.path(), 150);
        assert_eq!(folders.map(|folder| folder.join("target").exists()), [true, true, false, true]);
    }
}
