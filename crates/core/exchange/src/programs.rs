//! What a link's snippet and module come to: one source for each program in each build.

use crate::link::LinkError;
use crate::sections;
use tickbench_model::side::{BuildLabel, Side};
use tickbench_model::snippet::Snippet;
use tickbench_model::source::{Module, Source};

pub struct BuiltProgram {
    pub program: Snippet,
    /// If the module holds several builds.
    pub label: Option<BuildLabel>,
    pub source: Source,
}

/// Scripts are the same in every build, so only the usual one has them.
pub fn built(snippet: &Snippet, module: Option<&[u8]>) -> Result<Vec<BuiltProgram>, LinkError> {
    let mut all = Vec::new();
    for (label, build) in module.map_or(vec![(None, Vec::new())], sections::builds) {
        let mut modules = sections::programs(&build).into_iter().filter(|module| !module.is_empty());
        for program in snippet.programs() {
            let source = if program.language.is_compiled() {
                Source::Module(Module(modules.next().ok_or(LinkError::Damaged)?))
            } else if label.as_ref().is_some_and(|label| label.side == Side::Variant) {
                continue;
            } else {
                Source::Snippet(program.clone())
            };
            all.push(BuiltProgram { program, label: label.clone(), source });
        }
    }
    Ok(all)
}
