//! Compiles a Rust snippet into a suite, and words the compiler's errors by the user's own lines.

use crate::cargo::private_paths::PrivatePaths;
use crate::cargo::{BuildSpec, Cargo, Purpose};
use crate::carried_files::{FileSections, Place};
use crate::named_crate::{MEMBER, NamedCrate};
use crate::origin::SuiteRequest;
use crate::product::{Build, Needs};
use crate::provenance::{self, Compilation};
use crate::switches::Switches;
use crate::wasm_target::first_that_suffices;
use crate::{cache, compiled_in, sources};
use anyhow::{Result, anyhow};
use cargo_metadata::diagnostic::{Diagnostic, DiagnosticSpan};
use std::cell::RefCell;
use std::path::Path;
use tickbench_model::line_map::{LineMap, UserLine};
use tickbench_model::snippet::{Snippet, Value, first_values};
use tickbench_model::source::{Module, Source};
use tickbench_model::wasi::WasmTarget;
use tickbench_os::files::write_if_changed;
use tickbench_os::say;

/// A panic knows the snippet's lines by this name: see panics.rs in `tickbench`.
const MAIN_FILE: &str = "tickbench-cases.rs";

/// For a snippet that names no crate. One copy of each generic function keeps a link short.
const OWN_WORKSPACE: &str = "[workspace]
[profile.release.package]
tickbench.codegen-units = 1
tickbench-abi.codegen-units = 1
";

/// Crates for calling JavaScript. They take a minute to compile, so only a snippet that names one gets them.
const JAVASCRIPT_CRATES: [(&str, &str); 5] = [
    ("js-sys", "'0.3'"),
    ("serde", "{ version = '1', features = ['derive'] }"),
    ("serde-wasm-bindgen", "'0.6'"),
    ("wasm-bindgen", "'WASM_BINDGEN'"),
    ("wasm-bindgen-futures", "'0.4'"),
];

/// A crate's lock file chooses its own wasm-bindgen.
fn manifest(source: &str, libraries: &Path, is_in_crate: bool) -> String {
    let ours = toml::Value::from(libraries.join("tickbench").to_string_lossy().as_ref());
    let mut manifest = format!(
        "package = {{ name = '{MEMBER}', edition = '2024' }}
        bin = [{{ name = 'snippet', path = '{MAIN_FILE}' }}]
        [dependencies]
        fastrand = {{ version = '2', default-features = false }}
        tickbench = {{ path = {ours} }}\n"
    );
    if JAVASCRIPT_CRATES.iter().any(|(name, _)| source.contains(&format!("{}::", name.replace('-', "_")))) {
        let version =
            if is_in_crate { "0.2".into() } else { format!("={}", tickbench_installer::WASM_BINDGEN) };
        manifest.extend(
            JAVASCRIPT_CRATES
                .map(|(name, entry)| format!("{name} = {}\n", entry.replace("WASM_BINDGEN", &version))),
        );
    }
    manifest
}

