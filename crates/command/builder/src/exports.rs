//! What a crate offers its callers, read from its source.

use crate::swap::is_library;
use cargo_metadata::Package;
use proc_macro2::{TokenStream, TokenTree};
use std::path::Path;
use syn::{
    Attribute, FnArg, GenericArgument, ImplItem, Item, Meta, PathArguments, Signature, Type, UseTree,
    Visibility,
};

pub struct Export {
    pub name: String,
    /// From the crate's root, for a function that Rust can call from outside.
    pub rust_path: Option<String>,
    /// If JavaScript can call it.
    pub js_name: Option<String>,
    /// For a method or a constructor: its class, as JavaScript names it.
    pub class: Option<String>,
    /// Each one's type, as `&[u8]`. `self` is none of them.
    pub argument_types: Vec<String>,
    pub is_async: bool,
    pub has_glue: bool,
    pub is_constructor: bool,
}

fn add_words(tokens: TokenStream, words: &mut Vec<String>) {
    for token in tokens {
        match token {
            TokenTree::Group(group) => add_words(group.stream(), words),
            TokenTree::Punct(_) => {}
            word => words.push(word.to_string().trim_matches('"').to_owned()),
        }
    }
}

/// The words of `#[wasm_bindgen(…)]`, if an item has that, be it under `cfg_attr`.
fn bindgen_words(attributes: &[Attribute]) -> Option<Vec<String>> {
    let mut words = Vec::new();
    for attribute in attributes {
        let mut own = Vec::from_iter(attribute.path().segments.last().map(|last| last.ident.to_string()));
        if let Meta::List(list) = &attribute.meta {
            add_words(list.tokens.clone(), &mut own);
        }
        if own.iter().any(|word| word == "wasm_bindgen") {
            words.extend(own);
        }
    }
    (!words.is_empty()).then_some(words)
}

fn word_after(words: &[String], key: &str) -> Option<String> {
    words.iter().skip_while(|word| *word != key).nth(1).cloned()
}

/// Without lifetimes and the modules of its names.
fn type_text(of: &Type) -> String {
    match of {
        Type::Reference(to) => {
            format!("&{}{}", if to.mutability.is_some() { "mut " } else { "" }, type_text(&to.elem))
        }
        Type::Slice(slice) => format!("[{}]", type_text(&slice.elem)),
        Type::Path(path) => {
            let Some(last) = path.path.segments.last() else { return "_".into() };
            match &last.arguments {
                PathArguments::AngleBracketed(inner) => match inner.args.first() {
                    Some(GenericArgument::Type(first)) => format!("{}<{}>", last.ident, type_text(first)),
                    _ => last.ident.to_string(),
                },
                _ => last.ident.to_string(),
            }
        }
        _ => "_".into(),
    }
}

fn export(signature: &Signature, words: Option<Vec<String>>) -> Export {
    let name = signature.ident.to_string();
    let type_of =
        |input: &FnArg| if let FnArg::Typed(typed) = input { Some(type_text(&typed.ty)) } else { None };
    let js_name = match &words {
        Some(words) => Some(word_after(words, "js_name").unwrap_or(name.clone())),
        None => signature.abi.as_ref().map(|_| name.clone()),
    };
    Export {
        name,
        rust_path: None,
        js_name,
        class: None,
        argument_types: signature.inputs.iter().filter_map(type_of).collect(),
        is_async: signature.asyncness.is_some(),
        has_glue: words.is_some(),
        is_constructor: words.is_some_and(|words| words.contains(&"constructor".into())),
    }
}

/// Whether `use` passes on this name of that module.
fn passes_on(tree: &UseTree, module: &str, name: &str, is_in_module: bool) -> bool {
    match tree {
        UseTree::Path(path) => passes_on(&path.tree, module, name, path.ident == module),
        UseTree::Group(group) => group.items.iter().any(|tree| passes_on(tree, module, name, is_in_module)),
        UseTree::Name(leaf) => is_in_module && leaf.ident == name,
        UseTree::Glob(_) => is_in_module,
        UseTree::Rename(_) => false,
    }
}

