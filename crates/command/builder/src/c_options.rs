//! What the command line adds to a snippet in C or C++.

use crate::paths::tidied;
use std::path::Path;
use tickbench_model::c_files::way_to;
use tickbench_model::snippet::Snippet;

/// Each is added to the snippet's key of the same name.
#[derive(Clone, Default, PartialEq, Hash)]
pub struct COptions {
    pub sources: Vec<String>,
    pub include: Vec<String>,
    pub define: Vec<String>,
    pub standard: Option<String>,
}

impl COptions {
    /// With relative paths that start from the suite's folder, so that they also hold in another revision.
    pub fn seen_from(self, suite: &Path) -> COptions {
        let real = |path: &Path| {
            dunce::canonicalize(path)
                .or_else(|_| std::path::absolute(path).map(|path| tidied(&path)))
                .unwrap_or_default()
        };
        let text = |path: &Path| path.to_string_lossy().replace('\\', "/");
        let suite = real(suite);
        let dir = text(if suite.is_dir() { &suite } else { suite.parent().unwrap_or(&suite) });
        // An absolute path that leads elsewhere is the machine's, and is the same for every revision.
        let is_elsewhere = |path: &Path| path.is_absolute() && !real(path).starts_with(real(".".as_ref()));
        let from_suite = |paths: Vec<String>| {
            paths
                .iter()
                .map(|path| match is_elsewhere(path.as_ref()) {
                    true => path.clone(),
                    false => way_to(&text(&real(path.as_ref())), &dir),
                })
                .collect()
        };
        COptions { sources: from_suite(self.sources), include: from_suite(self.include), ..self }
    }

    pub fn add_to(&self, snippet: &mut Snippet) {
        for (own, added) in [
            (&mut snippet.sources, &self.sources),
            (&mut snippet.include, &self.include),
            (&mut snippet.define, &self.define),
        ] {
            for text in added {
                if !own.contains(text) {
                    own.push(text.clone());
                }
            }
        }
        if let Some(standard) = &self.standard {
            snippet.standard.clone_from(standard);
        }
    }
}
