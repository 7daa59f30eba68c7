//! Google Benchmark has no groups: a file lists each function once for each set of arguments. Here the functions that
//! have the very same arguments become rivals, and the arguments become params.

use std::collections::BTreeSet;
use tickbench_abi::protocol::{CaseKey, Group, Manifest};
use tickbench_model::grouping::grouped;
use tickbench_model::snippet::Snippet;

/// The params of one listed case, each with its one value.
type Arguments = Vec<(String, Vec<String>)>;

struct Family {
    key: CaseKey,
    all_arguments: Vec<Arguments>,
}

/// `listed` is what the snippet's build says that it holds.
pub fn manifest(snippet: &Snippet, listed: Manifest) -> Manifest {
    let listed =
        listed.groups.into_iter().filter_map(|group| Some((group.cases.into_iter().next()?, group.params)));
    let listed: Vec<(CaseKey, Arguments)> = listed.collect();
    let family = |same: Vec<&(CaseKey, Arguments)>| Family {
        key: same[0].0.clone(),
        all_arguments: same.iter().map(|(_, arguments)| arguments.clone()).collect(),
    };
    let by_function = grouped(&listed, |(key, arguments)| (key.name.clone(), names_of(arguments)));
    let families: Vec<Family> = by_function.into_iter().map(family).collect();
    let all_rivals = grouped(&families, |family| BTreeSet::from_iter(family.all_arguments.clone()));
    let mut groups = Vec::new();
    for rivals in &all_rivals {
        let name = match &rivals[..] {
            _ if all_rivals.len() == 1 => String::new(),
            [only] => only.key.name.clone(),
            _ => format!("{} and its rivals", rivals[0].key.name),
        };
        let group = |params: Arguments, locator: Option<u32>| Group {
            name: name.clone(),
            params,
            settings: snippet.settings(),
            cases: rivals.iter().map(|family| CaseKey { locator, ..family.key.clone() }).collect(),
        };
        match as_product(&rivals[0].all_arguments) {
            Some(params) => groups.push(group(params, None)),
            // Other values cannot take the place of arguments that come only in certain pairs.
            None => {
                groups.extend(rivals[0].all_arguments.iter().map(|params| group(params.clone(), Some(0))))
            }
        }
    }
    Manifest { title: snippet.title.clone(), groups }
}

fn names_of(arguments: &Arguments) -> Vec<String> {
    arguments.iter().map(|(name, _)| name.clone()).collect()
}

/// Each param with all its values, if every combination of those is listed.
fn as_product(all_arguments: &[Arguments]) -> Option<Arguments> {
    let with_values = |(position, name): (usize, String)| {
        let values = all_arguments.iter().flat_map(|arguments| &arguments[position].1);
        (name, grouped(values, |value| *value).into_iter().map(|same| same[0].clone()).collect())
    };
    let params: Arguments = names_of(&all_arguments[0]).into_iter().enumerate().map(with_values).collect();
    let combinations = params.iter().fold(1_usize, |count, (_, values)| count.saturating_mul(values.len()));
    (combinations == all_arguments.len()).then_some(params)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn functions_with_the_same_arguments_are_rivals_and_only_a_whole_product_can_be_replaced() {
        let listed = |line: &str| {
            let mut words = line.split(' ');
            let cases = vec![CaseKey { name: words.next().unwrap().into(), ..CaseKey::default() }];
            let params =
                ["x", "y"].iter().zip(words).map(|(name, value)| (name.to_string(), vec![value.into()]));
            Group { params: params.collect(), cases, ..Group::default() }
        };
        let groups = ["a 1", "a 8", "plain", "b 8", "b 1", "pair 1 2", "pair 3 4"].map(listed).into();
        let outline = |group: &Group| {
            let names: Vec<&str> = group.cases.iter().map(|key| key.name.as_str()).collect();
            let values: Vec<String> = group.params.iter().map(|(_, values)| values.join(",")).collect();
            format!("{} [{}] {}", names.join(" "), values.join(" "), group.cases[0].locator.is_none())
        };
        let regrouped = manifest(&Snippet::default(), Manifest { groups, ..Manifest::default() });
        assert_eq!(
            regrouped.groups.iter().map(outline).collect::<Vec<_>>(),
            ["a b [1,8] true", "plain [] true", "pair [1 2] false", "pair [3 4] false"]
        );
    }
}
