//! What the "Why?" panel holds.

use tickbench_exchange::relay::ServerError;

#[derive(Clone, Debug, Default)]
pub struct Why {
    /// Each case that is wasm, and its instructions per call.
    pub instructions: Vec<(String, f64)>,
    /// Cases and their wasm.
    pub listings: Vec<(String, String)>,
    /// What could not be looked into, and why.
    pub failures: Vec<String>,
    /// SVG from our own command, or why there is none.
    pub flame_graphs: Option<Result<String, ServerError>>,
    pub is_whole: bool,
}
