//! Which files are JavaScript bench files.

use std::path::{Path, PathBuf};

const ENDINGS: [&str; 8] = ["js", "mjs", "cjs", "jsx", "ts", "mts", "cts", "tsx"];

pub fn is_script(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ENDINGS.iter().any(|script| ending.eq_ignore_ascii_case(script)))
}

/// Finds the files below a folder that vitest or Deno would run: `a.bench.js`, `a.benchmark.js`, `a_bench.ts` and
/// `bench.ts`.
pub fn in_folder(dir: &Path) -> Vec<PathBuf> {
    let is_searched = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0 || !name.starts_with('.') && name != "node_modules"
    };
    let is_named_so = |path: &Path| {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
        stem == "bench" || [".bench", ".benchmark", "_bench"].iter().any(|ending| stem.ends_with(ending))
    };
    let entries = walkdir::WalkDir::new(dir).sort_by_file_name().into_iter().filter_entry(is_searched);
    entries
        .flatten()
        .map(walkdir::DirEntry::into_path)
        .filter(|path| is_script(path) && is_named_so(path))
        .collect()
}
