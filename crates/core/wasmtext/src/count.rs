//! A copy of a module that adds up the instructions that it executes, in a global that it exports.

use crate::error::WasmError;
use wasm_encoder::{
    CodeSection, ConstExpr, Encode, ExportKind, GlobalType, InstructionSink, Module, RawSection, SectionId,
    ValType,
};
use wasmparser::{BinaryReader, FunctionBody, Operator, Parser, Payload, Result, TypeRef};

const EXPORT: &str = "tickbench_instructions";

/// The counter comes after every other global, so no index changes. The module must export something.
pub fn counting(module: &[u8]) -> std::result::Result<Vec<u8>, WasmError> {
    rewritten(module).map_err(WasmError::Uncountable)
}

fn rewritten(module: &[u8]) -> Result<Vec<u8>> {
    let mut global = Vec::new();
    GlobalType { val_type: ValType::I64, mutable: true, shared: false }.encode(&mut global);
    ConstExpr::i64_const(0).encode(&mut global);

    let (mut copy, mut counter, mut global) = (Module::new(), 0, Some(global));
    for payload in Parser::new(0).parse_all(module) {
        let payload = payload?;
        let Some((id, range)) = payload.as_section() else { continue };
        let mut data = module[range.start as usize..range.end as usize].to_vec();
        match payload {
            Payload::ImportSection(imports) => {
                let types = imports.into_imports().flatten().map(|import| import.ty);
                counter += types.filter(|ty| matches!(ty, TypeRef::Global(_))).count() as u32;
            }
            Payload::GlobalSection(globals) => {
                counter += globals.count();
                data = with_entry(&data, &global.take().unwrap_or_default())?;
            }
            Payload::ExportSection(_) => {
                if let Some(global) = global.take() {
                    copy.section(&RawSection {
                        id: SectionId::Global as u8,
                        data: &with_entry(&[0], &global)?,
                    });
                }
                let mut export = Vec::new();
                EXPORT.encode(&mut export);
                ExportKind::Global.encode(&mut export);
                counter.encode(&mut export);
                data = with_entry(&data, &export)?;
            }
            Payload::CodeSectionStart { .. } => {
                let mut code = CodeSection::new();
                for body in wasmparser::CodeSectionReader::new(BinaryReader::new(&data, 0))? {
                    code.raw(&counting_body(&data, &body?, counter)?);
                }
                copy.section(&code);
                continue;
            }
            _ => {}
        }
        copy.section(&RawSection { id, data: &data });
    }
    Ok(copy.finish())
}

/// A section's content, which is a count and then the entries, with one more at its end.
fn with_entry(section: &[u8], entry: &[u8]) -> Result<Vec<u8>> {
    let (mut reader, mut longer) = (BinaryReader::new(section, 0), Vec::new());
    (reader.read_var_u32()? + 1).encode(&mut longer);
    longer.extend([&section[reader.current_position()..], entry].concat());
    Ok(longer)
}

/// Each straight run of instructions is added just before control may leave it or join it.
fn counting_body(section: &[u8], body: &FunctionBody, counter: u32) -> Result<Vec<u8>> {
    let mut operators = body.get_operators_reader()?;
    let mut copy = section[body.range().start as usize..operators.original_position() as usize].to_vec();
    let mut uncounted = 0;
    while !operators.eof() {
        let (operator, start) = operators.read_with_offset()?;
        // These four only mark places, and take no time.
        let is_mark = matches!(
            operator,
            Operator::Block { .. } | Operator::Loop { .. } | Operator::Else | Operator::End
        );
        uncounted += i64::from(!is_mark);
        if uncounted > 0 && (is_mark || branches(&operator)) {
            InstructionSink::new(&mut copy)
                .global_get(counter)
                .i64_const(std::mem::take(&mut uncounted))
                .i64_add()
                .global_set(counter);
        }
        copy.extend(&section[start as usize..operators.original_position() as usize]);
    }
    Ok(copy)
}

fn branches(operator: &Operator) -> bool {
    use Operator::*;
    matches!(
        operator,
        If { .. }
            | Br { .. }
            | BrIf { .. }
            | BrTable { .. }
            | BrOnNull { .. }
            | BrOnNonNull { .. }
            | BrOnCast { .. }
            | BrOnCastFail { .. }
            | Return
            | ReturnCall { .. }
            | ReturnCallIndirect { .. }
            | ReturnCallRef { .. }
            | Throw { .. }
            | ThrowRef
            | Rethrow { .. }
            | Catch { .. }
            | CatchAll
            | Delegate { .. }
            | Unreachable
    )
}