/// Without a `wasm_target`, it gets the first that suffices.
pub fn build(
    snippet: &Snippet,
    named_crate: Option<&NamedCrate>,
    needs: Needs,
    switches: &Switches,
    request: &SuiteRequest,
    wasm_target: Option<WasmTarget>,
) -> Result<Build> {
    anyhow::ensure!(
        named_crate.is_some() || switches.cargo_features().is_empty(),
        "a snippet has no cargo features"
    );
    check_brackets("setup", &snippet.setup)?;
    snippet.cases.iter().try_for_each(|case| check_brackets(&case.name, &case.code))?;
    let source = SuiteSource::of(snippet);
    let libraries = cache::libraries()?;
    let (own_folder, own_cargo);
    let (folder, cargo, profile) = match named_crate {
        Some(named) => (&named.folder.path, &named.cargo, named.profile.clone()),
        None => {
            own_folder = cache::folder("snippet")?;
            let path = &own_folder.path;
            own_cargo = Cargo::in_dir(path, path, needs)?;
            if !path.join("target").exists() {
                say!("Compiling tickbench for Rust snippets. This takes half a minute, once.");
            }
            (
                path,
                &own_cargo,
                provenance::profile_settings(&own_cargo.config, &path.join("Cargo.toml"), "release"),
            )
        }
    };
    let request = named_crate.map_or(request, |named| &named.request);
    let pinned = provenance::pinned_switches(switches, &profile, cargo, request);
    let switches = pinned.as_ref().unwrap_or(switches);
    let (current_dir, target_dir) = (std::env::current_dir()?, folder.join("target"));
    let (root, private_paths) = &match named_crate {
        Some(named) => named.members_mirror().map(|mirror| (mirror.dir, mirror.private_paths))?,
        None => (folder.clone(), PrivatePaths::of_build(&[&current_dir, folder], None)),
    };
    let write_workspace = |manifest: String, main: String| match named_crate {
        Some(named) => named.write_member(manifest.parse()?, MAIN_FILE, main),
        None => {
            write_if_changed(&root.join("Cargo.toml"), (manifest + OWN_WORKSPACE).as_bytes())?;
            write_if_changed(&root.join(MAIN_FILE), main.as_bytes())
        }
    };
    let inputs = RefCell::new(Vec::new());
    let compile = |wasm: Option<WasmTarget>, purpose: Purpose| {
        let mut main = source.0.text().to_owned();
        let mut manifest = manifest(&main, &libraries, named_crate.is_some());
        if let Some(allocator) = BuildSpec::allocator_of(switches, wasm, purpose)? {
            manifest += &allocator.manifest_lines();
            main += &allocator.source_lines();
        }
        write_workspace(manifest, main)?;
        let counting = (purpose == Purpose::CountingAllocations)
            .then(|| "--features=tickbench/count-allocations".into());
        let compiled = cargo.build(&BuildSpec {
            manifest: &root.join("Cargo.toml"),
            target_dir: &target_dir,
            profile: "release",
            arguments: [format!("--package={MEMBER}")].into_iter().chain(counting).collect(),
            wasm,
            purpose,
            switches,
            request,
            private_paths,
            unstable_crates: &[],
            is_quiet: true,
        })?;
        if let Some(path) = compiled.executable() {
            inputs.borrow_mut().extend(sources::read_for(&compiled.artifacts, root));
            return Ok((path, compiled));
        }
        let is_in_snippet = compiled.errors.iter().any(|error| error.package_id.repr.contains(MEMBER));
        let errors: Vec<String> = compiled.diagnostics().map(|error| source.explain(&error)).collect();
        Err(match named_crate {
            Some(named) if !is_in_snippet => named.why_broken(&compiled, wasm.is_some()).into(),
            _ if errors.is_empty() => anyhow!("the build failed: {}", compiled.cause(|_| true)),
            _ => anyhow!(errors.join("\n\n")),
        })
    };
    let program = |purpose: Purpose| {
        let (path, compiled) = compile(None, purpose)?;
        cargo.program(&path, &compiled, folder)
    };
    let module = |target: WasmTarget, purpose: Purpose| -> Result<Vec<u8>> {
        let (path, compiled) = compile(Some(target), purpose)?;
        let mut module = cargo.module(&path, private_paths)?;
        compiled_in::list_in(&mut module, &path, &compiled.artifacts, root);
        Ok(module)
    };

    let mut build =
        Build { has_pinned_units: pinned.is_some(), compiler: cargo.compiler.clone(), ..Build::default() };
    let mut counting = Build::default();
    if needs.native {
        build.native = Ok(program(Purpose::Timing)?);
        if request.counts_allocations {
            counting.native = program(Purpose::CountingAllocations).map_err(Into::into);
        }
    }
    if needs.wasm {
        let timed = |target| module(target, Purpose::Timing);
        let timed = match wasm_target {
            Some(target) => timed(target)?,
            None => first_that_suffices("The snippet", Ok(timed(WasmTarget::Plain)?), timed)?,
        };
        let groups = Some(snippet.manifest().groups);
        let place =
            Place { folder: &current_dir, private_paths, variables: Vec::new(), is_own_api: true, groups };
        let files = FileSections::for_module(&timed, &place)?;
        let with_files = |module: Vec<u8>| Source::Module(Module(files.added_to(&module)));
        if request.counts_allocations {
            counting.browser =
                module(WasmTarget::of(&timed), Purpose::CountingAllocations).ok().map(with_files);
        }
        build.browser = Some(with_files(timed));
    }
    let compilation = Compilation::of(std::slice::from_ref(&build), cargo, switches, profile);
    build.description = provenance::describe(request, Some(compilation));
    build.add_counting(counting);
    build.inputs = inputs.into_inner();
    Ok(build)
}

/// A bracket that is left open would pair with one of ours, and the compiler would point at our code.
fn check_brackets(piece: &str, code: &str) -> Result<()> {
    let Err(error) = code.parse::<proc_macro2::TokenStream>() else { return Ok(()) };
    let start = error.span().start();
    let line = code.lines().nth(start.line.saturating_sub(1)).unwrap_or_default();
    let cause = match line.chars().nth(start.column) {
        Some(open @ ('{' | '(' | '[')) => format!("this `{open}` is never closed"),
        Some(close @ ('}' | ')' | ']')) => format!("this `{close}` does not match what was opened"),
        _ => "a string or comment is never closed, or a character does not belong in Rust".into(),
    };
    Err(anyhow!("{cause}\n{piece}, line {}:\n    {line}\n    {}^", start.line, " ".repeat(start.column)))
}

