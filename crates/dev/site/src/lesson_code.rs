//! Cuts a lesson's Rust into helpers and cases, so that the code shown is the code that runs.

use anyhow::{Context, Result};
use serde_json::{Map, Value, json};
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{Expr, ExprLit, ExprMethodCall, Item, Lit, UseTree};

#[derive(Default)]
pub struct LessonCode {
    helpers: Vec<Helper>,
    pub groups: Vec<Group>,
}

/// An item above `declare`, with the comments and blank lines before it.
struct Helper {
    function_name: Option<String>,
    text: String,
}

#[derive(Default)]
pub struct Group {
    pub name: String,
    pub cases: Vec<Value>,
    pub settings: Map<String, Value>,
}

pub fn read(source: &str) -> Result<LessonCode> {
    let (file, lines) = (syn::parse_file(source)?, source.lines().collect::<Vec<_>>());
    let function_name =
        |item: &Item| if let Item::Fn(function) = item { Some(function.sig.ident.to_string()) } else { None };
    let declare = file.items.iter().position(|item| function_name(item).as_deref() == Some("declare"));
    let (above, declare) = file.items.split_at(declare.context("a lesson's Rust needs `fn declare`")?);

    let (mut helpers, mut lines_taken) =
        (Vec::new(), file.attrs.last().map_or(0, |comment| comment.span().end().line));
    for item in above {
        let text = lines[std::mem::replace(&mut lines_taken, item.span().end().line)..lines_taken].join("\n");
        // A snippet has our API in scope already.
        let is_ours = matches!(item, Item::Use(import) if matches!(&import.tree, UseTree::Path(path) if path.ident == "tickbench"));
        if !is_ours {
            helpers.push(Helper { function_name: function_name(item), text });
        }
    }
    let mut finder = GroupFinder { lines: &lines, groups: Vec::new() };
    finder.visit_item(&declare[0]);
    Ok(LessonCode { helpers, groups: finder.groups })
}

fn joined<'a>(helpers: impl Iterator<Item = &'a Helper>) -> String {
    helpers.map(|helper| helper.text.as_str()).collect::<Vec<_>>().join("\n").trim().to_owned()
}

impl LessonCode {
    pub fn all_helpers(&self) -> String {
        joined(self.helpers.iter())
    }

    /// Without the functions that the group does not reach.
    pub fn helpers_of(&self, group: &Group) -> String {
        let mut used: String =
            group.cases.iter().filter_map(|case| case["code"].as_str()).collect::<Vec<_>>().join("\n");
        let is_used = |helper: &Helper, used: &str| {
            let mut words = used.split(|c: char| !c.is_alphanumeric() && c != '_');
            helper.function_name.as_ref().is_none_or(|name| words.any(|word| word == name))
        };
        // Each pass reaches one call further.
        for _ in &self.helpers {
            used += &format!("\n{}", joined(self.helpers.iter().filter(|helper| is_used(helper, &used))));
        }
        joined(self.helpers.iter().filter(|helper| is_used(helper, &used)))
    }
}

struct GroupFinder<'a> {
    lines: &'a [&'a str],
    groups: Vec<Group>,
}

/// The lines between a closure's braces, without their indentation.
fn body_of(closure: &Expr, lines: &[&str]) -> Option<String> {
    let inside = lines.get(closure.span().start().line..closure.span().end().line - 1)?;
    let indentation = inside.first()?.strip_suffix(inside[0].trim_start())?;
    let lines: Vec<&str> = inside.iter().map(|line| line.strip_prefix(indentation).unwrap_or(line)).collect();
    Some(lines.join("\n"))
}

fn literal(argument: &Expr) -> Value {
    match argument {
        Expr::Lit(ExprLit { lit: Lit::Str(text), .. }) => text.value().into(),
        Expr::Lit(ExprLit { lit: Lit::Bool(flag), .. }) => flag.value.into(),
        Expr::Lit(ExprLit { lit: Lit::Int(number), .. }) => number.base10_parse::<u64>().ok().into(),
        _ => Value::Null,
    }
}

impl Visit<'_> for GroupFinder<'_> {
    fn visit_expr_method_call(&mut self, call: &ExprMethodCall) {
        // In a chain, the receiver comes first in the text.
        visit::visit_expr(self, &call.receiver);
        let arguments: Vec<Value> = call.args.iter().map(literal).collect();
        match (call.method.to_string().as_str(), &arguments[..], self.groups.last_mut()) {
            ("group", [Value::String(name)], _) => {
                self.groups.push(Group { name: name.clone(), ..Group::default() })
            }
            ("case", [name, _], Some(group)) => group.cases.push(
                json!({ "name": name, "calls_iter": true, "code": body_of(&call.args[1], self.lines) }),
            ),
            ("check_answers", [flag], Some(group)) => {
                drop(group.settings.insert("check-answers".into(), flag.clone()))
            }
            ("set", [Value::String(name), value], Some(group)) => {
                drop(group.settings.insert(name.clone(), value.clone()))
            }
            _ => {}
        }
    }
}
