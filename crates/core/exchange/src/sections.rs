//! What a module carries in its custom sections.

use tickbench_model::module_sections::{CUSTOM, HEADER_BYTES, Section, custom, sections};
use tickbench_model::side::BuildLabel;
use tickbench_model::source::{
    ALLOCATIONS_SECTION, BUILD_SECTION, COMPILED_IN_SECTION, PROGRAM_SECTION, SOURCE_SECTION,
};

/// As many as take turns in one set, beside the usual build.
pub const MOST_OTHER_BUILDS: usize = 23;

fn keeping(module: &[u8], is_kept: impl Fn(&Section) -> bool) -> Option<Vec<u8>> {
    let kept = sections(module)?.into_iter().filter(is_kept).flat_map(|section| section.whole);
    Some(module[..HEADER_BYTES].iter().chain(kept).copied().collect())
}

fn without(module: &[u8], names: &[&str]) -> Option<Vec<u8>> {
    keeping(module, |section| names.iter().all(|name| section.data_if_named(name).is_none()))
}

/// The data of each custom section of this name.
fn named<'a>(module: &'a [u8], name: &str) -> impl Iterator<Item = &'a [u8]> {
    sections(module).unwrap_or_default().into_iter().filter_map(move |section| section.data_if_named(name))
}

/// Without what only a reader needs.
pub fn without_names(module: &[u8]) -> Option<Vec<u8>> {
    let bare = |program: &Vec<u8>| without(program, &["name", "producers", "target_features"]);
    joined(&programs(module).iter().map(bare).collect::<Option<Vec<_>>>()?)
}

/// The modules of a snippet's compiled programs as one, if there are any.
pub fn joined(programs: &[Vec<u8>]) -> Option<Vec<u8>> {
    let (first, others) = programs.split_first()?;
    Some(
        first.iter().copied().chain(others.iter().flat_map(|other| custom(PROGRAM_SECTION, other))).collect(),
    )
}

/// The modules that were [`joined`].
pub fn programs(module: &[u8]) -> Vec<Vec<u8>> {
    let first = without(module, &[PROGRAM_SECTION]).unwrap_or_else(|| module.to_vec());
    [first].into_iter().chain(named(module, PROGRAM_SECTION).map(<[u8]>::to_vec)).collect()
}

/// Only the code and its data.
pub fn without_custom_sections(module: &[u8]) -> Option<Vec<u8>> {
    keeping(module, |section| section.kind != CUSTOM)
}

/// The name and the module of each other build that it carries.
fn other_builds(module: &[u8]) -> impl Iterator<Item = (&str, &[u8])> {
    let others = named(module, BUILD_SECTION).filter_map(|data| {
        let name = str::from_utf8(data.split(|&byte| byte == 0).next()?).ok()?;
        Some((name, data.get(name.len() + 1..)?))
    });
    others.take(MOST_OTHER_BUILDS)
}

/// The builds that a module holds. If it carries others, it comes first and all have labels.
pub fn builds(module: &[u8]) -> Vec<(Option<BuildLabel>, Vec<u8>)> {
    let labelled = |(name, bytes): (&str, &[u8])| (Some(BuildLabel::variant(name.into())), bytes.to_vec());
    let others: Vec<_> = other_builds(module).map(labelled).collect();
    let usual = without(module, &[BUILD_SECTION]).unwrap_or_else(|| module.to_vec());
    [((!others.is_empty()).then(BuildLabel::usual), usual)].into_iter().chain(others).collect()
}

/// The suite's build that counts allocations, if it carries one.
pub fn counting_build(module: &[u8]) -> Option<&[u8]> {
    named(module, ALLOCATIONS_SECTION).next()
}

/// The text of the suite's benchmark file, if it carries that.
pub fn source(module: &[u8]) -> Option<&str> {
    str::from_utf8(named(module, SOURCE_SECTION).next()?).ok()
}

/// The data of each section of this name, in a module and in every build and program that it carries.
pub fn in_all_builds<'a>(module: &'a [u8], name: &str) -> Vec<&'a [u8]> {
    let (mut found, mut modules) = (Vec::new(), vec![module]);
    while let Some(module) = modules.pop() {
        found.extend(named(module, name));
        modules.extend(other_builds(module).map(|(_, other)| other));
        modules.extend(named(module, PROGRAM_SECTION).chain(counting_build(module)));
    }
    found
}

/// What decides a suite's times.
pub fn timed_part(module: &[u8]) -> Vec<u8> {
    without(module, &[ALLOCATIONS_SECTION, COMPILED_IN_SECTION, SOURCE_SECTION])
        .unwrap_or_else(|| module.to_vec())
}

pub fn without_counting_build(module: &[u8]) -> Option<Vec<u8>> {
    without(module, &[ALLOCATIONS_SECTION])
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_names_go_and_a_cut_module_is_left_alone() {
        let needed = [&b"\0asm\x01\0\0\0\x0a\x80\x01"[..], &[7; 128], b"\0\x05\x04glue"].concat();
        let whole = [&needed[..], b"\0\x07\x04name\x01\x02"].concat();
        assert_eq!(super::without_names(&whole), Some(needed));
        assert_eq!(super::without_names(&whole[..whole.len() - 1]), None);
    }
}
