//! A first snippet for a crate, which calls its exports from Rust and through their glue.

use crate::cargo::Cargo;
use crate::exports::{self, Export};
use crate::named_crate::library_in;
use crate::product::Needs;
use anyhow::Result;
use std::path::Path;
use toml::Value;

/// Each has two cases, and a set holds 24.
const MOST_CALLED: usize = 12;

const TYPED_ARRAYS: [(&str, &str); 10] = [
    ("u8", "Uint8Array"),
    ("i8", "Int8Array"),
    ("u16", "Uint16Array"),
    ("i16", "Int16Array"),
    ("u32", "Uint32Array"),
    ("i32", "Int32Array"),
    ("usize", "Uint32Array"),
    ("isize", "Int32Array"),
    ("f32", "Float32Array"),
    ("f64", "Float64Array"),
];

/// How Rust passes a number, and anything else that wasm takes without glue.
const BY_VALUE: &str = "{}";

/// A made-up value, the same in both languages.
struct Argument {
    rust_value: String,
    /// How Rust passes its variable, which stands for `{}`.
    rust_use: &'static str,
    js_value: String,
}

fn argument(of_type: &str) -> Option<Argument> {
    let made = |rust_value: &str, rust_use, js_value: &str| {
        Some(Argument { rust_value: rust_value.into(), rust_use, js_value: js_value.into() })
    };
    let text = ("String::from_iter(\"a b c \".chars().cycle().take(len))", "''.padEnd(len, 'a b c ')");
    let lists = [
        ("&[", "]", "&{}[..]"),
        ("&mut [", "]", "&mut {}[..]"),
        ("Vec<", ">", "{}.clone()"),
        ("Box<[", "]>", "{}.clone().into()"),
    ];
    for (opening, closing, rust_use) in lists {
        let element = of_type.strip_prefix(opening).and_then(|rest| rest.strip_suffix(closing));
        if let Some((element, array)) = TYPED_ARRAYS.iter().find(|(known, _)| Some(*known) == element) {
            let rust_value = format!("Vec::from_iter((0..len).map(|i: usize| (i % 100) as {element}))");
            return made(
                &rust_value,
                rust_use,
                &format!("{array}.from({{ length: len }}, (_, i) => i % 100)"),
            );
        }
    }
    match of_type {
        "&str" => made(text.0, "&{}", text.1),
        "String" => made(text.0, "{}.clone()", text.1),
        "bool" => made("true", BY_VALUE, "true"),
        "u64" | "i64" => made(&format!("10_{of_type}"), BY_VALUE, "10n"),
        _ if TYPED_ARRAYS.iter().any(|(known, _)| *known == of_type) => {
            made(&format!("10_{of_type}"), BY_VALUE, "10")
        }
        _ => None,
    }
}

fn arguments_of(export: &Export) -> Option<Vec<Argument>> {
    export.argument_types.iter().map(|text| argument(text)).collect()
}

/// A line for each argument, from its variable's name.
fn for_each(arguments: &[Argument], line: impl Fn(String, &Argument) -> String) -> Vec<String> {
    let variable =
        |position: usize| if position == 0 { "arg".to_owned() } else { format!("arg{}", position + 1) };
    arguments.iter().enumerate().map(|(position, argument)| line(variable(position), argument)).collect()
}

fn case(name: String, language: &str, setup: &[String], code: String) -> String {
    let [name, setup, code] = [name, setup.join("\n"), code].map(Value::from);
    format!("\n[[case]]\nname = {name}\nlanguage = \"{language}\"\nsetup = {setup}\ncode = {code}\n")
}

fn rust_case(export: &Export, arguments: &[Argument], library: &str) -> Option<String> {
    let path = export.rust_path.as_ref().filter(|_| !export.is_async)?;
    let setup = for_each(arguments, |name, argument| {
        format!(
            "let {}{name} = {};",
            if argument.rust_use.contains("mut") { "mut " } else { "" },
            argument.rust_value
        )
    });
    let passed = for_each(arguments, |name, argument| {
        format!("black_box({})", argument.rust_use.replace("{}", &name))
    });
    Some(case(
        format!("{} inside", export.name),
        "rust",
        &setup,
        format!("{library}::{path}({})", passed.join(", ")),
    ))
}

fn js_case(export: &Export, arguments: &[Argument], package: &str) -> Option<String> {
    let is_callable = export.has_glue || arguments.iter().all(|argument| argument.rust_use == BY_VALUE);
    let js_name = export.js_name.as_ref().filter(|_| is_callable)?;
    let mut setup = for_each(arguments, |name, argument| format!("const {name} = {};", argument.js_value));
    let passed = for_each(arguments, |name, _| name).join(", ");
    let (imported, code) = match &export.class {
        None => {
            (js_name, format!("return {}{js_name}({passed});", if export.is_async { "await " } else { "" }))
        }
        Some(class) if export.is_constructor => (class, format!("new {class}({passed}).free();")),
        Some(_) => return None,
    };
    setup.insert(0, format!("import {{ {imported} }} from '{package}';"));
    let way = if export.has_glue { "through the glue" } else { "from JavaScript" };
    Some(case(format!("{} {way}", export.full_name()), "js", &setup, code))
}

/// The text for a snippet file at `path`, if that lies in a crate that has a library. If no call of it can be made up,
/// the cases are those of `example`.
pub fn snippet_for_crate(path: &Path, example: &str) -> Result<Option<String>> {
    let path = crate::paths::tidied(&std::path::absolute(path)?);
    let Some((steps_up, crate_dir)) =
        path.ancestors().skip(1).enumerate().find(|(_, dir)| dir.join("Cargo.toml").exists())
    else {
        return Ok(None);
    };
    let crate_dir = &dunce::canonicalize(crate_dir)?;
    let metadata = Cargo::in_dir(crate_dir, crate_dir, Needs::NATIVE)?.metadata()?;
    let Ok((package, library)) = library_in(&metadata, crate_dir) else { return Ok(None) };
    let mut exports = exports::of_library(library.src_path.as_std_path());
    if exports.iter().any(|export| export.js_name.is_some()) {
        exports.retain(|export| export.js_name.is_some());
    }
    let (mut called, mut left_out, mut has_len) = (Vec::new(), Vec::new(), false);
    for export in &exports {
        let arguments = arguments_of(export).filter(|_| called.len() < MOST_CALLED);
        let in_rust =
            arguments.as_ref().and_then(|all| rust_case(export, all, &library.name.replace('-', "_")));
        let in_js = arguments.as_ref().and_then(|all| js_case(export, all, &package.name));
        if in_rust.is_none() && in_js.is_none() {
            left_out.push(export.full_name());
            continue;
        }
        has_len |= arguments.iter().flatten().any(|argument| argument.rust_use != BY_VALUE);
        called.push(in_rust.unwrap_or_default() + &in_js.unwrap_or_default());
    }
    let mut text =
        format!("crate = \"{}\"\n", if steps_up == 0 { ".".into() } else { vec![".."; steps_up].join("/") });
    if !left_out.is_empty() {
        text += &format!("# No call was written for {}.\n", left_out.join(", "));
    }
    if called.is_empty() {
        return Ok(Some(text + example));
    }
    text += "# Give these cases real inputs, keep the ones to compare, and add a rival in JavaScript. The first is the baseline.\n";
    if has_len {
        text += "\n[params]\n# A range, as \"1..64k\", finds the size at which rivals cross.\nlen = 1000\n";
    }
    Ok(Some(text + &called.concat()))
}
