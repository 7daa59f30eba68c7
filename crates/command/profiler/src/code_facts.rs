//! What the code shows where a profile's samples fell: vectors, and instructions that wasm lacks.

use crate::machine_code;
use anyhow::Result;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use tickbench_model::record::CodeFacts;
use tickbench_targets::sampling::Samples;

/// How x86's and Arm's names for them begin, without AVX's `v`.
const BEYOND_WASM: [&str; 21] = [
    "sha1", "sha256", "sha512", "aes", "pclmul", "pmull2", "crc32", "gf2p8", "pdep", "pext", "bswap",
    "movbe", "adc", "adox", "mulx", "umulh", "fmadd", "fnmadd", "fmsub", "fmla", "pcmpestr",
];
/// These begin as one of those, or as x86's vector instructions do.
const LOOK_ALIKES: [&str; 4] = ["pextr", "pmulld", "pmullw", "pmullq"];
const SCALAR_WITH_P: [&str; 7] = ["push", "pop", "popcnt", "pause", "pdep", "pext", "prefetch"];
/// A kind of instruction counts if this share of a function's samples fell on it or just after it.
const LEAST_SHARE: f64 = 0.1;

fn beyond_wasm(instruction: &str) -> Option<&str> {
    let name = instruction.split(' ').next()?;
    let starts_as =
        |starts: &[&str]| starts.iter().any(|start| name.trim_start_matches('v').starts_with(start));
    (starts_as(&BEYOND_WASM) && !starts_as(&LOOK_ALIKES)).then_some(name)
}

/// 0 unless it computes with a whole vector. Moving one and clearing one do not count.
fn vector_bits(instruction: &str) -> u32 {
    let (name, operands) = instruction.split_once(' ').unwrap_or((instruction, ""));
    let name = name.trim_start_matches('v');
    let is_packed = name.starts_with('p') && !SCALAR_WITH_P.contains(&name)
        || name.ends_with("ps")
        || name.ends_with("pd");
    let is_clearing = name.contains("xor") && operands.split(',').collect::<BTreeSet<_>>().len() == 1;
    let is_arms = [".16b", ".8h", ".4s", ".2d"].iter().any(|lanes| operands.contains(lanes));
    if ["mov", "ld", "st"].iter().any(|start| name.starts_with(start))
        || is_clearing
        || !(is_packed || is_arms)
    {
        return 0;
    }
    let widths = [("zmm", 512), ("ymm", 256), ("xmm", 128), ("v", 128)];
    widths.into_iter().find(|(register, _)| operands.contains(register)).map_or(0, |(_, bits)| bits)
}

fn of_instructions(places: &BTreeMap<u64, u32>, instructions: &BTreeMap<u64, String>) -> Option<CodeFacts> {
    // A sample falls on the instruction after the one that the processor was waiting for.
    let around = |place: u64| instructions.range(..=place).rev().take(2).map(|(_, text)| text.as_str());
    let known = || places.iter().filter(|(place, _)| instructions.contains_key(place));
    let total = f64::from(known().map(|(_, count)| count).sum::<u32>());
    let is_common = |test: &dyn Fn(&str) -> bool| {
        let passing = known().filter(|(place, _)| around(**place).any(test));
        f64::from(passing.map(|(_, count)| count).sum::<u32>()) >= LEAST_SHARE * total
    };
    let names: BTreeSet<&str> =
        known().flat_map(|(&place, _)| around(place)).filter_map(beyond_wasm).collect();
    let common = names.into_iter().filter(|name| is_common(&|text| beyond_wasm(text) == Some(name)));
    let width = [512, 256, 128].into_iter().find(|&bits| is_common(&|text| vector_bits(text) >= bits));
    (total > 0.0).then(|| CodeFacts {
        vector_bits: width.unwrap_or(0),
        instructions_beyond_wasm: common.map(Into::into).collect(),
    })
}

pub fn of_program(program: &Path, samples: &Samples) -> Result<BTreeMap<String, CodeFacts>> {
    let instructions = machine_code::hot_instructions(program, &samples.by_place())?;
    let facts = |(name, places): (&String, _)| Some((name.clone(), of_instructions(places, &instructions)?));
    Ok(samples.places.iter().filter_map(facts).collect())
}

/// V8 says only which function was running, so one vector instruction anywhere in it counts.
pub fn of_module(module: &[u8], samples: &Samples) -> BTreeMap<String, CodeFacts> {
    let vectorised = tickbench_wasmtext::vectorised_functions(module);
    let facts = |(name, places): (&String, &BTreeMap<u64, u32>)| {
        let has_vectors =
            places.keys().any(|place| vectorised.iter().any(|function| function.contains(place)));
        (name.clone(), CodeFacts { vector_bits: if has_vectors { 128 } else { 0 }, ..CodeFacts::default() })
    };
    samples.places.iter().map(facts).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_arithmetic_on_whole_vectors_has_a_width() {
        let cases = [
            ("paddd xmm0,xmm1", 128),
            ("vmulps ymm0,ymm1,ymm2", 256),
            ("add v0.4s, v0.4s, v1.4s", 128),
            ("addsd xmm0,xmm1", 0),
            ("movups xmm0,XMMWORD PTR [rax]", 0),
            ("pxor xmm0,xmm0", 0),
            ("push rbp", 0),
        ];
        cases.into_iter().for_each(|(text, bits)| assert_eq!(vector_bits(text), bits, "{text}"));
    }

    #[test]
    fn an_instruction_is_named_only_if_the_time_went_there() {
        let texts = ["sha256rnds2 xmm1,xmm2", "add rax,1", "pextrd eax,xmm1,1", "cmp rax,rbx", "bswap eax"];
        let instructions = (0..).zip(texts.map(String::from)).collect();
        let facts = of_instructions(&[(1, 60), (3, 39), (4, 1)].into(), &instructions).unwrap();
        assert_eq!(facts.instructions_beyond_wasm, ["sha256rnds2"]);
    }
}
