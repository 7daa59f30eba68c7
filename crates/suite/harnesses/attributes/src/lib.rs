//! Internal: the attributes of divan and wasm-bindgen-test. Each keeps its item, and registers it.

mod divan;

use proc_macro::TokenStream;
use quote::quote;
use syn::{ItemFn, ItemMod, parse_macro_input};

#[proc_macro_attribute]
pub fn divan_bench(options: TokenStream, item: TokenStream) -> TokenStream {
    let (options, function) =
        (parse_macro_input!(options as divan::Options), parse_macro_input!(item as ItemFn));
    divan::bench(options, function).unwrap_or_else(syn::Error::into_compile_error).into()
}

#[proc_macro_attribute]
pub fn divan_bench_group(options: TokenStream, item: TokenStream) -> TokenStream {
    divan::group(parse_macro_input!(options as divan::Options), parse_macro_input!(item as ItemMod)).into()
}

#[proc_macro_attribute]
pub fn wasm_bindgen_bench(_: TokenStream, item: TokenStream) -> TokenStream {
    let function = parse_macro_input!(item as ItemFn);
    let (name, wait) = (&function.sig.ident, function.sig.asyncness.map(|_| quote!(.await)));
    quote! {
        #function
        ::wasm_bindgen_test::__common::inventory::submit!(::wasm_bindgen_test::__common::Registered {
            path: ::core::concat!(::core::module_path!(), "::", ::core::stringify!(#name)),
            line: ::core::line!(),
            declare: || ::std::boxed::Box::pin(async { #name(&mut ::core::default::Default::default()) #wait; }),
        });
    }
    .into()
}

/// Tests are compiled, as `cargo bench` compiles them, and not run.
#[proc_macro_attribute]
pub fn wasm_bindgen_test(_: TokenStream, item: TokenStream) -> TokenStream {
    let mut function = parse_macro_input!(item as ItemFn);
    function
        .attrs
        .retain(|attribute| !["ignore", "should_panic"].iter().any(|name| attribute.path().is_ident(name)));
    quote!(#[allow(dead_code)] #function).into()
}
