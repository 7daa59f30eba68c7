//! A module's custom sections. The page reads them too, and has no wasm parser.

use tickbench_model::source::{ALLOCATIONS_SECTION, SOURCE_SECTION};
use tickbench_model::wasi::{CARRIED_SECTION, Carried};

const HEADER_BYTES: usize = 8;
const CUSTOM_SECTION: u8 = 0;

struct Section<'a> {
    whole: &'a [u8],
    /// If it is a custom section: its name's length, its name, and then its data.
    custom: Option<&'a [u8]>,
}

impl<'a> Section<'a> {
    fn data_if_named(&self, name: &str) -> Option<&'a [u8]> {
        self.custom?.strip_prefix(&[name.len() as u8])?.strip_prefix(name.as_bytes())
    }
}

/// Nothing, if the module is not whole.
fn sections(module: &[u8]) -> Option<Vec<Section<'_>>> {
    let (mut left, mut sections) = (module.get(HEADER_BYTES..)?, Vec::new());
    while let Some((&kind, rest)) = left.split_first() {
        // The size is LEB128: seven bits to a byte, the last of which has no top bit.
        let digits = &rest[..=rest.iter().take(5).position(|byte| byte & 0x80 == 0)?];
        let size = digits.iter().rev().fold(0, |size, byte| size << 7 | usize::from(byte & 0x7F));
        let content = rest[digits.len()..].get(..size)?;
        let whole = left.split_off(..1 + digits.len() + size)?;
        sections.push(Section { whole, custom: (kind == CUSTOM_SECTION).then_some(content) });
    }
    Some(sections)
}

fn without(module: &[u8], names: &[&str]) -> Option<Vec<u8>> {
    let is_kept = |section: &Section| names.iter().all(|name| section.data_if_named(name).is_none());
    let kept = sections(module)?.into_iter().filter(is_kept).flat_map(|section| section.whole);
    Some(module[..HEADER_BYTES].iter().chain(kept).copied().collect())
}

/// Without what only a reader needs.
pub fn without_names(module: &[u8]) -> Option<Vec<u8>> {
    without(module, &["name", "producers", "target_features"])
}

/// The suite's build that counts allocations, if it carries one.
pub fn counting_build(module: &[u8]) -> Option<&[u8]> {
    sections(module)?.iter().find_map(|section| section.data_if_named(ALLOCATIONS_SECTION))
}

/// The text of the suite's benchmark file, if it carries that.
pub fn source(module: &[u8]) -> Option<&str> {
    str::from_utf8(sections(module)?.iter().find_map(|section| section.data_if_named(SOURCE_SECTION))?).ok()
}

/// The files and variables that a suite carries, if it carries any.
pub fn carried(module: &[u8]) -> Option<Carried> {
    let json = sections(module)?.iter().find_map(|section| section.data_if_named(CARRIED_SECTION))?;
    serde_json::from_slice(json).ok()
}

/// What decides a suite's times.
pub fn timed_part(module: &[u8]) -> Vec<u8> {
    without(module, &[ALLOCATIONS_SECTION, SOURCE_SECTION]).unwrap_or_else(|| module.to_vec())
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
