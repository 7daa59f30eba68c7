//! From text to a syntax tree.

use oxc_allocator::Allocator;
use oxc_ast::ast::Program;
use oxc_parser::{ParseOptions, Parser};
use oxc_span::SourceType;

#[derive(Debug, thiserror::Error)]
#[error("line {line}: {message}")]
pub struct SyntaxError {
    pub line: usize,
    message: String,
}

/// Tries it as a module first, and then as a script, which may use `await` as a name.
pub(super) fn parse<'a>(allocator: &'a Allocator, text: &'a str) -> Result<Program<'a>, SyntaxError> {
    let options = ParseOptions { allow_return_outside_function: true, ..ParseOptions::default() };
    let parse_as = |source_type| {
        let parsed = Parser::new(allocator, text, source_type).with_options(options).parse();
        let Some(error) = parsed.errors.first() else { return Ok(parsed.program) };
        let offset = error.labels.iter().flatten().next().map_or(0, |label| label.offset());
        let line = 1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count();
        Err(SyntaxError { line, message: error.message.to_string() })
    };
    parse_as(SourceType::mjs()).or_else(|error| parse_as(SourceType::cjs()).map_err(|_| error))
}
