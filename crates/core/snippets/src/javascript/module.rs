//! Turns a module into a function. The sandbox can load no module, but it can evaluate text.
//! Imports become constants, so they do not follow a later assignment in the module that exports them.

use oxc_allocator::Allocator;
use oxc_ast::ast::{
    Declaration, ExportDefaultDeclarationKind, ExportNamedDeclaration, ImportDeclarationSpecifier,
    ImportExpression, MetaProperty, Program, Statement,
};
use oxc_ast_visit::{Visit, walk};
use oxc_ecmascript::BoundNames;
use oxc_span::{GetSpan, Span};

/// One `import` statement, or the source of an `export … from`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Import {
    pub from: String,
    /// Each exported name with its local one. `*` stands for the whole module.
    pub names: Vec<(String, String)>,
    pub line: usize,
}

pub(super) fn imports(program: &Program) -> Vec<Import> {
    let import = |statement: &Statement| {
        let (source, specifiers) = match statement {
            Statement::ImportDeclaration(import) => (&import.source, import.specifiers.as_ref()),
            Statement::ExportAllDeclaration(export) => (&export.source, None),
            Statement::ExportNamedDeclaration(export) => (export.source.as_ref()?, None),
            _ => return None,
        };
        let name = |specifier: &ImportDeclarationSpecifier| {
            let exported = match specifier {
                ImportDeclarationSpecifier::ImportSpecifier(named) => named.imported.name().to_string(),
                ImportDeclarationSpecifier::ImportDefaultSpecifier(_) => "default".into(),
                ImportDeclarationSpecifier::ImportNamespaceSpecifier(_) => "*".into(),
            };
            (exported, specifier.local().name.to_string())
        };
        let line = 1 + program.source_text[..source.span.start as usize].matches('\n').count();
        Some(Import {
            from: source.value.to_string(),
            names: specifiers.into_iter().flatten().map(name).collect(),
            line,
        })
    };
    program.body.iter().filter_map(import).collect()
}

fn names_in(declaration: &Declaration) -> Vec<String> {
    let mut names = Vec::new();
    declaration.bound_names(&mut |identifier| names.push(identifier.name.to_string()));
    names
}

pub(super) fn variables(program: &Program) -> Vec<String> {
    let declarations = program.body.iter().filter_map(Statement::as_declaration);
    declarations
        .filter(|declaration| matches!(declaration, Declaration::VariableDeclaration(_)))
        .flat_map(names_in)
        .collect()
}

#[derive(Default)]
pub(super) struct Rewritten {
    pub text: String,
    /// Each exported name, with the expression for it.
    exports: Vec<(String, String)>,
    /// Modules whose every export is passed on.
    passed_on: Vec<String>,
    edits: Vec<(Span, String)>,
}

impl<'a> Visit<'a> for Rewritten {
    fn visit_meta_property(&mut self, property: &MetaProperty<'a>) {
        if property.meta.name == "import" {
            self.edits.push((property.span, "__tickbenchMeta".into()));
        }
    }

    fn visit_import_expression(&mut self, import: &ImportExpression<'a>) {
        let keyword = Span::sized(import.span.start, "import".len() as u32);
        self.edits.push((keyword, "__tickbenchImport".into()));
        walk::walk_import_expression(self, import);
    }
}

impl Rewritten {
    fn append_edited(&mut self, text: &str) {
        self.edits.sort_by_key(|(span, _)| (span.start, span.end));
        let mut copied_to = 0;
        for (span, replacement) in &self.edits {
            let line_ends = span.source_text(text).matches('\n').count();
            self.text.extend([&text[copied_to..span.start as usize], replacement, &"\n".repeat(line_ends)]);
            copied_to = span.end as usize;
        }
        self.text += &text[copied_to..];
    }

    /// The semicolon keeps the statement before from running on into the next.
    fn remove(&mut self, start: u32, end: u32) {
        self.edits.push((Span::new(start, end), ";".into()));
    }

    fn export_named(&mut self, export: &ExportNamedDeclaration) {
        self.remove(
            export.span.start,
            export.declaration.as_ref().map_or(export.span.end, |kept| kept.span().start),
        );
        self.exports.extend(export.declaration.iter().flat_map(names_in).map(|name| (name.clone(), name)));
        for specifier in &export.specifiers {
            let local = specifier.local.name().to_string();
            let value = export.source.as_ref().map_or(local.clone(), |from| {
                format!("__tickbenchLoaded({:?})[{local:?}]", from.value.as_str())
            });
            self.exports.push((specifier.exported.name().to_string(), value));
        }
    }

