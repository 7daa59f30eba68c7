//! How large a build is.

use crate::product::Build;
use flate2::Compression;
use flate2::read::GzEncoder;
use std::{fmt, io};
use tickbench_report::numbers;

#[derive(Clone, Copy, Default)]
pub struct Size {
    pub bytes: u64,
    pub gzipped_bytes: u64,
}

impl Size {
    /// Of all its benchmark files: their modules without names and carried files, or else their programs.
    pub fn of<'a>(builds: impl IntoIterator<Item = &'a Build>) -> Size {
        let code_of = |build: &Build| {
            build.wasm_code().or_else(|| std::fs::read(&build.native.as_ref().ok()?.path).ok())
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
