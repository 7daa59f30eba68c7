//! One function of a module, and what it calls, as text.

use std::collections::BTreeMap;
use wasmparser::{ElementItems, ElementKind, Operator, Parser, Payload};

const MAX_FUNCTIONS: usize = 12;
/// Paths that a benchmark does not take, and that would bury the ones it does.
const COLD_PATHS: [&str; 5] = ["panic", "_fail", "handle_error", "handle_alloc_error", "dlmalloc"];

/// The function at `table_index`, then those that it calls, nearest first, with names demangled.
pub fn timed_loop_text(module: &[u8], table_index: u32) -> Result<String, String> {
    let root =
        function_at(module, table_index).ok_or("the timed loop is not in the module's function table")?;
    let printed = wasmprinter::print_bytes(module).map_err(|cause| cause.to_string())?;
    let (mut bodies, mut indices) = (BTreeMap::new(), BTreeMap::new());
    for item in printed.split("\n  (").filter(|item| item.starts_with("func ")) {
        let Some((name, rest)) = item["func ".len()..].split_once("(;") else { continue };
        let Some(index) = rest.split_once(';').and_then(|(index, _)| index.parse::<u32>().ok()) else {
            continue;
        };
        bodies.insert(index, item);
        indices.insert(name.trim(), index);
    }
    let mut order = vec![root];
    let mut text = String::new();
    for position in 0..MAX_FUNCTIONS {
        let Some(body) = order.get(position).and_then(|index| bodies.get(index)) else { continue };
        let callees = body.lines().filter_map(|line| line.trim_start().strip_prefix("call "));
        for callee in callees.filter(|name| !COLD_PATHS.iter().any(|cold| name.contains(cold))) {
            let index = indices.get(callee).copied().or(callee.parse().ok());
            order.extend(index.filter(|index| !order.contains(index)));
        }
        text.push('(');
        body.lines()
            .for_each(|line| text.extend([&demangled(line.strip_prefix("  ").unwrap_or(line)), "\n"]));
        text.push('\n');
    }
    if order.len() > MAX_FUNCTIONS {
        text.push_str(&format!(";; {} more functions are not shown\n", order.len() - MAX_FUNCTIONS));
    }
    Ok(text)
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
