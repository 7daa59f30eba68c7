//! The ways in which a build can differ from the usual one, as `--build` spells them.

use crate::allocator::{ALLOCATORS, Allocator};
use std::fmt;
use std::mem::discriminant;
use tickbench_model::side::USUAL_NAME;
use tickbench_model::wasi::WasmTarget;

/// Those that Rust leaves off.
const TARGET_FEATURES: [&str; 5] =
    ["simd128", "relaxed-simd", "wide-arithmetic", "tail-call", "extended-const"];
const OPT_LEVELS: [&str; 6] = ["0", "1", "2", "3", "s", "z"];
const LTO_KINDS: [&str; 3] = ["fat", "thin", "off"];
const WASM_OPT_LEVELS: [&str; 6] = ["1", "2", "3", "4", "s", "z"];

#[derive(Clone, Debug, PartialEq, Eq)]
enum Switch {
    TargetFeature(&'static str),
    OptLevel(&'static str),
    Lto(&'static str),
    CodegenUnits(u16),
    /// One of cargo's.
    Feature(String),
    Allocator(&'static Allocator),
    WasmOpt(&'static str),
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum BadSwitch {
    #[error(
        "\"{word}\" is not a switch. Join these with a plus:\n  {}\n  opt-level={}\n  lto={}\n  codegen-units=N\n  features=NAME\n  allocator={}\n  wasm-opt={}\nOr name a .wasm file",
        TARGET_FEATURES.join(", "), OPT_LEVELS.join("|"), LTO_KINDS.join("|"),
        ALLOCATORS.map(|allocator| allocator.name).join("|"), WASM_OPT_LEVELS.join("|")
    )]
    Unknown { word: String },
    #[error("one build cannot have both {0} and {1}. A comma parts builds")]
    Clash(String, String),
    #[error("{0} is for Rust. C and C++ take opt-level, lto, wasm-opt and wasm's features, such as simd128")]
    NotForC(String),
}

impl Switch {
    fn parse(text: &str) -> Option<Switch> {
        let among = |known: &[&'static str], word: &str| {
            known.iter().copied().find(|known| known.eq_ignore_ascii_case(word))
        };
        let Some((name, value)) = text.split_once('=') else {
            return among(&TARGET_FEATURES, text).map(Switch::TargetFeature);
        };
        let is_feature_name = |c: char| c.is_alphanumeric() || "-_./".contains(c);
        match (name.trim().to_lowercase().as_str(), value.trim()) {
            ("opt-level", level) => among(&OPT_LEVELS, level).map(Switch::OptLevel),
            ("lto", kind) => among(&LTO_KINDS, kind).map(Switch::Lto),
            ("codegen-units", count) => {
                count.parse().ok().filter(|&count| count > 0).map(Switch::CodegenUnits)
            }
            ("features", name) if !name.is_empty() && name.chars().all(is_feature_name) => {
                Some(Switch::Feature(name.into()))
            }
            ("allocator", name) => {
                ALLOCATORS.iter().find(|known| known.name.eq_ignore_ascii_case(name)).map(Switch::Allocator)
            }
            ("wasm-opt", level) => among(&WASM_OPT_LEVELS, level).map(Switch::WasmOpt),
            _ => None,
        }
    }

    /// Whether a build can have only one of the two.
    fn excludes(&self, other: &Switch) -> bool {
        match self {
            Switch::TargetFeature(_) | Switch::Feature(_) => self == other,
            _ => discriminant(self) == discriminant(other),
        }
    }
}

impl fmt::Display for Switch {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Switch::TargetFeature(name) => out.write_str(name),
            Switch::OptLevel(level) => write!(out, "opt-level={level}"),
            Switch::Lto(kind) => write!(out, "lto={kind}"),
            Switch::CodegenUnits(count) => write!(out, "codegen-units={count}"),
            Switch::Feature(name) => write!(out, "features={name}"),
            Switch::Allocator(allocator) => write!(out, "allocator={}", allocator.name),
            Switch::WasmOpt(level) => write!(out, "wasm-opt={level}"),
        }
    }
}

/// What a suite is compiled by, which decides the switches that it takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Compilers {
    pub has_rust: bool,
    pub has_c: bool,
}

/// In the order in which they were given. The usual build has none.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Switches(Vec<Switch>);

impl fmt::Display for Switches {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let names: Vec<String> = self.0.iter().map(Switch::to_string).collect();
        out.write_str(&if names.is_empty() { USUAL_NAME.into() } else { names.join("+") })
    }
}

impl Switches {
    pub fn parse(text: &str) -> Result<Switches, BadSwitch> {
        let mut switches: Vec<Switch> = Vec::new();
        for word in text.split('+').map(str::trim) {
            let switch = Switch::parse(word).ok_or_else(|| BadSwitch::Unknown { word: word.into() })?;
            if let Some(earlier) = switches.iter().find(|earlier| earlier.excludes(&switch)) {
                return Err(BadSwitch::Clash(earlier.to_string(), switch.to_string()));
            }
            switches.push(switch);
        }
        Ok(Switches(switches))
    }

    /// These and more, which replace any that they exclude.
    pub fn with(&self, more: &Switches) -> Switches {
        let kept = self.0.iter().filter(|own| !more.0.iter().any(|new| new.excludes(own)));
        Switches(kept.chain(&more.0).cloned().collect())
    }

    pub fn is_usual(&self) -> bool {
        self.0.is_empty()
    }

    /// Those that change a build for any target, and those that change only a module.
    pub(crate) fn parted_by_reach(&self) -> (Switches, Switches) {
        let is_for_wasm = |switch: &Switch| {
            matches!(switch, Switch::TargetFeature(_) | Switch::Allocator(_) | Switch::WasmOpt(_))
        };
        let (in_wasm, everywhere) = self.0.iter().cloned().partition(is_for_wasm);
        (Switches(everywhere), Switches(in_wasm))
    }

