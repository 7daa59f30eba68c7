//! The allocators that a wasm build can have in place of Rust's own, and taking out the user's. Both happen in our
//! copy of their files, with the very lines that the user would paste.

use crate::swap::table_at;
use anyhow::Result;
use toml::Table;

const ONLY_IN_WASM: &str = "cfg(target_family = \"wasm\")";

#[derive(Debug, PartialEq, Eq)]
pub struct Allocator {
    /// Its crate.
    pub name: &'static str,
    version: &'static str,
    type_and_value: &'static str,
}

pub const ALLOCATORS: [Allocator; 2] = [
    Allocator {
        name: "talc",
        version: "5",
        type_and_value: "talc::wasm::WasmDynamicTalc = talc::wasm::new_wasm_dynamic_allocator()",
    },
    Allocator { name: "rlsf", version: "0.2", type_and_value: "rlsf::GlobalTlsf = rlsf::GlobalTlsf::new()" },
];

/// A source file whose allocator is no longer the global one, if it had one. A program can have only one.
pub fn without_global_allocator(source: &str) -> Option<String> {
    // The second is within `cfg_attr`.
    let forms =
        [("#[global_allocator]", "#[allow(dead_code)]"), ("global_allocator)]", "allow(dead_code))]")];
    let edited = forms.iter().fold(source.to_owned(), |text, (theirs, ours)| text.replace(theirs, ours));
    (edited != source).then_some(edited)
}

impl Allocator {
    pub fn manifest_lines(&self) -> String {
        format!("[target.'{ONLY_IN_WASM}'.dependencies]\n{} = \"{}\"\n", self.name, self.version)
    }

    /// Does to a manifest what pasting those lines would.
    pub fn add_to(&self, manifest: &mut Table) -> Result<()> {
        let of_wasm = table_at(table_at(manifest, "target")?, ONLY_IN_WASM)?;
        table_at(of_wasm, "dependencies")?.insert(self.name.into(), self.version.into());
        Ok(())
    }

    pub fn source_lines(&self) -> String {
        format!("#[{ONLY_IN_WASM}]\n#[global_allocator]\nstatic WASM_ALLOCATOR: {};\n", self.type_and_value)
    }
}
