//! The source file that holds a snippet's own code.

use super::pieces::{PARAM_FILE_PREFIX, Piece};
use super::tokens;
use std::fmt::Write;
use tickbench_abi::protocol::Language;
use tickbench_model::snippet::{Snippet, Value};

pub const LINKAGE: &str = include_str!("linkage.h");
pub const LIBRARY: &str = include_str!("library.h");

/// Adds an `each` to the source, and gives the name of its function.
fn add_each(text: &mut String, each: Piece) -> String {
    let function = format!("tickbench_{}", each.file.replace('-', "_"));
    let _ = write!(text, "static void {function}(void) {{\n{}", each.placed(each.code, ";}"));
    function
}

pub fn source(program: &Snippet) -> String {
    if program.registers_cases() {
        return Piece::setup(program).placed(&program.setup, "");
    }
    let is_c = program.language == Language::C;
    let mut text = [LINKAGE, include_str!("prelude.h"), &params(program)].concat();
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
        LIBRARY,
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