    /// Whether it takes the source, and not only a module.
    pub fn needs_compiler(&self) -> bool {
        self.0.iter().any(|switch| !matches!(switch, Switch::WasmOpt(_)))
    }

    pub fn target_features(&self) -> Vec<&'static str> {
        let name =
            |switch: &Switch| if let Switch::TargetFeature(name) = switch { Some(*name) } else { None };
        self.0.iter().filter_map(name).collect()
    }

    pub(crate) fn wasm_rustflag(&self) -> Option<String> {
        let names = self.target_features();
        (!names.is_empty()).then(|| format!("-Ctarget-feature=+{}", names.join(",+")))
    }

    /// A C compiler's flags for any target.
    pub(crate) fn c_flags(&self) -> Result<Vec<String>, BadSwitch> {
        let flag = |switch: &Switch| match switch {
            Switch::OptLevel(level) => Some(Ok(format!("-O{level}"))),
            Switch::Lto(kind) => Some(Ok(if *kind == "off" { "-fno-lto" } else { "-flto" }.into())),
            Switch::TargetFeature(_) | Switch::WasmOpt(_) => None,
            other => Some(Err(BadSwitch::NotForC(other.to_string()))),
        };
        self.0.iter().filter_map(flag).collect()
    }

    /// Keys of a cargo profile, with their values.
    pub(crate) fn profile(&self) -> Vec<(&'static str, String)> {
        let setting = |switch: &Switch| match switch {
            Switch::OptLevel(level) => Some(("opt-level", level.to_string())),
            Switch::Lto(kind) => Some(("lto", kind.to_string())),
            Switch::CodegenUnits(count) => Some(("codegen-units", count.to_string())),
            _ => None,
        };
        self.0.iter().filter_map(setting).collect()
    }

    pub(crate) fn cargo_features(&self) -> Vec<String> {
        let name =
            |switch: &Switch| if let Switch::Feature(name) = switch { Some(name.clone()) } else { None };
        self.0.iter().filter_map(name).collect()
    }

    pub(crate) fn allocator(&self) -> Option<&'static Allocator> {
        self.0.iter().find_map(|switch| if let Switch::Allocator(it) = switch { Some(*it) } else { None })
    }

    pub(crate) fn wasm_opt_level(&self) -> Option<&'static str> {
        self.0.iter().find_map(|switch| if let Switch::WasmOpt(level) = switch { Some(*level) } else { None })
    }

    /// Where each switch goes in a project of the user's own, and its lines there.
    pub fn lines_to_paste(&self, compilers: Compilers, target: WasmTarget) -> Vec<(String, String)> {
        let setting = |(key, value): (&str, String)| match value.parse::<u32>() {
            Ok(number) => format!("{key} = {number}\n"),
            Err(_) => format!("{key} = \"{value}\"\n"),
        };
        let profile: String = self.profile().into_iter().map(setting).collect();
        let profile = (!profile.is_empty()).then(|| format!("[profile.release]\n{profile}"));
        let manifest: Vec<String> =
            profile.into_iter().chain(self.allocator().map(Allocator::manifest_lines)).collect();
        let config = self
            .wasm_rustflag()
            .map(|flag| format!("[target.{}]\nrustflags = [\"{flag}\"]\n", target.triple()));
        let features = self.cargo_features().join(",");
        let mut c_flags = self.c_flags().unwrap_or_default();
        c_flags.extend(self.target_features().iter().map(|name| format!("-m{name}")));
        let places = [
            (
                "clang's command line",
                (compilers.has_c && !c_flags.is_empty()).then(|| c_flags.join(" ") + "\n"),
            ),
            ("Cargo.toml", compilers.has_rust.then(|| manifest.join("\n"))),
            (".cargo/config.toml", config.filter(|_| compilers.has_rust)),
            ("The module's main file", self.allocator().map(Allocator::source_lines)),
            ("Cargo's command line", (!features.is_empty()).then(|| format!("--features {features}\n"))),
            (
                "After the build",
                self.wasm_opt_level().map(|level| format!("wasm-opt -O{level} in.wasm -o out.wasm\n")),
            ),
        ];
        let with_lines = places.into_iter().filter_map(|(place, lines)| Some((place.to_owned(), lines?)));
        with_lines.filter(|(_, lines)| !lines.is_empty()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed(text: &str) -> Switches {
        Switches::parse(text).unwrap()
    }

    #[test]
    fn a_build_reads_back_as_it_was_given_in_any_letter_case() {
        let text = "simd128+lto=fat+codegen-units=1+features=Fast+allocator=talc+wasm-opt=3+opt-level=s";
        assert_eq!(parsed(text).to_string(), text);
        assert_eq!(parsed("SIMD128 + LTO = Fat"), parsed("simd128+lto=fat"));
        assert_eq!(parsed("opt-level=s+simd128").with(&parsed("opt-level=3")), parsed("simd128+opt-level=3"));
    }

    #[test]
    fn what_is_unknown_is_refused_with_all_that_is_known() {
        for text in ["simd", "lto=yes", "codegen-units=0", "features=a b", "allocator=", "simd128+", ""] {
            let refusal = Switches::parse(text).unwrap_err().to_string();
            assert!(refusal.contains("simd128") && refusal.contains("allocator=talc|rlsf"), "{refusal}");
        }
        assert_eq!(
            Switches::parse("lto=fat+lto=off"),
            Err(BadSwitch::Clash("lto=fat".into(), "lto=off".into()))
        );
    }
}
