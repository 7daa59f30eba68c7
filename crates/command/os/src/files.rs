//! Files and standard output.

use anyhow::{Context, Result, ensure};
use atomic_write_file::AtomicWriteFile;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use std::fs;
use std::io::{ErrorKind, Read, Write};
use std::path::Path;
use tickbench_exchange::read_error::{MAX_FILE_BYTES, ReadError};

pub(crate) const TEMP_PREFIX: &str = "tickbench-";

/// A closed pipe is not an error: `head` closes it once it has read enough.
pub fn print(text: &str) -> Result<()> {
    match std::io::stdout().lock().write_all(text.as_bytes()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(error).context("cannot write to standard output")
        }
        _ => Ok(()),
    }
}

pub fn read(path: &Path) -> Result<Vec<u8>> {
    let cannot = || format!("cannot read {}", path.display());
    let too_big = || ReadError::TooBig.in_file(&path.display().to_string());
    let file = fs::File::open(path).with_context(cannot)?;
    ensure!(file.metadata()?.len() <= MAX_FILE_BYTES, too_big());
    // A pipe has no length to check beforehand.
    let mut bytes = Vec::new();
    file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes).with_context(cannot)?;
    ensure!(bytes.len() as u64 <= MAX_FILE_BYTES, too_big());
    Ok(bytes)
}

/// The URL of a full path, spelt as cargo and Node spell it.
pub fn file_url(path: &Path) -> String {
    const ESCAPED: &AsciiSet = &CONTROLS
        .add(b' ')
        .add(b'"')
        .add(b'#')
        .add(b'%')
        .add(b'<')
        .add(b'>')
        .add(b'?')
        .add(b'`')
        .add(b'{')
        .add(b'}');
    let path = path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    format!("file:///{}", utf8_percent_encode(path.trim_start_matches('/'), ESCAPED))
}

/// A new file that replaces the one at `path`, and takes its mode, when committed. On Linux it has no name until
/// then.
fn successor_of(path: &Path) -> std::io::Result<AtomicWriteFile> {
    AtomicWriteFile::open(path.canonicalize().unwrap_or(path.to_owned()))
}

/// Renaming over a device or a pipe would replace it.
pub fn is_special(path: &Path) -> bool {
    path.exists() && !path.is_file()
}

pub fn check_writable(path: &Path) -> Result<()> {
    let names_folder = path.is_dir() || path.to_string_lossy().ends_with(std::path::is_separator);
    ensure!(!names_folder, "cannot write {}: that names a folder, not a file", path.display());
    if !is_special(path) {
        successor_of(path).with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(())
}

/// The file holds either what it held before or all of `bytes`, whatever happens.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || -> Result<()> {
        if is_special(path) {
            return Ok(fs::write(path, bytes)?);
        }
        let mut file = successor_of(path)?;
        file.write_all(bytes)?;
        Ok(file.commit()?)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

pub fn copy(from: &Path, to: &Path) -> Result<()> {
    fs::copy(from, to)
        .map(drop)
        .with_context(|| format!("cannot copy {} to {}", from.display(), to.display()))
}

/// A file, or a folder with all that is in it, as far as that can be done.
pub fn remove(path: &Path) {
    let _ = fs::remove_dir_all(path).or_else(|_| fs::remove_file(path));
}

/// For a folder of our own. It leaves an equal file alone, so that cargo does not rebuild from it.
pub fn write_if_changed(path: &Path, bytes: &[u8]) -> Result<()> {
    if fs::read(path).is_ok_and(|old| old == bytes) {
        return Ok(());
    }
    let folder = path.parent().unwrap_or(Path::new("."));
    fs::create_dir_all(folder)
        .and_then(|()| fs::write(path, bytes))
        .with_context(|| format!("cannot write {}", path.display()))
}
