//! The flags of the `wasm-bindgen` command that trunk and tickbench use, on the library behind it.
//! That builds in a fraction of the time, in whichever version a module needs.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (mut bindgen, mut out_dir) = (wasm_bindgen_cli_support::Bindgen::new(), String::new());
    bindgen.omit_default_module_path(false);
    for argument in std::env::args().skip(1) {
        match argument.split_once('=').unwrap_or((&argument, "")) {
            ("--version", _) => return Ok(println!("wasm-bindgen {}", env!("CARGO_PKG_VERSION"))),
            ("--target", "web") => drop(bindgen.web(true)?),
            ("--target", "no-modules") => drop(bindgen.no_modules(true)?),
            ("--target", "bundler") => drop(bindgen.bundler(true)?),
            ("--out-dir", dir) => out_dir = dir.to_owned(),
            ("--out-name", name) => drop(bindgen.out_name(name)),
            ("--no-typescript", _) => {}
            (flag, _) if flag.starts_with("--") => return Err(format!("{argument} is not supported").into()),
            _ => drop(bindgen.input_path(&argument)),
        }
    }
    Ok(bindgen.generate(out_dir)?)
}
