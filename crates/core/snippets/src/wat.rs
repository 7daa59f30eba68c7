//! A snippet's WAT. It is assembled in a step of its own, so that a page without any need not load the assembler.

use serde::{Deserialize, Serialize};
use tickbench_wasmtext::WasmError;

const EMPTY_CASE: &str = r#"(module (func (export "bench") (result i32) i32.const 0))"#;

#[derive(Default, Serialize, Deserialize)]
pub struct WatTexts {
    /// By name.
    pub(crate) cases: Vec<(String, String)>,
    /// Each module that is written as a `wat` literal.
    pub(crate) literals: Vec<String>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct WatModules {
    /// By name.
    wat_cases: Vec<(String, Assembled)>,
    /// By their text.
    literals: Vec<(String, Assembled)>,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Assembled {
    Bytes(Vec<u8>),
    Error(String),
}

fn assembled(result: Result<Vec<u8>, WasmError>) -> Assembled {
    result.map_or_else(|error| Assembled::Error(error.to_string()), Assembled::Bytes)
}

impl WatTexts {
    /// The cases may count their instructions.
    pub fn assemble(&self, is_counting: bool) -> WatModules {
        let case = |(name, text): &(String, String)| {
            let module = tickbench_wasmtext::assemble_case(text);
            let counting = |module: Vec<u8>| tickbench_wasmtext::counting(&module);
            (name.clone(), assembled(if is_counting { module.and_then(counting) } else { module }))
        };
        let literal = |text: &String| (text.clone(), assembled(tickbench_wasmtext::assemble(text)));
        WatModules {
            wat_cases: self.cases.iter().chain([&(String::new(), EMPTY_CASE.into())]).map(case).collect(),
            literals: self.literals.iter().map(literal).collect(),
        }
    }
}
