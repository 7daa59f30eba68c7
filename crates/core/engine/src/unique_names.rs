//! Renames cases that share a name, so that each has its own. Their forks still know them by the declared name.

use crate::layout::Part;
use std::collections::{BTreeMap, BTreeSet};
use tickbench_abi::protocol::CaseKey;

/// A name that several files use gets the file's before it. Within a file, a repeat gets a number.
pub fn make_names_unique(parts: &mut [Part]) {
    let mut files_by_name: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for part in parts.iter() {
        for key in part.manifest.groups.iter().flat_map(|group| &group.cases) {
            files_by_name.entry(key.name.clone()).or_default().insert(part.file.clone());
        }
    }
    for part in parts {
        let mut counts = BTreeMap::new();
        for group in &mut part.manifest.groups {
            let is_shared = |key: &CaseKey| files_by_name[&key.name].len() > 1;
            let prefix =
                if group.cases.iter().any(is_shared) { format!("{}/", part.file) } else { String::new() };
            group.name.insert_str(0, &prefix);
            for key in &mut group.cases {
                let count = counts
                    .entry((key.name.clone(), group.params.clone()))
                    .and_modify(|count| *count += 1)
                    .or_insert(1);
                let suffix = if *count > 1 { format!(" #{count}") } else { String::new() };
                let name = format!("{prefix}{}{suffix}", key.name);
                key.declared_name =
                    Some(std::mem::replace(&mut key.name, name)).filter(|declared| *declared != key.name);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use tickbench_abi::protocol::{Group, Manifest};

    #[test]
    fn cases_of_one_name_are_renamed_and_keep_what_their_fork_calls_them() {
        let part = |file: &str, names: &[&str]| {
            let group = |name: &&str| Group {
                cases: vec![CaseKey { name: name.to_string(), ..CaseKey::default() }],
                ..Group::default()
            };
            let manifest = Manifest { groups: names.iter().map(group).collect(), ..Manifest::default() };
            Part { file: file.into(), manifest, ..Part::default() }
        };
        let mut parts = [part("a", &["mix", "mix", "both"]), part("b", &["both"]), part("a", &["mix"])];
        make_names_unique(&mut parts);
        let keys = || parts.iter().flat_map(|part| &part.manifest.groups).flat_map(|group| &group.cases);
        assert_eq!(
            keys().map(|key| &key.name).collect::<Vec<_>>(),
            ["mix", "mix #2", "a/both", "b/both", "mix"]
        );
        assert_eq!(
            keys().map(|key| key.as_declared().name).collect::<Vec<_>>(),
            ["mix", "mix", "both", "both", "mix"]
        );
    }
}
