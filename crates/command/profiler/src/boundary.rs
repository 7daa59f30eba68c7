//! Sorts an engine's samples into wasm, glue and other JavaScript. Glue is a script file that loads a module, or that a
//! toolchain wrote for one.

use std::collections::BTreeMap;
use std::ops::Range;
use tickbench_model::record::Boundary;
use tickbench_targets::sampling::{Located, Place, Samples};

const MARKS_OF_GLUE: [&str; 3] = ["WebAssembly.", "__wbg_", "__wbindgen_"];

/// What is converted, and how the functions that do it begin: wasm-bindgen's, Emscripten's and AssemblyScript's.
const CONVERTERS: [(&str, &[&str]); 4] = [
    ("arrays of objects", &["passArrayJsValue", "getArrayJsValue"]),
    (
        "strings",
        &[
            "passString",
            "getString",
            "decodeText",
            "encodeString",
            "__wbindgen_string",
            "UTF8",
            "stringTo",
            "lengthBytesUTF",
            "__liftString",
            "__lowerString",
            "__newString",
            "__getString",
        ],
    ),
    (
        "arrays and their copies",
        &[
            "passArray",
            "getArray",
            "writeArrayToMemory",
            "__liftArray",
            "__lowerArray",
            "__liftTyped",
            "__lowerTyped",
        ],
    ),
    (
        "objects",
        &[
            "addHeapObject",
            "takeObject",
            "dropObject",
            "addToExternref",
            "takeFromExternref",
            "__wbg_",
            "__emval_",
        ],
    ),
];
/// The same for the engine's own functions, where glue calls them.
const BUILT_IN_CONVERTERS: [(&str, &[&str]); 2] = [
    ("strings", &["decode", "encode"]),
    ("arrays and their copies", &["set", "slice", "subarray", "copy", "from"]),
];

#[derive(serde::Deserialize)]
struct Origins {
    /// For each range of a bundle's lines: its first, and the number of its file.
    stretches: Vec<(usize, i64, i64)>,
}

/// The ranges of a script's lines that are glue. A bundle says which file each line came from.
fn glue_lines(script: &str) -> Vec<Range<usize>> {
    let lines: Vec<&str> = script.lines().filter(|line| !line.starts_with("//# ")).collect();
    let table = script
        .lines()
        .rev()
        .find_map(|line| serde_json::from_str::<Origins>(line.strip_prefix("//# origins=")?).ok());
    let starts = table.map_or(vec![(1, 0, 0)], |table| table.stretches);
    let ends = starts.iter().skip(1).map(|start| start.0).chain([lines.len() + 1]);
    let mut by_file: BTreeMap<i64, Vec<Range<usize>>> = BTreeMap::new();
    starts
        .iter()
        .zip(ends)
        .for_each(|(&(start, file, _), end)| by_file.entry(file).or_default().push(start..end));
    let has_mark = |range: &Range<usize>| {
        let text = lines.get(range.start.saturating_sub(1)..range.end.saturating_sub(1)).unwrap_or_default();
        text.iter().any(|line| MARKS_OF_GLUE.iter().any(|mark| line.contains(mark)))
    };
    by_file.into_values().filter(|ranges| ranges.iter().any(has_mark)).flatten().collect()
}

/// `modules` are the scripts that came with the case, in the fork's order. A runtime may also load files itself.
fn script_at(url: &str, modules: &[String]) -> Option<String> {
    match url.strip_prefix("tickbench-module-") {
        Some(rest) => modules.get(rest.trim_end_matches(".js").parse::<usize>().ok()?).cloned(),
        None => std::fs::read_to_string(url.trim_start_matches("file://")).ok(),
    }
}

fn converted_by(name: &str, converters: &[(&'static str, &[&str])]) -> Option<&'static str> {
    converters
        .iter()
        .find(|(_, starts)| starts.iter().any(|start| name.starts_with(start)))
        .map(|(what, _)| *what)
}

/// Nothing, unless both wasm and JavaScript were seen to run.
pub fn of(samples: &Samples, modules: &[String]) -> Option<Boundary> {
    let mut glue_by_url: BTreeMap<String, Vec<Range<usize>>> = BTreeMap::new();
    let mut is_glue = |frame: &Located| match &frame.place {
        Place::Script { url, line } => {
            let ranges = glue_by_url
                .entry(url.clone())
                .or_insert_with(|| glue_lines(&script_at(url, modules).unwrap_or_default()));
            ranges.iter().any(|range| range.contains(line))
        }
        place => *place == Place::Wrapper,
    };
    let mut boundary = Boundary::default();
    for (frames, count) in &samples.located {
        // What a converter calls is its work, even wasm's allocator. The engine's own functions work for their caller.
        let converter = frames.iter().find_map(|frame| {
            Some((converted_by(&frame.name, &CONVERTERS).filter(|_| is_glue(frame))?, frame))
        });
        let owner = frames.iter().rposition(|frame| frame.place != Place::BuiltIn);
        let (running, built_in) = (owner.map(|at| &frames[at]), owner.and_then(|at| frames.get(at + 1)));
        if converter.is_some() || running.is_some_and(&mut is_glue) {
            boundary.in_glue += count;
            let converter =
                converter.or_else(|| Some((converted_by(&built_in?.name, &BUILT_IN_CONVERTERS)?, built_in?)));
            if let Some((what, frame)) = converter {
                *boundary
                    .conversions
                    .entry(what.into())
                    .or_default()
                    .entry(frame.name.clone())
                    .or_default() += count;
            }
        } else if running.is_some_and(|frame| frame.place == Place::Wasm) {
            boundary.in_wasm += count;
        } else {
            boundary.in_other_javascript += count;
        }
    }
    let has_script = samples
        .located
        .iter()
        .flat_map(|(frames, _)| frames)
        .any(|frame| matches!(frame.place, Place::Script { .. }));
    (has_script && boundary.in_wasm > 0).then_some(boundary)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_a_converter_calls_is_glue_and_a_rival_in_the_same_bundle_is_not() {
        let bundle = "wasm.__wbindgen_malloc()\nsplit\nrival\n//# origins={\"stretches\":[[1,0,1],[3,1,1]]}"
            .to_owned();
        let script = |name: &str, line| Located {
            name: name.into(),
            place: Place::Script { url: "tickbench-module-0.js".into(), line },
        };
        let other = |name: &str, place| Located { name: name.into(), place };
        let located = vec![
            (vec![script("split", 2), other("split", Place::Wasm)], 1),
            (vec![script("split", 2), script("passStringToWasm0", 1), other("malloc", Place::Wasm)], 2),
            (vec![script("split", 2), other("slice", Place::BuiltIn)], 4),
            (vec![script("rival", 3), other("slice", Place::BuiltIn)], 8),
        ];
        let found = of(&Samples { located, ..Samples::default() }, &[bundle]).unwrap();
        assert_eq!([found.in_wasm, found.in_glue, found.in_other_javascript], [1, 6, 8]);
        assert_eq!(
            [
                found.conversions["strings"]["passStringToWasm0"],
                found.conversions["arrays and their copies"]["slice"]
            ],
            [2, 4]
        );
    }
}
