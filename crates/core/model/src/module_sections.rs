//! Cuts a wasm module into its sections. The page does that too, and has no wasm parser.

pub const HEADER_BYTES: usize = 8;

pub const CUSTOM: u8 = 0;
pub const IMPORTS: u8 = 2;
pub const MEMORY: u8 = 5;
pub const EXPORTS: u8 = 7;

pub struct Section<'a> {
    pub kind: u8,
    pub whole: &'a [u8],
    /// In a custom section: its name's length, its name, and then its data.
    pub content: &'a [u8],
}

impl<'a> Section<'a> {
    /// The data of a custom section of this name.
    pub fn data_if_named(&self, name: &str) -> Option<&'a [u8]> {
        let content = (self.kind == CUSTOM).then_some(self.content)?;
        content.strip_prefix(&[name.len() as u8])?.strip_prefix(name.as_bytes())
    }
}

/// Nothing, if the module is not whole.
pub fn sections(module: &[u8]) -> Option<Vec<Section<'_>>> {
    let (mut left, mut sections) = (module.get(HEADER_BYTES..)?, Vec::new());
    while let Some((&kind, rest)) = left.split_first() {
        // The size is LEB128: seven bits to a byte, the last of which has no top bit.
        let digits = &rest[..=rest.iter().take(5).position(|byte| byte & 0x80 == 0)?];
        let size = digits.iter().rev().fold(0, |size, byte| size << 7 | usize::from(byte & 0x7F));
        let content = rest[digits.len()..].get(..size)?;
        sections.push(Section { kind, whole: left.split_off(..1 + digits.len() + size)?, content });
    }
    Some(sections)
}

/// The bytes of a custom section, whose name is under 128 bytes long.
pub fn custom(name: &str, data: &[u8]) -> Vec<u8> {
    let (mut section, mut size) = (vec![CUSTOM], 1 + name.len() + data.len());
    while size >= 0x80 {
        section.push(size as u8 | 0x80);
        size >>= 7;
    }
    section.extend([size as u8, name.len() as u8].iter().chain(name.as_bytes()).chain(data));
    section
}

/// Whether a section of this kind holds these bytes.
pub fn holds(module: &[u8], kind: u8, wanted: &[u8]) -> bool {
    let mut of_kind = sections(module).into_iter().flatten().filter(|section| section.kind == kind);
    of_kind.any(|section| section.content.windows(wanted.len()).any(|bytes| bytes == wanted))
}
