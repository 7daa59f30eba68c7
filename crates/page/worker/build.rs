//! Assembles the probe that tells an engine's baseline tier from its optimising one.

fn main() {
    // Only an optimising compiler sees that `padded` throws its square roots away. There are enough
    // of them to stand out on a processor that starts one every other cycle.
    let function = |name: &str, padding: &str| {
        format!(
            r#"(func (export "{name}") (param $n i32) (result i32) (local $x i32)
                 (loop {padding}
                   (local.set $x (i32.mul (i32.xor (local.get $x) (local.get $n)) (i32.const 31337)))
                   (br_if 0 (local.tee $n (i32.sub (local.get $n) (i32.const 1)))))
                 local.get $x)"#
        )
    };
    let padding = format!("local.get $n f64.convert_i32_s {} drop", "f64.sqrt ".repeat(24));
    let module =
        wat::parse_str(format!("(module {} {})", function("plain", ""), function("padded", &padding)));
    let path = std::path::Path::new(&std::env::var_os("OUT_DIR").expect("cargo sets it")).join("probe.wasm");
    std::fs::write(path, module.expect("the probe is valid WAT")).expect("OUT_DIR is writable");
    println!("cargo::rerun-if-changed=build.rs");
}
