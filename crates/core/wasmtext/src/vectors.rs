//! Which of a module's functions compute with vectors.

use crate::disassemble::functions_of;
use std::ops::Range;
use wasmparser::FunctionBody;

const VECTOR_PREFIX: u8 = 0xFD;
/// The opcodes up to this load, store or make a vector, as any copy of 16 bytes does.
const LAST_MOVING_OPCODE: u8 = 0x0C;

/// Where each such function lies in the module.
pub fn vectorised_functions(module: &[u8]) -> Vec<Range<u64>> {
    let computes = |body: &FunctionBody| {
        let operators =
            body.get_operators_reader().into_iter().flat_map(|reader| reader.into_iter_with_offsets());
        operators.map_while(Result::ok).any(|(_, offset)| {
            matches!(module[offset as usize..], [VECTOR_PREFIX, opcode, ..] if opcode > LAST_MOVING_OPCODE)
        })
    };
    functions_of(module).unwrap_or_default().into_values().filter(computes).map(|body| body.range()).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn copying_a_vector_is_not_computing_with_it() {
        let count = |work: &str| {
            let text = format!("(module (memory 1) (func (v128.store (i32.const 0) {work})))");
            super::vectorised_functions(&crate::assemble(&text).unwrap()).len()
        };
        let load = "(v128.load (i32.const 16))";
        assert_eq!([count(load), count(&format!("(i32x4.add {load} {load})"))], [0, 1]);
    }
}
