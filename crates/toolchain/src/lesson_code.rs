//! Cuts a lesson's Rust into a snippet for each group, so that the code shown is the code that runs.

use anyhow::{Context, Result};
use serde_json::{Value, json};
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{Expr, ExprMethodCall, Item, Lit};

/// By group: the helpers above `declare`, and the body of each case.
pub fn snippets(source: &str) -> Result<Vec<(String, Value)>> {
    let file = syn::parse_file(source)?;
    let is_declare = |item: &&Item| matches!(item, Item::Fn(function) if function.sig.ident == "declare");
    let declare = file.items.iter().find(is_declare).context("a lesson's Rust needs `fn declare`")?;
    let lines: Vec<&str> = source.lines().collect();

    // An editor's snippet has no module comment, and has our API in scope already.
    let is_our_import = |item: &&Item| matches!(item, Item::Use(import) if matches!(&import.tree, syn::UseTree::Path(path) if path.ident == "tickbench"));
    let left_out = file
        .attrs
        .iter()
        .map(Spanned::span)
        .chain(file.items.iter().filter(is_our_import).map(Spanned::span));
    let left_out: Vec<usize> = left_out.flat_map(|span| span.start().line..=span.end().line).collect();
    let helper_lines = (1..declare.span().start().line).filter(|line| !left_out.contains(line));
    let helpers = helper_lines.map(|line| lines[line - 1]).collect::<Vec<_>>().join("\n");

    let mut finder = CaseFinder { lines: &lines, groups: Vec::new() };
    finder.visit_item(declare);
    let snippet = |cases: Vec<Value>| json!({ "language": "rust", "setup": helpers.trim(), "case": cases });
    Ok(finder.groups.into_iter().map(|(name, cases)| (name, snippet(cases))).collect())
}

struct CaseFinder<'a> {
    lines: &'a [&'a str],
    groups: Vec<(String, Vec<Value>)>,
}

impl CaseFinder<'_> {
    /// The lines between a closure's braces, without their indentation.
    fn body_of(&self, closure: &Expr) -> Option<String> {
        let span = closure.span();
        let inside = self.lines.get(span.start().line..span.end().line - 1)?;
        let indentation = &inside.first()?[..inside[0].len() - inside[0].trim_start().len()];
        Some(
            inside
                .iter()
                .map(|line| line.strip_prefix(indentation).unwrap_or(line))
                .collect::<Vec<_>>()
                .join("\n"),
        )
    }
}

impl Visit<'_> for CaseFinder<'_> {
    fn visit_expr_method_call(&mut self, call: &ExprMethodCall) {
        // In a chain, the receiver comes first in the text.
        visit::visit_expr(self, &call.receiver);
        let Some(Expr::Lit(syn::ExprLit { lit: Lit::Str(name), .. })) = call.args.first() else { return };
        if call.method == "group" {
            self.groups.push((name.value(), Vec::new()));
        } else if call.method == "case"
            && let Some(code) = call.args.last().and_then(|closure| self.body_of(closure))
            && let Some((_, cases)) = self.groups.last_mut()
        {
            cases.push(json!({ "name": name.value(), "calls_iter": true, "code": code }));
        }
    }
}