/// The source file that holds a snippet.
struct SuiteSource(LineMap);

impl SuiteSource {
    fn of(snippet: &Snippet) -> SuiteSource {
        let mut source = LineMap::default();
        // What std does around `main` is of no use in wasm, and would lengthen a link.
        source.add("#![cfg_attr(target_os = \"unknown\", no_main)]");
        source.add("#![allow(unused)]\nuse tickbench::snippet::{Described as _, Undescribed as _};\nuse tickbench::*;");
        source.add("fn __set_up(__bench: &mut tickbench::Bench, __case: usize) {");
        // A case with `calls_iter` reads its params itself, with the types that it wants.
        for (name, values) in
            snippet.params.iter().filter(|_| !snippet.cases.iter().all(|case| case.calls_iter))
        {
            source.add(&format!("let r#{name} = {};", param_expression(name, &first_values(values))));
        }
        for (method, param) in [("bytes", &snippet.bytes), ("elements", &snippet.elements)] {
            let call = param.as_ref().map(|param| format!("__bench.{method}(__bench.param({param:?}));"));
            source.add(&call.unwrap_or_default());
        }
        source.add_piece("setup", &snippet.setup);
        source.add("; match __case {");
        for (index, case) in snippet.cases.iter().enumerate() {
            let (before, after) = match case.calls_iter {
                true => ("{ let b = __bench;", "; }"),
                false => (
                    "tickbench::snippet::iter(__bench, #[inline(always)] move |__answer| { let __output = tickbench::snippet::call(#[inline(always)] || {",
                    "}); match __answer { Some(answer) => (&tickbench::snippet::Output(&__output)).describe(answer), None => { tickbench::black_box(__output); } } }),",
                ),
            };
            source.add(&format!("{index} => {before}"));
            source.add_piece(&case.name, &case.code);
            source.add(after);
        }
        let names: Vec<&String> = snippet.cases.iter().map(|case| &case.name).collect();
        let pieces = source.line_ranges();
        source.add(&format!(
            "_ => {{}} }} }}
             tickbench::__count_allocations!();
             fn main() {{
                 snippet::set_pieces(&{pieces:?});
                 __private::start(|| Box::new(snippet::Cases {{ names: &{names:?}, set_up: __set_up }}));
             }}
             #[cfg(target_os = \"unknown\")] #[unsafe(export_name = \"main\")]
             extern \"C\" fn __main(_: i32, _: i32) -> i32 {{ main(); 0 }}"
        ));
        SuiteSource(source)
    }

    fn place(&self, span: &DiagnosticSpan) -> Option<String> {
        if !span.file_name.ends_with(MAIN_FILE) {
            return self.place(&span.expansion.as_ref()?.span);
        }
        let UserLine { piece, line } = self.0.place_of(span.line_start)?;
        let marker = " ".repeat(span.column_start.saturating_sub(1))
            + &"^".repeat(span.column_end.saturating_sub(span.column_start).max(1));
        let (code, label) = (&span.text.first()?.text, span.label.as_deref().unwrap_or(""));
        Some(format!("{piece}, line {line}:\n    {code}\n    {marker} {label}"))
    }

    fn explain(&self, error: &Diagnostic) -> String {
        let mut spans: Vec<&DiagnosticSpan> = error.spans.iter().collect();
        spans.sort_by_key(|span| !span.is_primary);
        let places = spans.into_iter().filter_map(|span| self.place(span));
        let hints = error
            .children
            .iter()
            .filter(|child| !child.message.contains("__"))
            .take(2)
            .map(|child| format!("hint: {}", child.message));
        [error.message.clone()].into_iter().chain(places).chain(hints).collect::<Vec<_>>().join("\n")
    }
}

/// A number's type is inferred from its use, as a literal's would be, but its value stays opaque.
fn param_expression(name: &str, values: &[Value]) -> String {
    let all = |test: fn(&Value) -> bool| values.iter().all(test);
    let literal = if all(|value| matches!(value, Value::Whole(whole) if i32::try_from(*whole).is_ok())) {
        "0"
    } else if all(|value| matches!(value, Value::Whole(_))) {
        "0_i64"
    } else if all(|value| matches!(value, Value::Whole(_) | Value::Number(_))) {
        "0.0"
    } else if all(|value| matches!(value, Value::Flag(_))) {
        "false"
    } else {
        return format!("&*__bench.param::<String>({name:?}).leak()");
    };
    format!("if false {{ {literal} }} else {{ __bench.param({name:?}) }}")
}
