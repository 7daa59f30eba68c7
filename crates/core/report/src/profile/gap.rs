//! A native profile beside a wasm one. Each compiler inlines other functions, so both are cut down to those that
//! they share. A cause is named only where the code shows it.

use std::collections::{BTreeMap, BTreeSet};
use tickbench_model::record::{CodeFacts, JAVASCRIPT_FRAME, LOOP_FRAME, Stacks, UNNAMED_FRAME_START};

const ALLOCATOR_FRAME: &str = "(the allocator)";
const UNNAMED_FRAME: &str = "(unnamed parts of system libraries)";
const WIDE_FRAME: &str = "(128-bit arithmetic)";

const ALLOCATORS_CRATES: [&str; 3] = ["dlmalloc", "talc::", "rlsf::"];
const ALLOCATORS_FUNCTIONS: [&str; 9] =
    ["malloc", "calloc", "realloc", "free", "cfree", "dlfree", "alloc", "alloc_zeroed", "dealloc"];
/// What the compiler calls for lack of an instruction.
const WIDE_FUNCTIONS: [&str; 9] = [
    "__multi3",
    "__muloti4",
    "__udivti3",
    "__umodti3",
    "__divti3",
    "__modti3",
    "__ashlti3",
    "__lshrti3",
    "__ashrti3",
];
const WASM_VECTOR_BITS: u32 = 128;
/// A frame has the facts of the code that took this share of its time.
const TELLING_SHARE: f64 = 0.5;

/// The frame that stands for a function on both sides, whatever it is called there.
fn kind_of(function: &str) -> Option<&'static str> {
    let last = function.rsplit("::").next().unwrap_or(function);
    let unprefixed =
        ["__libc_", "_int_", "__rust_", "__rdl_"].iter().find_map(|prefix| last.strip_prefix(prefix));
    if function == JAVASCRIPT_FRAME {
        Some(JAVASCRIPT_FRAME)
    } else if function.starts_with(UNNAMED_FRAME_START) {
        Some(UNNAMED_FRAME)
    } else if WIDE_FUNCTIONS.contains(&last) {
        Some(WIDE_FRAME)
    } else {
        let is_allocator = ALLOCATORS_FUNCTIONS.contains(&unprefixed.unwrap_or(function))
            || ALLOCATORS_CRATES.iter().any(|name| function.trim_start_matches('<').starts_with(name));
        is_allocator.then_some(ALLOCATOR_FRAME)
    }
}

/// Both, with the time of a function that only one has given to its caller.
pub fn with_shared_functions(both: [&Stacks; 2]) -> [Stacks; 2] {
    let [first, second] = both.map(|stacks| -> BTreeSet<&String> {
        stacks.samples.iter().flat_map(|(frames, _)| frames).collect()
    });
    both.map(|stacks| cut_down(stacks, &(&first & &second)))
}

fn cut_down(stacks: &Stacks, shared: &BTreeSet<&String>) -> Stacks {
    let mut samples: BTreeMap<Vec<String>, u32> = BTreeMap::new();
    // By the frame that now has their time: the functions that were running.
    let mut absorbed: BTreeMap<String, Vec<(Option<&CodeFacts>, u32)>> = BTreeMap::new();
    for (frames, count) in &stacks.samples {
        let callers = frames.iter().take_while(|name| kind_of(name).is_none());
        let mut kept: Vec<String> = callers.filter(|name| shared.contains(name)).cloned().collect();
        kept.extend(frames.iter().find_map(|name| kind_of(name)).map(Into::into));
        kept.extend(kept.is_empty().then(|| LOOP_FRAME.into()));
        let facts = frames.last().and_then(|running| stacks.code.get(running));
        absorbed.entry(kept[kept.len() - 1].clone()).or_default().push((facts, *count));
        let total = samples.entry(kept).or_default();
        *total = total.saturating_add(*count);
    }
    let code =
        absorbed.into_iter().filter_map(|(name, running)| Some((name, prevailing(&running)?))).collect();
    Stacks { samples: samples.into_iter().collect(), code, ..stacks.clone() }
}

