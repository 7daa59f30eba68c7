//! Reads a piece of a JavaScript snippet with a real parser, so that a word in a comment or a
//! string changes nothing. The engine still reports syntax errors, in its own words.

mod module;
mod parse;

pub use module::{Import, module_function};
pub use parse::SyntaxError;

use oxc_allocator::Allocator;
use oxc_ast::ast::{
    ArrowFunctionExpression, AwaitExpression, Expression, ForOfStatement, Function, IdentifierReference,
    ReturnStatement, Statement, TaggedTemplateExpression,
};
use oxc_ast_visit::{Visit, walk};
use oxc_span::GetSpan;
use oxc_syntax::scope::ScopeFlags;
use parse::parse;
use std::collections::BTreeSet;

/// What a setup or case uses, as far as that changes how it is run.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ScriptFacts {
    /// Whether it awaits outside its own functions. Not known if it did not parse.
    pub awaits: Option<bool>,
    /// Whether it has a `return` outside its own functions.
    pub returns: bool,
    /// Every variable and property that it names.
    pub names: BTreeSet<String>,
    /// The text of each `` wat`…` `` literal.
    pub wat_literals: Vec<String>,
    pub imports: Vec<Import>,
    /// What `import()` is given as plain text.
    pub lazy_imports: Vec<String>,
    /// The strings that end in `.wasm`.
    pub wasm_files: Vec<String>,
    /// The variables that it declares at its top level.
    pub variables: Vec<String>,
    /// The line on which the parser gave up.
    pub faulty_line: Option<usize>,
}

/// What a setup or a case uses.
pub fn read(text: &str) -> ScriptFacts {
    let allocator = Allocator::default();
    let program = match parse(&allocator, text) {
        Ok(program) => program,
        Err(SyntaxError { line, .. }) => {
            return ScriptFacts { faulty_line: Some(line), ..ScriptFacts::default() };
        }
    };
    let facts = ScriptFacts {
        awaits: Some(false),
        imports: module::imports(&program),
        variables: module::variables(&program),
        ..ScriptFacts::default()
    };
    let mut reader = Reader { facts, depth: 1 };
    reader.visit_program(&program);
    reader.facts
}

/// A case's code as the body of a function that has `__tickbenchImport` in scope.
pub fn case_body(code: &str) -> String {
    let (body, allocator) = (returning_last(code), Allocator::default());
    parse(&allocator, &body).map_or(body.clone(), |program| module::with_own_import(&body, &program))
}

/// A function's body, with a `return` before its last statement if that is an expression.
pub fn returning_last(body: &str) -> String {
    let allocator = Allocator::default();
    let Ok(program) = parse(&allocator, body) else { return body.to_owned() };
    let last = program.body.iter().rfind(|statement| !matches!(statement, Statement::EmptyStatement(_)));
    let span = match (last, program.directives.last()) {
        (Some(Statement::ExpressionStatement(last)), _) => last.expression.span(),
        // A string on its own is parsed as a directive.
        (None, Some(directive)) => directive.expression.span,
        _ => return body.to_owned(),
    };
    let (before, last) = body.split_at(span.start as usize);
    format!("{before}return {last}")
}

/// Whether the code is one function or one name, which times nothing unless it is called.
pub fn lacks_a_call(code: &str) -> bool {
    let allocator = Allocator::default();
    let as_expression = format!("({}\n)", code.trim_end().trim_end_matches(';'));
    let Ok(program) = parse(&allocator, &as_expression) else { return false };
    let [Statement::ExpressionStatement(only)] = &program.body[..] else { return false };
    let expression = only.expression.without_parentheses();
    expression.is_function() || expression.is_identifier_reference()
}

/// A setup as the body of an async function that has `__tickbenchImport` in scope. Its lines stay where they are.
pub fn setup_body(setup: &str) -> String {
    let allocator = Allocator::default();
    parse(&allocator, setup)
        .map_or(setup.to_owned(), |program| module::without_module_syntax(setup, &program).text)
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
        self.facts.names.insert(name.to_owned());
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

    fn visit_return_statement(&mut self, statement: &ReturnStatement<'a>) {
        self.facts.returns |= self.depth == 1;
        walk::walk_return_statement(self, statement);
    }

    /// A name that is only imported is not used.
    fn visit_import_declaration(&mut self, _: &oxc_ast::ast::ImportDeclaration<'a>) {}

    fn visit_import_expression(&mut self, import: &oxc_ast::ast::ImportExpression<'a>) {
        match &import.source {
            Expression::StringLiteral(name) => self.facts.lazy_imports.push(name.value.to_string()),
            Expression::TemplateLiteral(name) if name.expressions.is_empty() => {
                self.facts.lazy_imports.push(name.quasis[0].value.raw.to_string())
            }
            _ => walk::walk_import_expression(self, import),
        }
    }

    fn visit_string_literal(&mut self, text: &oxc_ast::ast::StringLiteral<'a>) {
        if text.value.ends_with(".wasm") {
            self.facts.wasm_files.push(text.value.to_string());
        }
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
    fn the_last_expression_is_returned() {
        for (body, expected) in [
            ("a(); (b + 1) // why", "a(); return (b + 1) // why"),
            ("let a = 1\na;;", "let a = 1\nreturn a;;"),
            ("'text'", "return 'text'"),
            ("for (;;) a()", "for (;;) a()"),
            ("a(", "a("),
        ] {
            assert_eq!(returning_last(body), expected);
        }
    }

    #[test]
    fn a_setup_keeps_its_lines_when_its_imports_become_calls() {
        let body = setup_body("import a, {\n b as c } from 'x';\nexport const d = c;");
        assert_eq!(
            body,
            "const { \"default\": a, \"b\": c } = await __tickbenchImport(\"x\"); ;\n\n;const d = c;"
        );
    }

    #[test]
    fn names_and_literals_count_only_as_code() {
        let facts =
            read("// WebAssembly wat`no`\nconst a = 'shared', b = wat`(module)`; new self.Worker(a);");
        assert_eq!(
            ["WebAssembly", "shared", "Worker"].map(|name| facts.names.contains(name)),
            [false, false, true]
        );
        assert_eq!(facts.wat_literals, ["(module)"]);
    }
}
