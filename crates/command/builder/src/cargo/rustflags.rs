//! The user's own flags for the compiler.

use tickbench_model::wasi::WasmTarget;

pub const WASM_TARGETS: [WasmTarget; 3] = [WasmTarget::Plain, WasmTarget::Wasi, WasmTarget::WasiWithThreads];
/// A flag with one of these is about what its own wasm target runs on, and would break a build for another.
const SIGNS_OF_ONE_HOST: [&str; 4] = ["getrandom_backend", "+atomics", "--import-memory", "--shared-memory"];

/// An option and its value are one item, so `-C lto` is `-Clto`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rustflags(pub Vec<String>);

impl Rustflags {
    pub fn of(arguments: Vec<String>) -> Rustflags {
        let (mut flags, mut arguments) = (Vec::new(), arguments.into_iter());
        while let Some(argument) = arguments.next() {
            flags.push(match argument.as_str() {
                "-C" | "--codegen" => format!("-C{}", arguments.next().unwrap_or_default()),
                "--cfg" => format!("--cfg={}", arguments.next().unwrap_or_default()),
                _ => argument,
            });
        }
        Rustflags(flags)
    }

    /// The value that they give a key of cargo's profile, which they override.
    pub fn value_of(&self, key: &str) -> Option<&str> {
        self.0.iter().rev().find_map(|flag| value_in(flag, key))
    }

    pub fn remove(&mut self, key: &str) {
        self.0.retain(|flag| value_in(flag, key).is_none());
    }

    /// Those that suit any wasm target.
    pub fn portable(mut self) -> Rustflags {
        self.0.retain(|flag| !SIGNS_OF_ONE_HOST.iter().any(|sign| flag.contains(sign)));
        self
    }
}

fn value_in<'a>(flag: &'a str, key: &str) -> Option<&'a str> {
    let option = flag.strip_prefix("-C")?;
    let (name, value) = option.split_once('=').unwrap_or((option, "true"));
    (name.replace('_', "-") == key).then_some(value)
}

/// We choose the wasm target, so one that the user has not configured takes the flags of the nearest that they have.
/// `in_tables` is what cargo's `target` tables give each of [`WASM_TARGETS`].
pub fn source_for(chosen: WasmTarget, in_tables: &[Vec<String>; 3]) -> WasmTarget {
    let is_common = |flag: &String| in_tables.iter().all(|flags| flags.contains(flag));
    let configured =
        WASM_TARGETS.into_iter().zip(in_tables).filter(|(_, flags)| !flags.iter().all(is_common));
    let distance = |target: &WasmTarget| (*target as u8).abs_diff(chosen as u8);
    configured.map(|(target, _)| target).min_by_key(distance).unwrap_or(chosen)
}

#[cfg(test)]
mod tests {
    use super::*;
    use WasmTarget::{Plain, Wasi, WasiWithThreads};

    fn words(text: &str) -> Vec<String> {
        text.split_whitespace().map(String::from).collect()
    }

    #[test]
    fn a_target_without_flags_of_its_own_takes_the_nearest_ones() {
        let sources = |tables: [&str; 3]| WASM_TARGETS.map(|target| source_for(target, &tables.map(words)));
        assert_eq!(sources(["simd", "", ""]), [Plain; 3]);
        assert_eq!(sources(["simd all", "all", "all"]), [Plain; 3]);
        assert_eq!(sources(["", "simd", ""]), [Wasi; 3]);
        assert_eq!(sources(["simd", "other", ""]), [Plain, Wasi, Wasi]);
        assert_eq!(sources(["all"; 3]), [Plain, Wasi, WasiWithThreads]);
    }

    #[test]
    fn an_option_goes_with_its_value() {
        let mut flags =
            Rustflags::of(words("-Copt-level=1 --cfg getrandom_backend=\"wasm_js\" -C opt_level=s -g"));
        assert_eq!(flags.value_of("opt-level"), Some("s"));
        flags.remove("opt-level");
        assert_eq!(flags.portable().0, ["-g"]);
    }
}
