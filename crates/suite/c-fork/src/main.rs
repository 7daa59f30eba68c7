//! Internal: the native fork of a C or C++ snippet, whose library is its argument. The command carries it ready-made,
//! so such a snippet needs no Rust compiler.

#[cfg(not(target_family = "wasm"))]
mod exports;
#[cfg(not(target_family = "wasm"))]
mod library;
#[cfg(not(target_family = "wasm"))]
mod memory;
#[cfg(not(target_family = "wasm"))]
mod registered;

fn main() {
    #[cfg(not(target_family = "wasm"))]
    tickbench::__private::start(|| Box::new(library::Cases::default()));
}
