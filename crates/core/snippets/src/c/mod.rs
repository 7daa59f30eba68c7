//! The one source file, and the flags, that make a library of a C or C++ program. The page and the command both use them.
//!
//! A library holds only its timed loops. The fork's side of the protocol is ours, in JavaScript or in `c-fork`, so a
//! link stays short and a compile quick.

mod errors;
mod pieces;
mod tokens;

pub use errors::explain;
pub use tokens::returning_last;

use pieces::{PARAM_FILE_PREFIX, Piece};
use serde::Serialize;
use std::fmt::Write;
use tickbench_abi::protocol::Language;
use tickbench_model::snippet::{Snippet, Value};

/// A release build. libc++ for wasm has no exceptions, and native code must be like it. The warnings are about code
/// that would time something other than it says.
const FLAGS: [&str; 6] = [
    "-O3",
    "-DNDEBUG",
    "-fno-exceptions",
    "-Werror=return-type",
    "-fvisibility=hidden",
    "-fdiagnostics-color=never",
];
const C_FLAGS: [&str; 3] = ["-std=gnu17", "-Werror=implicit-function-declaration", "-Werror=int-conversion"];
const CPP_FLAGS: [&str; 1] = ["-std=gnu++20"];
/// The stack is as large as a native one, and comes first so that overflowing it traps.
const WASM_FLAGS: [&str; 2] =
    ["-mexec-model=reactor", "-Wl,--strip-debug,--stack-first,-z,stack-size=8388608"];
/// A function that is never defined is an error at once, and no first call has to look one up. The wrappers are in
/// library.h.
pub const LINUX_FLAGS: [&str; 2] = [
    "-Wl,--no-undefined,-z,now",
    "-Wl,--wrap=getrandom,--wrap=getentropy,--wrap=_ZNSt13random_device9_M_getvalEv",
];

/// `CompileJob` in www/compiler/clang.mjs.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Job {
    pub file_name: &'static str,
    pub source: String,
    pub flags: Vec<String>,
}

impl Job {
    pub fn of(program: &Snippet) -> Job {
        let (file_name, own_flags) = if program.language == Language::Cpp {
            ("snippet.cpp", &CPP_FLAGS[..])
        } else {
            ("snippet.c", &C_FLAGS[..])
        };
        Job {
            file_name,
            source: source(program),
            flags: FLAGS.iter().chain(own_flags).map(|&flag| flag.into()).collect(),
        }
    }

    pub fn for_wasm(program: &Snippet) -> Job {
        let mut job = Job::of(program);
        job.flags.extend(WASM_FLAGS.map(String::from));
        job
    }
}

/// Adds an `each` to the source, and gives the name of its function.
fn add_each(text: &mut String, each: Piece) -> String {
    let function = format!("tickbench_{}", each.file.replace('-', "_"));
    let _ = write!(text, "static void {function}(void) {{\n{}", each.placed(each.code, "}"));
    function
}

fn source(program: &Snippet) -> String {
    let is_c = program.language == Language::C;
    let mut text = include_str!("prelude.h").to_owned() + &params(program);
    text += &Piece::setup(program).placed(&program.setup, ";");
    let shared_each = Piece::shared_each(program).map_or("0".into(), |each| add_each(&mut text, each));
    let mut table = "{\"\", tickbench_timed_loop_0, 0},\n".to_owned();
    for (case, number) in program.cases.iter().zip(1..) {
        let each =
            Piece::own_each(number, case).map_or(shared_each.clone(), |each| add_each(&mut text, each));
        let body =
            Piece::body(number, case).placed(&tokens::giving_results(&case.code, program.language), "}");
        let _ = writeln!(text, "TICKBENCH_BODY({number}) {{\n{body}TICKBENCH_CASE({number})");
        let quoted: String = case.name.bytes().map(|byte| format!("\\{byte:03o}")).collect();
        let _ = writeln!(table, "{{\"{quoted}\", tickbench_timed_loop_{number}, {each}}},");
    }
    let counted_by = |param: &Option<String>| {
        let is_number =
            |name: &&String| program.params.get(*name).is_some_and(|values| param_type(values).1 != "text");
        param.as_ref().filter(is_number).map_or("-1".to_owned(), String::clone)
    };
    let setup = if is_c && !tokens::declares_setup(&program.setup) { "" } else { "setup()" };
    format!(
        "{text}static const struct tickbench_case tickbench_cases[] = {{\n{table}{{0, 0, 0}}}};\n\
         #define TICKBENCH_SETUP {setup}\n#define TICKBENCH_BYTES {}\n#define TICKBENCH_ELEMENTS {}\n{}{}",
        counted_by(&program.bytes),
        counted_by(&program.elements),
        include_str!("library.h"),
        include_str!("exports.h")
    )
}

/// Variables that are read before any constructor of the user's runs.
fn params(program: &Snippet) -> String {
    let (mut declarations, mut readings) = (String::new(), String::new());
    for (name, values) in &program.params {
        let (c_type, reader) = param_type(values);
        let place = format!("#line 1 \"{PARAM_FILE_PREFIX}{name}\"");
        let _ = writeln!(declarations, "{place}\nstatic {c_type} {name};");
        let _ = writeln!(readings, "{place}\nTICKBENCH_READ({name}, tickbench_read_{reader}, {c_type})");
    }
    format!(
        "{declarations}#line 1 \"tickbench\"\n\
         static __attribute__((constructor(101))) void tickbench_read_params(void) {{\n{readings}}}\n"
    )
}

/// Its type in C, and the name of its reader in the prelude.
fn param_type(values: &[Value]) -> (&'static str, &'static str) {
    let all = |test: fn(&Value) -> bool| values.iter().all(test);
    if all(|value| matches!(value, Value::Whole(whole) if i32::try_from(*whole).is_ok())) {
        ("int", "int")
    } else if all(|value| matches!(value, Value::Whole(_))) {
        ("long long", "long")
    } else if all(|value| matches!(value, Value::Whole(_) | Value::Number(_))) {
        ("double", "double")
    } else if all(|value| matches!(value, Value::Flag(_))) {
        ("bool", "bool")
    } else {
        ("const char *", "text")
    }
}