fn is_public(visibility: &Visibility) -> bool {
    matches!(visibility, Visibility::Public(_))
}

fn items_in(file: &Path) -> Option<Vec<Item>> {
    Some(syn::parse_file(&std::fs::read_to_string(file).ok()?).ok()?.items)
}

/// With their paths from the module that has `siblings` as its items.
fn exports_of_module(module: &syn::ItemMod, siblings: &[Item], dir: &Path) -> Vec<Export> {
    let name = module.ident.to_string();
    let own_dir = dir.join(&name);
    let in_file = || items_in(&own_dir.with_extension("rs")).or_else(|| items_in(&own_dir.join("mod.rs")));
    let inner = match &module.content {
        Some((_, inline)) => exports_among(inline, &own_dir),
        None => exports_among(&in_file().unwrap_or_default(), &own_dir),
    };
    let from_outside = |path: String| {
        let first = path.split("::").next().unwrap_or_default();
        let passes_it_on = |item: &Item| matches!(item, Item::Use(line) if is_public(&line.vis) && passes_on(&line.tree, &name, first, false));
        if siblings.iter().any(passes_it_on) {
            Some(path)
        } else {
            is_public(&module.vis).then(|| format!("{name}::{path}"))
        }
    };
    inner.into_iter().map(|own| Export { rust_path: own.rust_path.and_then(from_outside), ..own }).collect()
}

/// `dir` holds the files of the modules among these items.
fn exports_among(items: &[Item], dir: &Path) -> Vec<Export> {
    let mut all = Vec::new();
    for item in items {
        match item {
            Item::Fn(function) if is_public(&function.vis) => {
                let words = bindgen_words(&function.attrs);
                if words.as_ref().is_none_or(|words| !words.contains(&"start".into())) {
                    let own = export(&function.sig, words);
                    all.push(Export { rust_path: Some(own.name.clone()), ..own });
                }
            }
            Item::Impl(block) => {
                let Some(words) = bindgen_words(&block.attrs) else { continue };
                let class = word_after(&words, "js_class").unwrap_or(type_text(&block.self_ty));
                for item in &block.items {
                    let ImplItem::Fn(method) = item else { continue };
                    let own = export(&method.sig, Some(bindgen_words(&method.attrs).unwrap_or_default()));
                    all.extend(is_public(&method.vis).then(|| Export { class: Some(class.clone()), ..own }));
                }
            }
            Item::Mod(module) => all.extend(exports_of_module(module, items, dir)),
            _ => {}
        }
    }
    all
}

/// Its public functions, and the methods that have glue. What a macro writes is not seen.
pub fn of_library(main_file: &Path) -> Vec<Export> {
    exports_among(&items_in(main_file).unwrap_or_default(), main_file.parent().unwrap_or(main_file))
}

impl Export {
    pub fn full_name(&self) -> String {
        self.class.as_ref().map_or(self.name.clone(), |class| format!("{class}.{}", self.name))
    }
}

/// For a run of a package's own benchmarks, which call it from Rust.
pub fn note_of_glue(package: &Package) -> Option<String> {
    const MOST_NAMED: usize = 3;
    package.dependencies.iter().find(|dependency| dependency.name == "wasm-bindgen")?;
    let library = package.targets.iter().find(|target| is_library(target) || target.is_cdylib())?;
    let exports = of_library(library.src_path.as_std_path());
    let names: Vec<String> = exports.iter().filter(|export| export.has_glue).map(Export::full_name).collect();
    let more = if names.len() > MOST_NAMED {
        format!(" and {} more", names.len() - MOST_NAMED)
    } else {
        String::new()
    };
    (!names.is_empty()).then(|| {
        format!(
            "`{}` exports {}{more} to JavaScript, whose callers also pay for the glue. That is not in these figures. To time it, run `tickbench new x.toml` in the crate.",
            package.name,
            names[..names.len().min(MOST_NAMED)].join(", ")
        )
    })
}
