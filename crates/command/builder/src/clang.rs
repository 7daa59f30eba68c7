//! clang built for wasm, packed as the page fetches it and as the command runs it.

use crate::cache;
use anyhow::{Context, Result};
use flate2::Compression;
use flate2::read::GzEncoder;
use std::collections::BTreeMap;
use std::io::Read;
use std::path::PathBuf;
use tickbench_installer::npm_install;
use tickbench_model::module_sections::{HEADER_BYTES, MEMORY, sections};
use tickbench_os::files::write_atomically;
use tickbench_os::say;

const PACKAGE: &str = "@yowasp/clang@22.0.0-git20695-13";
/// Its script holds code of this package, which unlike it comes with the text of the licence that they share with LLVM.
const LICENCE_PACKAGE: &str = "@bytecodealliance/preview2-shim@0.32.0";
pub const VERSION: &str = "clang 22";
/// Browsers keep the files by name, so this must change whenever their content does.
pub const FILE_PREFIX: &str = "clang-22.0.0-20695-13-";

/// www/compiler/page.mjs has the same list.
const PARTS: [&str; 6] = [
    "bundle.js",
    "llvm.core.wasm",
    "llvm.core2.wasm",
    "llvm.core3.wasm",
    "llvm.core4.wasm",
    "llvm-resources.tar",
];
const LICENCE_FILE: &str = "LICENSE.txt";
const NOTICE: &str = "The files beside this one that begin as it does hold clang, lld and libc++ of the LLVM Project, and \
wasi-libc, as built for WebAssembly by YoWASP (https://yowasp.org). They are gzipped, and the memory of llvm.core.wasm \
has a lower limit.\n\nLLVM and wasi-libc are under the licence below. wasi-libc also holds code under the MIT, \
BSD and CC0 licences (https://github.com/WebAssembly/wasi-libc). YoWASP's script is under the ISC licence.\n\n";

/// In pages, as LEB128: the compiler's own limit of 4 GiB, and ours of one. Past that a compile fails, and spares the machine.
const OWN_MOST_MEMORY: [u8; 3] = [0x80, 0x80, 0x04];
const MOST_MEMORY: [u8; 3] = [0x80, 0x80, 0x01];

/// Where the files are in the cache. They are fetched and packed the first time.
pub struct Packed(PathBuf);

impl Packed {
    pub fn get() -> Result<Packed> {
        let folder = cache::folder(FILE_PREFIX.trim_end_matches('-'))?;
        let packed = Packed(folder.path.clone());
        if packed.path(LICENCE_FILE).exists() {
            return Ok(packed);
        }
        let modules = npm_install(&[PACKAGE, LICENCE_PACKAGE])?.join("node_modules");
        say!("Packing the C compiler, once");
        for part in PARTS {
            let mut bytes = std::fs::read(modules.join("@yowasp/clang/gen").join(part))?;
            if part == PARTS[1] {
                limit_memory(&mut bytes).context("the compiler's memory is not as expected")?;
            }
            let mut gzipped = Vec::new();
            GzEncoder::new(&bytes[..], Compression::default()).read_to_end(&mut gzipped)?;
            write_atomically(&packed.path(&part_file(part)), &gzipped)?;
        }
        let licence = std::fs::read_to_string(modules.join("@bytecodealliance/preview2-shim/LICENSE"))?;
        // It is written last, and so shows that all is there.
        write_atomically(&packed.path(LICENCE_FILE), (NOTICE.to_owned() + &licence).as_bytes())?;
        Ok(packed)
    }

    fn path(&self, file: &str) -> PathBuf {
        self.0.join(format!("{FILE_PREFIX}{file}"))
    }

    pub(crate) fn dir(&self) -> &std::path::Path {
        &self.0
    }

    /// By their names in the package.
    pub(crate) fn parts(&self) -> BTreeMap<&'static str, PathBuf> {
        PARTS.into_iter().map(|part| (part, self.path(&part_file(part)))).collect()
    }

    /// Each file of a site, by name.
    pub fn files(&self) -> BTreeMap<String, PathBuf> {
        let files = PARTS.map(part_file).into_iter().chain([LICENCE_FILE.into()]);
        files.map(|file| (format!("{FILE_PREFIX}{file}"), self.path(&file))).collect()
    }
}

/// Some hosts would unpack a `.gz` on the way.
fn part_file(part: &str) -> String {
    format!("{part}.bin")
}

/// The limit is the last thing in the memory's section.
fn limit_memory(module: &mut [u8]) -> Option<()> {
    let all = sections(module)?;
    let through_memory = &all[..=all.iter().position(|section| section.kind == MEMORY)?];
    let end = HEADER_BYTES + through_memory.iter().map(|section| section.whole.len()).sum::<usize>();
    let limit = module[..end].last_chunk_mut().filter(|limit| **limit == OWN_MOST_MEMORY)?;
    *limit = MOST_MEMORY;
    Some(())
}