fn prevailing(running: &[(Option<&CodeFacts>, u32)]) -> Option<CodeFacts> {
    let total: f64 = running.iter().map(|(_, count)| f64::from(*count)).sum();
    let is_telling = |test: &dyn Fn(&CodeFacts) -> bool| {
        let passing = running.iter().filter(|(facts, _)| facts.is_some_and(test));
        passing.map(|(_, count)| f64::from(*count)).sum::<f64>() >= TELLING_SHARE * total
    };
    let all = || running.iter().filter_map(|(facts, _)| *facts);
    let widths: BTreeSet<u32> = all().map(|facts| facts.vector_bits).collect();
    let instructions: BTreeSet<&String> = all().flat_map(|facts| &facts.instructions_beyond_wasm).collect();
    let has_instructions = is_telling(&|facts| !facts.instructions_beyond_wasm.is_empty());
    Some(CodeFacts {
        vector_bits: widths.into_iter().rfind(|&bits| is_telling(&|facts| facts.vector_bits >= bits))?,
        instructions_beyond_wasm: instructions.into_iter().filter(|_| has_instructions).cloned().collect(),
    })
}

fn own_ns(stacks: &Stacks, frames: &[&str]) -> f64 {
    let is_own = |stack: &[String]| stack.last().is_some_and(|last| frames.contains(&last.as_str()));
    let own = stacks.samples.iter().filter(|(stack, _)| is_own(stack)).map(|(_, count)| f64::from(*count));
    stacks.call_ns * own.sum::<f64>() / stacks.sample_count()
}

/// Why a frame of two profiles from [`with_shared_functions`] takes longer in wasm.
pub fn cause(frame: &str, native: &Stacks, wasm: &Stacks) -> Option<String> {
    match frame {
        // Much of the C library's allocator has no names.
        ALLOCATOR_FRAME => {
            let is_slower = own_ns(wasm, &[frame]) > own_ns(native, &[frame, UNNAMED_FRAME]);
            return is_slower.then(|| "wasm's allocator takes longer".into());
        }
        WIDE_FRAME => return Some("wasm calls a function for each such operation".into()),
        JAVASCRIPT_FRAME => return Some("only the wasm build calls JavaScript".into()),
        _ => {}
    }
    let natively = native.code.get(frame)?;
    if !natively.instructions_beyond_wasm.is_empty() {
        return Some(format!("wasm lacks {}", natively.instructions_beyond_wasm.join(", ")));
    }
    match (natively.vector_bits, wasm.code.get(frame)?.vector_bits) {
        (1.., 0) => Some("it is vectorised natively, and not in wasm".into()),
        (bits, 1..) if bits > WASM_VECTOR_BITS => {
            Some(format!("its vectors have {bits} bits natively, and {WASM_VECTOR_BITS} in wasm"))
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::super::gap_parts;
    use super::super::tests::stacks;
    use super::*;

    fn facts(vector_bits: u32, instructions: &[&str]) -> CodeFacts {
        CodeFacts {
            vector_bits,
            instructions_beyond_wasm: instructions.iter().map(|&name| name.into()).collect(),
        }
    }

    #[test]
    fn inlined_functions_go_to_their_caller_and_only_what_the_code_shows_is_a_cause() {
        let mut native =
            stacks(100.0, &[("hash;round", 4), ("sum", 2), ("parse;digit", 2), ("parse;_int_free", 2)]);
        native.code =
            [("round", facts(128, &["sha256rnds2"])), ("sum", facts(128, &[])), ("digit", facts(0, &[]))]
                .map(|(name, facts)| (name.to_owned(), facts))
                .into();
        let in_wasm =
            [("hash", 15), ("sum", 8), ("parse", 3), ("parse;dlmalloc::free", 4), ("parse;__multi3", 5)];
        let mut wasm = Stacks { target: "chromium".into(), ..stacks(350.0, &in_wasm) };
        wasm.code = ["hash", "sum", "parse"].map(|name| (name.to_owned(), facts(0, &[]))).into();
        let parts = gap_parts(&native, &wasm);
        let found: Vec<_> = parts
            .iter()
            .map(|part| (part.function.as_str(), part.wasm_ns - part.native_ns, part.cause.as_deref()))
            .collect();
        let expected = [
            ("hash", 110.0, Some("wasm lacks sha256rnds2")),
            ("sum", 60.0, Some("it is vectorised natively, and not in wasm")),
            (WIDE_FRAME, 50.0, Some("wasm calls a function for each such operation")),
            (ALLOCATOR_FRAME, 20.0, Some("wasm's allocator takes longer")),
            ("parse", 10.0, None),
        ];
        assert_eq!(found, expected);

        native.samples.push((vec!["(in libc.so.6)".into()], 10));
        native.call_ns *= 2.0;
        let allocator = gap_parts(&native, &wasm).into_iter().find(|part| part.function == ALLOCATOR_FRAME);
        assert_eq!(allocator.unwrap().cause, None);
    }
}
