//! Takes out of a module what only a reader needs. The page does this too, and has no wasm parser.

const HEADER_BYTES: usize = 8;
const CUSTOM_SECTION: u8 = 0;
/// Each with its length, as a custom section begins.
const UNNEEDED: [&[u8]; 3] = [b"\x04name", b"\x09producers", b"\x0ftarget_features"];

/// Nothing, if the module is not whole.
pub fn without_names(mut module: &[u8]) -> Option<Vec<u8>> {
    let mut kept = module.split_off(..HEADER_BYTES)?.to_vec();
    while let Some((&kind, rest)) = module.split_first() {
        // The size is LEB128: seven bits to a byte, the last of which has no top bit.
        let digits = &rest[..=rest.iter().take(5).position(|byte| byte & 0x80 == 0)?];
        let size = digits.iter().rev().fold(0, |size, byte| size << 7 | usize::from(byte & 0x7F));
        let content = rest[digits.len()..].get(..size)?;
        let section = module.split_off(..1 + digits.len() + size)?;
        if kind != CUSTOM_SECTION || !UNNEEDED.iter().any(|name| content.starts_with(name)) {
            kept.extend(section);
        }
    }
    Some(kept)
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
