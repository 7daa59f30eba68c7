//! One function of a module, and what it calls, as text.

use crate::error::WasmError;
use std::collections::BTreeMap;
use wasmparser::{ElementItems, ElementKind, FunctionBody, Operator, Parser, Payload};

const MAX_FUNCTIONS: usize = 12;
/// Paths that a benchmark does not take, and that would bury the ones it does.
const COLD_PATHS: [&str; 5] = ["panic", "_fail", "handle_error", "handle_alloc_error", "dlmalloc"];

/// The function at `table_index`, then those that it calls, nearest first, with names demangled.
pub fn timed_loop_text(module: &[u8], table_index: u32) -> Result<String, WasmError> {
    let root = function_at(module, table_index).ok_or(WasmError::NoTimedLoop)?;
    let functions = functions_of(module)?;
    let mut storage = String::new();
    let printed: Vec<(Option<u64>, &str)> = wasmprinter::Config::new()
        .offsets_and_lines(module, &mut storage)
        .map_err(|cause| WasmError::Unprintable(cause.to_string()))?
        .collect();
    let lines_of = |body: &FunctionBody| {
        let bytes = body.range();
        let own =
            printed.iter().filter(move |(offset, _)| offset.is_some_and(|offset| bytes.contains(&offset)));
        own.map(|(_, line)| line.strip_prefix("  ").unwrap_or(line).trim_end())
    };
    // A function's first line holds its name.
    let is_cold = |body: &FunctionBody| {
        lines_of(body).next().is_some_and(|heading| COLD_PATHS.iter().any(|cold| heading.contains(cold)))
    };

    let (mut order, mut text) = (vec![root], String::new());
    for position in 0..MAX_FUNCTIONS {
        let Some(body) = order.get(position).and_then(|index| functions.get(index)) else { continue };
        for callee in callees(body) {
            if !order.contains(&callee) && functions.get(&callee).is_some_and(|body| !is_cold(body)) {
                order.push(callee);
            }
        }
        lines_of(body).for_each(|line| text.extend([&demangled(line), "\n"]));
        text.push('\n');
    }
    if order.len() > MAX_FUNCTIONS {
        text.push_str(&format!(";; {} more functions are not shown\n", order.len() - MAX_FUNCTIONS));
    }
    Ok(text)
}

/// The module's own functions by index, which counts the imported ones first.
pub(crate) fn functions_of(module: &[u8]) -> wasmparser::Result<BTreeMap<u32, FunctionBody<'_>>> {
    let (mut functions, mut next_index) = (BTreeMap::new(), 0);
    for payload in Parser::new(0).parse_all(module) {
        match payload? {
            Payload::ImportSection(section) => {
                let imports = section.into_imports().flatten();
                next_index +=
                    imports.filter(|import| matches!(import.ty, wasmparser::TypeRef::Func(_))).count() as u32;
            }
            Payload::CodeSectionEntry(body) => {
                functions.insert(next_index, body);
                next_index += 1;
            }
            _ => {}
        }
    }
    Ok(functions)
}

fn callees(body: &FunctionBody) -> Vec<u32> {
    let operators = body.get_operators_reader().into_iter().flatten().map_while(Result::ok);
    operators
        .filter_map(|operator| match operator {
            Operator::Call { function_index } => Some(function_index),
            _ => None,
        })
        .collect()
}

fn demangled(line: &str) -> String {
    let word = |word: &str| match word.strip_prefix('$').map(rustc_demangle::try_demangle) {
        Some(Ok(name)) => format!("${name:#}"),
        _ => word.to_owned(),
    };
    line.split(' ').map(word).collect::<Vec<_>>().join(" ")
}

fn function_at(module: &[u8], table_index: u32) -> Option<u32> {
    let section = Parser::new(0).parse_all(module).find_map(|payload| match payload {
        Ok(Payload::ElementSection(section)) => Some(section),
        _ => None,
    })?;
    section.into_iter().flatten().find_map(|element| {
        let (ElementKind::Active { offset_expr, .. }, ElementItems::Functions(functions)) =
            (element.kind, element.items)
        else {
            return None;
        };
        let Ok(Operator::I32Const { value: first }) = offset_expr.get_operators_reader().read() else {
            return None;
        };
        functions.into_iter().nth(table_index.checked_sub(first as u32)? as usize)?.ok()
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_loop_comes_with_its_callees_and_nothing_else() {
        let module = crate::assemble(
            "(module (table 3 funcref) (elem (i32.const 1) $other $loop)
               (func $other nop) (func $_ZN4demo4hash17h0123456789abcdefE i32.const 7 drop)
               (func $loop call $_ZN4demo4hash17h0123456789abcdefE))",
        );
        let text = super::timed_loop_text(&module.unwrap(), 2).unwrap();
        assert!(
            text.starts_with("(func $loop")
                && text.contains("call $demo::hash\n")
                && text.contains("i32.const 7"),
            "{text}"
        );
        assert!(!text.contains("$other"));
    }
}
