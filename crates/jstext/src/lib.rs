//! Internal: reads a piece of a JavaScript snippet with a real parser, so that a word in a comment or a
//! string changes nothing. The engine still reports syntax errors, in its own words.

use oxc_allocator::Allocator;
use oxc_ast::ast::{
    ArrowFunctionExpression, AwaitExpression, ForOfStatement, Function, IdentifierReference,
    TaggedTemplateExpression,
};
use oxc_ast_visit::{Visit, walk};
use oxc_parser::Parser;
use oxc_span::SourceType;
use oxc_syntax::scope::ScopeFlags;
use tickbench_model::source::ScriptFacts;

/// What a setup or a case uses. Each is the body of a function.
pub fn read(body: &str) -> ScriptFacts {
    // Only a body that is not async may use `await` as a name.
    read_in("async function", body).or_else(|| read_in("function", body)).unwrap_or_default()
}

fn read_in(keyword: &str, body: &str) -> Option<ScriptFacts> {
    let (allocator, text) = (Allocator::default(), format!("({keyword} () {{\n{body}\n}})"));
    let parsed = Parser::new(&allocator, &text, SourceType::cjs()).parse();
    if !parsed.errors.is_empty() {
        return None;
    }
    let mut reader =
        Reader { facts: ScriptFacts { awaits: Some(false), ..ScriptFacts::default() }, depth: 0 };
    reader.visit_program(&parsed.program);
    Some(reader.facts)
}

struct Reader {
    facts: ScriptFacts,
    /// How many functions we are in. The body itself is the first.
    depth: u32,
}

impl Reader {
    fn note_await(&mut self) {
        if self.depth == 1 {
            self.facts.awaits = Some(true);
        }
    }

    fn note_name(&mut self, name: &str) {
        match name {
            "shared" => self.facts.uses_shared_memory = true,
            "WebAssembly" => self.facts.uses_wasm = true,
            "Worker" => self.facts.starts_workers = true,
            _ => {}
        }
    }
}

impl<'a> Visit<'a> for Reader {
    fn visit_function(&mut self, function: &Function<'a>, flags: ScopeFlags) {
        self.depth += 1;
        walk::walk_function(self, function, flags);
        self.depth -= 1;
    }

    fn visit_arrow_function_expression(&mut self, function: &ArrowFunctionExpression<'a>) {
        self.depth += 1;
        walk::walk_arrow_function_expression(self, function);
        self.depth -= 1;
    }

    fn visit_await_expression(&mut self, expression: &AwaitExpression<'a>) {
        self.note_await();
        walk::walk_await_expression(self, expression);
    }

    fn visit_for_of_statement(&mut self, statement: &ForOfStatement<'a>) {
        if statement.r#await {
            self.note_await();
        }
        walk::walk_for_of_statement(self, statement);
    }

    fn visit_variable_declaration(&mut self, declaration: &oxc_ast::ast::VariableDeclaration<'a>) {
        if declaration.kind.is_await() {
            self.note_await();
        }
        walk::walk_variable_declaration(self, declaration);
    }

    fn visit_identifier_reference(&mut self, identifier: &IdentifierReference<'a>) {
        self.note_name(&identifier.name);
    }

    /// As in `self.Worker`.
    fn visit_identifier_name(&mut self, identifier: &oxc_ast::ast::IdentifierName<'a>) {
        self.note_name(&identifier.name);
    }

    fn visit_tagged_template_expression(&mut self, template: &TaggedTemplateExpression<'a>) {
        if let ([text], true) = (&template.quasi.quasis[..], template.tag.is_specific_id("wat")) {
            self.facts.wat_literals.push(text.value.raw.to_string());
        }
        walk::walk_tagged_template_expression(self, template);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_bodys_own_await_makes_it_async() {
        let own =
            ["return await f();", "await (f()); const g = async () => 1;", "for await (const x of xs);"];
        let not_own =
            ["return 1; // await", "return 'await';", "return async () => await f();", "let await = 1;"];
        assert_eq!(own.map(|body| read(body).awaits), [Some(true); 3]);
        assert_eq!(not_own.map(|body| read(body).awaits), [Some(false); 4]);
        assert_eq!(read("let = = 2;").awaits, None);
    }

    #[test]
    fn names_and_literals_count_only_as_code() {
        let facts =
            read("// WebAssembly wat`no`\nconst a = 'shared', b = wat`(module)`; new self.Worker(a);");
        assert_eq!((facts.uses_wasm, facts.uses_shared_memory, facts.starts_workers), (false, false, true));
        assert_eq!(facts.wat_literals, ["(module)"]);
    }
}
