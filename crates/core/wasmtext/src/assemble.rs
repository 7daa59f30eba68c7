//! WAT to bytes.

use crate::error::WasmError;
use std::fmt::Write;
use wasmparser::{ExternalKind, Parser, Payload, TypeRef, ValType};

/// Assembles a module. An error begins with the line and column.
pub fn assemble(text: &str) -> Result<Vec<u8>, WasmError> {
    wat::parse_str(text).map_err(|error| {
        let message = error.to_string();
        let place = message.split_once("<anon>:").and_then(|(_, rest)| rest.lines().next()?.split_once(':'));
        match place {
            Some((line, column)) => {
                let message = message.lines().next().unwrap_or_default().into();
                WasmError::Syntax { line: line.into(), column: column.into(), message }
            }
            None => WasmError::Text(error),
        }
    })
}

/// Assembles a case and adds `tickbench_run(n)`, which calls its export `bench` n times and stores
/// each result in an exported global. The loop is in the same module, so no call crosses a boundary.
pub fn assemble_case(text: &str) -> Result<Vec<u8>, WasmError> {
    let module = assemble(text)?;
    let (bench, results) = find_bench(&module)?.ok_or(WasmError::NoBenchExport)?;
    let printed =
        wasmprinter::print_bytes(&module).map_err(|cause| WasmError::Unprintable(cause.to_string()))?;
    let mut text = printed.trim_end().strip_suffix(')').unwrap_or_default().to_owned();
    let mut consume = String::new();
    for (index, result) in results.iter().enumerate().rev() {
        let zero = match result {
            ValType::Ref(_) => {
                consume.push_str(" drop");
                continue;
            }
            ValType::V128 => "v128.const i64x2 0 0".to_owned(),
            number => format!("{number}.const 0"),
        };
        let _ = write!(
            text,
            "(global $tickbench_{index} (export \"tickbench_{index}\") (mut {result}) ({zero}))"
        );
        let _ = write!(consume, " global.set $tickbench_{index}");
    }
    let _ = write!(
        text,
        "(func (export \"tickbench_run\") (param i32)
           loop call {bench}{consume} (br_if 0 (local.tee 0 (i32.sub (local.get 0) (i32.const 1)))) end))"
    );
    assemble(&text)
}

fn find_bench(module: &[u8]) -> wasmparser::Result<Option<(u32, Vec<ValType>)>> {
    let (mut types, mut function_types, mut bench) = (Vec::new(), Vec::new(), None);
    for payload in Parser::new(0).parse_all(module) {
        match payload? {
            Payload::TypeSection(section) => {
                for group in section {
                    types.extend(group?.into_types().map(|subtype| subtype.composite_type.inner));
                }
            }
            Payload::ImportSection(section) => {
                for import in section.into_imports() {
                    if let TypeRef::Func(index) = import?.ty {
                        function_types.push(index);
                    }
                }
            }
            Payload::FunctionSection(section) => {
                function_types.extend(section.into_iter().collect::<Result<Vec<_>, _>>()?)
            }
            Payload::ExportSection(section) => {
                let mut exports = section.into_iter().flatten();
                bench = exports
                    .find(|export| export.name == "bench" && export.kind == ExternalKind::Func)
                    .map(|export| export.index);
            }
            _ => {}
        }
    }
    Ok(bench.and_then(|bench| match types.get(*function_types.get(bench as usize)? as usize)? {
        wasmparser::CompositeInnerType::Func(signature) if signature.params().is_empty() => {
            Some((bench, signature.results().to_vec()))
        }
        _ => None,
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_result_is_consumed() {
        let case = r#"(module (import "params" "n" (global i32)) (func (export "bench") (result i32 f64) global.get 0 f64.const 2))"#;
        let text = wasmprinter::print_bytes(assemble_case(case).unwrap()).unwrap();
        let after_call = text.split_once("call 0").unwrap().1;
        assert!(
            after_call.find("global.set $tickbench_1").unwrap()
                < after_call.find("global.set $tickbench_0").unwrap()
        );
    }

    #[test]
    fn errors_name_the_line_or_the_missing_export() {
        assert!(
            assemble_case("(module\n  (func i32.konst))")
                .unwrap_err()
                .to_string()
                .starts_with("line 2, column 9: ")
        );
        assert!(
            assemble_case(r#"(module (func (export "bench") (param i32)))"#)
                .unwrap_err()
                .to_string()
                .contains("takes no parameters")
        );
    }
}
