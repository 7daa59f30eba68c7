//! Under WASI, std's `env::temp_dir` only panics. The linker can lead its calls to one of ours, given its symbol.

use object::read::archive::ArchiveFile;
use std::path::Path;

/// `tickbench` names its function after this.
pub const SYMBOL_VARIABLE: &str = "TICKBENCH_TEMP_DIR_SYMBOL";

/// The symbol holds a hash of the compiler. `library_dir` is where the target's std is.
pub fn symbol_in(library_dir: &Path) -> Option<String> {
    let is_std = |name: &str| name.starts_with("libstd-") && name.ends_with(".rlib");
    let std =
        library_dir.read_dir().ok()?.flatten().find(|file| is_std(&file.file_name().to_string_lossy()))?;
    let archive = std::fs::read(std.path()).ok()?;
    let symbols = ArchiveFile::parse(&*archive).ok()?.symbols().ok()??;
    let mut names = symbols.flatten().filter_map(|symbol| std::str::from_utf8(symbol.name()).ok());
    names.find(|name| name.contains("3std3env8temp_dir")).map(String::from)
}

pub fn rustflags(symbol: &str) -> [String; 2] {
    ["--cfg=tickbench_temp_dir".into(), format!("-Clink-arg=--wrap={symbol}")]
}
