//! What a link holds of the machine that made it. The command and the page both show this list.

use crate::carried::{in_bundle, in_module};
use crate::link::{Link, Subject};
use std::collections::BTreeSet;
use tickbench_model::wasi::{Carried, CarriedFile};
use tickbench_report::numbers;

pub const CARRIES: &str =
    "These files and variables go with the benchmark, and whoever gets it can read them:";

/// One line for each file and variable.
pub fn listing(link: &Link) -> Vec<String> {
    let mut parts = link.module.as_deref().map(in_module).unwrap_or_default();
    if let Subject::Snippet(snippet) = &link.subject {
        let library = |(name, text): (&String, &String)| CarriedFile::whole(name.clone(), text.len() as u64);
        parts.push(Carried {
            files: snippet.libraries.iter().chain(&snippet.files).map(library).collect(),
            ..Carried::default()
        });
        let bundles = [&snippet.bundle].into_iter().chain(snippet.cases.iter().map(|case| &case.bundle));
        parts.extend(bundles.filter_map(|bundle| in_bundle(bundle)));
    }
    let mut seen = BTreeSet::new();
    parts.into_iter().flat_map(lines_of).filter(|line| seen.insert(line.clone())).collect()
}

fn lines_of(Carried { variables, compiled_variables, folders, files }: Carried) -> Vec<String> {
    let file = |file: CarriedFile| match file.has_content {
        true if !file.keys.is_empty() => format!("{} (only {})", file.path, file.keys.join(", ")),
        true => format!("{} ({})", file.path, numbers::bytes(file.bytes as f64)),
        false => format!("{} (only its name and size)", file.path),
    };
    // The others lead to something that is listed.
    let is_last = |folder: &&String| {
        let mut paths = folders.iter().chain(files.iter().map(|file| &file.path));
        !paths.any(|path| path.strip_prefix(*folder).is_some_and(|rest| rest.starts_with('/')))
    };
    let folders: Vec<String> =
        folders.iter().filter(is_last).map(|path| format!("{path}/ (only its name)")).collect();
    let variables = variables.into_iter().map(|(name, value)| format!("{name}={value}"));
    let compiled =
        compiled_variables.into_iter().map(|name| format!("{name} (as it was set for the compiler)"));
    files.into_iter().map(file).chain(folders).chain(variables).chain(compiled).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::carried::BUNDLE_LISTING;
    use std::collections::BTreeMap;
    use tickbench_model::module_sections::custom;
    use tickbench_model::snippet::Snippet;
    use tickbench_model::source::{ALLOCATIONS_SECTION, BUILD_SECTION, PROGRAM_SECTION};
    use tickbench_model::source::{COMPILED_IN_SECTION, SCRIPTS_SECTION};
    use tickbench_model::wasi::CARRIED_SECTION;

    fn carrying(variable: &str) -> String {
        format!(r#"{{"variables":[["{variable}","1"]],"folders":[],"files":[]}}"#)
    }

    fn module_with(sections: &[(&str, &[u8])]) -> Vec<u8> {
        let sections = sections.iter().flat_map(|(name, data)| custom(name, data));
        b"\0asm\x01\0\0\0".iter().copied().chain(sections).collect()
    }

    #[test]
    fn every_part_of_a_link_is_listed() {
        let bundle = |variable| format!("code();\n{BUNDLE_LISTING}{}\n", carrying(variable));
        let with_files = |variable| module_with(&[(CARRIED_SECTION, carrying(variable).as_bytes())]);
        let scripts = serde_json::to_vec(&BTreeMap::from([("a.js", bundle("SCRIPT"))])).unwrap();
        let other_build = module_with(&[(PROGRAM_SECTION, &with_files("PROGRAM"))]);
        let module = module_with(&[
            (COMPILED_IN_SECTION, carrying("COMPILED").as_bytes()),
            (SCRIPTS_SECTION, &scripts),
            (ALLOCATIONS_SECTION, &with_files("COUNTING")),
            (BUILD_SECTION, &[b"simd128\0", &other_build[..]].concat()),
        ]);
        let libraries = BTreeMap::from([("lib.js".into(), "1".into())]);
        let snippet = Snippet { bundle: bundle("SNIPPET"), libraries, ..Snippet::default() };
        let link = Link::new(Subject::Snippet(snippet), Some(module), Default::default());
        let mut listed = listing(&link);
        listed.sort();
        assert_eq!(
            listed,
            ["COMPILED=1", "COUNTING=1", "PROGRAM=1", "SCRIPT=1", "SNIPPET=1", "lib.js (1 B)"]
        );
    }
}
