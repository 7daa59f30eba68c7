//! Internal: takes the types out of a piece of a snippet. The page loads it on demand, as a module of its own.

use oxc_allocator::Allocator;
use oxc_ast::ast::{Statement, TemplateElement};
use oxc_ast_visit::Visit;
use oxc_codegen::{Codegen, CodegenOptions, CommentOptions};
use oxc_parser::{ParseOptions, Parser, ParserReturn};
use oxc_semantic::SemanticBuilder;
use oxc_span::{SourceType, Span};
use oxc_transformer::{TransformOptions, Transformer};
use std::collections::BTreeMap;
use std::path::Path;

fn parse<'a>(allocator: &'a Allocator, text: &'a str) -> ParserReturn<'a> {
    let options = ParseOptions { allow_return_outside_function: true, ..ParseOptions::default() };
    Parser::new(allocator, text, SourceType::ts()).with_options(options).parse()
}

/// Each text as JavaScript, with every statement on the line that it was on. A text with a syntax error
/// becomes code that throws it from that line, so that it fails only its own case.
#[cfg_attr(target_family = "wasm", wasm_bindgen::prelude::wasm_bindgen)]
pub fn strip_types(texts: Vec<String>) -> Vec<String> {
    texts.iter().map(|text| stripped(text)).collect()
}

fn stripped(text: &str) -> String {
    let allocator = Allocator::default();
    let ParserReturn { mut program, mut errors, .. } = parse(&allocator, text);
    if errors.is_empty() {
        let mut options = TransformOptions::default();
        // The cases use what the setup imports.
        options.typescript.only_remove_type_imports = true;
        let scoping = SemanticBuilder::new().build(&program).semantic.into_scoping();
        errors = Transformer::new(&allocator, Path::new("piece.ts"), &options)
            .build_with_scoping(scoping, &mut program)
            .errors;
    }
    if let Some(error) = errors.first() {
        let offset = error.labels.iter().flatten().next().map_or(0, |label| label.offset());
        let line_ends = text.trim_end().bytes().take(offset).filter(|&byte| byte == b'\n').count();
        return format!("{}throw new SyntaxError({:?});", "\n".repeat(line_ends), error.message);
    }
    // The transformer marks its output as a module with `export {}`.
    program.body.retain(
        |statement| !matches!(statement, Statement::ExportNamedDeclaration(export) if export.span.is_empty()),
    );
    let options = CodegenOptions {
        comments: CommentOptions::disabled(),
        source_map_path: Some("piece.ts".into()),
        ..CodegenOptions::default()
    };
    let printed = Codegen::new().with_options(options).build(&program);
    let mut origins = BTreeMap::new();
    for token in printed.map.iter().flat_map(|map| map.get_tokens()) {
        origins.entry(token.get_dst_line() as usize).or_insert(token.get_src_line() as usize);
    }
    on_original_lines(&printed.code, &origins)
}

#[derive(Default)]
struct TemplateTexts(Vec<Span>);

impl<'a> Visit<'a> for TemplateTexts {
    fn visit_template_element(&mut self, element: &TemplateElement<'a>) {
        self.0.push(element.span);
    }
}

/// Printed code has its semicolons and no comments, so only a template's line ends mean anything.
fn on_original_lines(code: &str, origins: &BTreeMap<usize, usize>) -> String {
    let (allocator, mut templates) = (Allocator::default(), TemplateTexts::default());
    templates.visit_program(&parse(&allocator, code).program);
    let (mut text, mut line_now, mut offset) = (String::new(), 0, 0);
    for (index, line) in code.split('\n').enumerate() {
        let is_in_template = templates.0.iter().any(|span| span.start < offset && offset <= span.end);
        let line_ends = if is_in_template {
            1
        } else {
            origins.get(&index).map_or(0, |origin| origin.saturating_sub(line_now))
        };
        text.extend([if line_ends > 0 { "\n".repeat(line_ends) } else { " ".into() }, line.to_owned()]);
        (line_now, offset) = (line_now + line_ends, offset + line.len() as u32 + 1);
    }
    if text.trim().is_empty() { String::new() } else { text }
}

#[cfg(test)]
mod tests {
    use super::stripped;

    #[test]
    fn statements_stay_on_their_lines() {
        let text = stripped(
            "interface A {\n a: 1 }\nenum B { C, D }\nconst e: string = `x\n y`; if (e) { f() }\nreturn e as A;",
        );
        let lines: Vec<&str> = text.lines().collect();
        assert!(
            lines[2].contains("\"D\"") && lines[3].ends_with("const e = `x") && lines[4].starts_with(" y`;"),
            "{text}"
        );
        assert_eq!((lines.len(), lines[5].trim()), (6, "return e;"));
    }

    #[test]
    fn a_syntax_error_is_thrown_from_its_line() {
        assert!(stripped("1;\nlet a: = 2;").starts_with("\nthrow new SyntaxError("));
    }
}