    fn export_default(&mut self, start: u32, value: &ExportDefaultDeclarationKind) {
        let name = match value {
            ExportDefaultDeclarationKind::FunctionDeclaration(function) => function.id.as_ref(),
            ExportDefaultDeclarationKind::ClassDeclaration(class) => class.id.as_ref(),
            _ => None,
        };
        match name {
            Some(_) => self.remove(start, value.span().start),
            None => self.edits.extend([
                (Span::new(start, value.span().start), "const __tickbenchDefault = ".into()),
                (Span::empty(value.span().end), ";".into()),
            ]),
        }
        self.exports
            .push(("default".into(), name.map_or("__tickbenchDefault".into(), |name| name.name.to_string())));
    }
}

fn as_constants(import: &Import) -> String {
    let load = format!("await __tickbenchImport({:?}); ", import.from);
    let (whole, named): (Vec<_>, Vec<_>) = import.names.iter().partition(|(exported, _)| exported == "*");
    let named: Vec<String> = named.iter().map(|(exported, local)| format!("{exported:?}: {local}")).collect();
    let whole: String = whole.iter().map(|(_, local)| format!("const {local} = {load}")).collect();
    if named.is_empty() {
        if whole.is_empty() { load } else { whole }
    } else {
        format!("{whole}const {{ {} }} = {load}", named.join(", "))
    }
}

/// Every line stays where it is.
pub(super) fn without_module_syntax(text: &str, program: &Program) -> Rewritten {
    let mut module = Rewritten::default();
    module.visit_program(program);
    if let Some(hashbang) = &program.hashbang {
        module.edits.push((hashbang.span, String::new()));
    }
    for statement in &program.body {
        match statement {
            Statement::ImportDeclaration(import) => module.remove(import.span.start, import.span.end),
            Statement::ExportNamedDeclaration(export) => module.export_named(export),
            Statement::ExportDefaultDeclaration(export) => {
                module.export_default(export.span.start, &export.declaration)
            }
            Statement::ExportAllDeclaration(export) => {
                module.remove(export.span.start, export.span.end);
                let loaded = format!("__tickbenchLoaded({:?})", export.source.value.as_str());
                match &export.exported {
                    Some(name) => module.exports.push((name.name().to_string(), loaded)),
                    None => module.passed_on.push(loaded),
                }
            }
            _ => {}
        }
    }
    module.text = imports(program).iter().map(as_constants).collect();
    module.append_edited(text);
    module
}

/// Only `import()` and `import.meta` are replaced.
pub(super) fn with_own_import(text: &str, program: &Program) -> String {
    let mut body = Rewritten::default();
    body.visit_program(program);
    body.append_edited(text);
    body.text
}

/// The source of a function that runs a module, which www/fork/modules.js calls. A script that is no
/// module exports its `module.exports`, or else its top-level variables.
pub fn module_function(text: &str) -> Result<String, super::parse::SyntaxError> {
    // Bundlers declare helpers under the shorter names, such as `__export`.
    const HEAD: &str = "async function ({ __tickbenchExport, __tickbenchPassOn, __tickbenchImport, \
        __tickbenchLoaded, __tickbenchMeta, require })";
    let allocator = Allocator::default();
    let program = super::parse::parse(&allocator, text)?;
    let Rewritten { text, mut exports, passed_on, .. } = without_module_syntax(text, &program);
    let is_module = program.body.iter().any(Statement::is_module_declaration);
    if !is_module {
        let declared = program.body.iter().filter_map(Statement::as_declaration).flat_map(names_in);
        exports = declared.map(|name| (name.clone(), name)).collect();
    }
    let getters: String =
        exports.iter().map(|(name, value)| format!("__tickbenchExport({name:?}, () => {value}); ")).collect();
    let passing: String = passed_on.iter().map(|loaded| format!("__tickbenchPassOn({loaded}); ")).collect();
    // The inner function lets the module declare names that the outer one has.
    Ok(match is_module {
        true => {
            format!("({HEAD} {{ await (async () => {{ 'use strict'; {getters}{text}\n;{passing}}})(); }})")
        }
        false => format!(
            "({HEAD} {{ const module = {{ exports: {{}} }}; (function (exports) {{ {text}\n;{getters}}}).call(globalThis, module.exports); return module; }})"
        ),
    })
}
