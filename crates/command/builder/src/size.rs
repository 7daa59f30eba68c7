//! How large a build is.

use crate::product::Build;
use flate2::Compression;
use flate2::read::GzEncoder;
use std::{fmt, io};
use tickbench_exchange::sections::without_custom_sections;
use tickbench_report::numbers;

#[derive(Clone, Copy, Default)]
pub struct Size {
    pub bytes: u64,
    pub gzipped_bytes: u64,
}

impl Size {
    /// Of all its benchmark files: their modules without names and carried files, or else their programs.
    pub fn of<'a>(builds: impl IntoIterator<Item = &'a Build>) -> Size {
        let code_of = |build: &Build| match build.module() {
            Some(module) => without_custom_sections(module),
            None => std::fs::read(&build.native.as_ref().ok()?.path).ok(),
        };
        let mut size = Size::default();
        for code in builds.into_iter().filter_map(code_of) {
            size.bytes += code.len() as u64;
            size.gzipped_bytes +=
                io::copy(&mut GzEncoder::new(&code[..], Compression::best()), &mut io::sink())
                    .expect("reading memory does not fail");
        }
        size
    }
}

impl fmt::Display for Size {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let [plain, gzipped] = [self.bytes, self.gzipped_bytes].map(|bytes| numbers::bytes(bytes as f64));
        write!(out, "{plain}, {gzipped} gzipped")
    }
}
