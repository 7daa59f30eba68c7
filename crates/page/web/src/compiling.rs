//! The page's own compiler for C and C++, and the builds that it need not make again.

use tickbench_exchange::sections;
use tickbench_model::snippet::Snippet;

/// The rough size of the compiler's files, which the visitor is told before the download.
pub const DOWNLOAD_BYTES: f64 = 27e6;
/// Enough for the programs of two snippets.
const MOST_KEPT: usize = 2 * tickbench_model::snippet::MAX_PROGRAMS;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Compiler {
    /// The site was exported without it.
    #[default]
    Absent,
    Offered,
    Fetching {
        bytes: f64,
    },
    Ready,
}

struct Built {
    code: Snippet,
    module: Vec<u8>,
    /// For a module from a link: the only draft that may use it, since nothing proves that it matches the code.
    senders_for_draft: Option<u64>,
}

/// Newest first. Each program is built by itself, so an edit to C keeps the Rust build that came in a link.
#[derive(Default)]
pub struct Builds(Vec<Built>);

impl Builds {
    pub fn add(&mut self, program: &Snippet, module: Vec<u8>, senders_for_draft: Option<u64>) {
        let code = program.code_only();
        self.0.retain(|built| built.senders_for_draft != senders_for_draft || built.code != code);
        self.0.insert(0, Built { code, module, senders_for_draft });
        self.0.truncate(MOST_KEPT);
    }

    /// A module that this page built, or else the one that came with this draft's link.
    pub fn module_of(&self, program: &Snippet, draft: Option<u64>) -> Option<&[u8]> {
        let code = program.code_only();
        let from = |sender: Option<u64>| {
            self.0.iter().find(|built| built.senders_for_draft == sender && built.code == code)
        };
        Some(&from(None).or_else(|| from(draft))?.module)
    }

    /// The compiled programs that have no build yet.
    pub fn missing(&self, snippet: &Snippet, draft: Option<u64>) -> Vec<Snippet> {
        compiled_programs(snippet).filter(|program| self.module_of(program, draft).is_none()).collect()
    }

    /// All the modules as one, as a link carries them. `None` if any is missing.
    pub fn joined(&self, snippet: &Snippet, draft: Option<u64>) -> Option<Vec<u8>> {
        let modules =
            compiled_programs(snippet).map(|program| Some(self.module_of(&program, draft)?.to_vec()));
        sections::joined(&modules.collect::<Option<Vec<_>>>()?)
    }
}

pub fn compiled_programs(snippet: &Snippet) -> impl Iterator<Item = Snippet> + use<> {
    snippet.programs().into_iter().filter(|program| program.language.is_compiled())
}
