//! `#[divan::bench]` and `#[divan::bench_group]`, as calls of our divan crate's `__private`.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::{Attribute, Error, Expr, GenericParam, ItemFn, ItemMod, Result, Token, Type, bracketed};

/// divan's own limit, where the constants are not written out in the attribute.
const MOST_UNSEEN_CONSTS: usize = 20;

pub struct Options {
    divan: TokenStream,
    name: Option<Expr>,
    types: Option<Vec<Type>>,
    consts: Option<Expr>,
    args: Option<Expr>,
    /// Calls on an `Options` value, for what is known only at run time.
    setters: Vec<TokenStream>,
}

impl Parse for Options {
    fn parse(input: ParseStream) -> Result<Options> {
        let mut options = Options {
            divan: quote!(::divan),
            name: None,
            types: None,
            consts: None,
            args: None,
            setters: Vec::new(),
        };
        while !input.is_empty() {
            let key = input.call(Ident::parse_any)?;
            let has_value = input.parse::<Option<Token![=]>>()?.is_some();
            if key == "types" {
                let list;
                bracketed!(list in input);
                options.types =
                    Some(Punctuated::<Type, Token![,]>::parse_terminated(&list)?.into_iter().collect());
            } else {
                options.set(&key, if has_value { input.parse()? } else { syn::parse_quote!(true) });
            }
            input.parse::<Option<Token![,]>>()?;
        }
        Ok(options)
    }
}

impl Options {
    fn set(&mut self, key: &Ident, value: Expr) {
        match (key.to_string().as_str(), value) {
            ("crate", path) => self.divan = path.into_token_stream(),
            ("name", name) => self.name = Some(name),
            ("consts", consts) => self.consts = Some(consts),
            ("args", args) => self.args = Some(args),
            ("counters", Expr::Array(list)) => {
                self.setters.extend(list.elems.iter().map(|each| quote!(.counter(#each))))
            }
            ("threads", Expr::Array(list)) => {
                let counts = list.elems.iter();
                self.setters.push(quote!(.threads::<_, 1>([#(#counts as usize),*])));
            }
            (
                "threads" | "ignore" | "counter" | "bytes_count" | "chars_count" | "cycles_count"
                | "items_count",
                value,
            ) => self.setters.push(quote!(.#key(#value))),
            // The run sizes itself. The value is still used, or its imports would draw warnings.
            ("sample_count" | "sample_size" | "min_time" | "max_time" | "skip_ext_time", value) => {
                self.setters.push(quote!(.unused(|| #value)))
            }
            (unknown, _) => {
                let refusal = format!("tickbench does not know divan's option `{unknown}`");
                self.setters.push(quote!(.unused(|| compile_error!(#refusal))))
            }
        }
    }

    /// Registers an item. `declare` is `None` for a module.
    fn entry(&self, item: &Ident, attributes: &mut Vec<Attribute>, declare: TokenStream) -> TokenStream {
        let is_ignore = |attribute: &Attribute| attribute.path().is_ident("ignore");
        let ignore = attributes.iter().any(is_ignore).then(|| quote!(.ignore(true)));
        attributes.retain(|attribute| !is_ignore(attribute));
        let Options { divan, setters, .. } = self;
        let (raw_name, plain_name) = (item.to_string(), item.unraw().to_string());
        let name = self.name.as_ref().map_or(quote!(#plain_name), ToTokens::to_token_stream);
        quote! {
            #divan::__private::inventory::submit!(#divan::__private::Entry {
                module: ::core::module_path!(),
                item: #raw_name,
                name: #name,
                line: ::core::line!(),
                options: |options| options #(#setters)* #ignore,
                declare: #declare,
            });
        }
    }
}

pub fn group(options: Options, mut module: ItemMod) -> TokenStream {
    let entry = options.entry(&module.ident, &mut module.attrs, quote!(::core::option::Option::None));
    quote!(#module #entry)
}

pub fn bench(options: Options, mut function: ItemFn) -> Result<TokenStream> {
    let types: Vec<Option<&Type>> =
        options.types.as_ref().map_or(vec![None], |types| types.iter().map(Some).collect());
    let const_type = function.sig.generics.const_params().next().map(|param| &param.ty);
    let (list, consts): (TokenStream, Vec<Option<usize>>) = match (&options.consts, const_type) {
        (None, _) => (quote!(), vec![None]),
        (Some(consts), Some(const_type)) => {
            let count = if let Expr::Array(list) = consts { list.elems.len() } else { MOST_UNSEEN_CONSTS };
            (quote!(const __CONSTS: &[#const_type] = &#consts;), (0..count).map(Some).collect())
        }
        (Some(consts), None) => return Err(Error::new_spanned(consts, "`consts` needs a const parameter")),
    };
    let instances: Vec<TokenStream> = types
        .iter()
        .flat_map(|&of_type| consts.iter().map(move |&position| (of_type, position)))
        .map(|(of_type, position)| instance(&options, &function, of_type, position))
        .collect();
    let declare = quote!(::core::option::Option::Some(|__site| { #list #(#instances)* }));
    let entry = options.entry(&function.sig.ident, &mut function.attrs, declare);
    Ok(quote!(#[allow(dead_code)] #function #entry))
}

/// Declares the function for one type and the constant at one position, once for each argument.
fn instance(
    options: &Options,
    function: &ItemFn,
    of_type: Option<&Type>,
    position: Option<usize>,
) -> TokenStream {
    let (divan, name) = (&options.divan, &function.sig.ident);
    // Past the end of the list it is compiled for the first constant, and not declared.
    let constant = position.map(|at| quote!({ __CONSTS[if #at < __CONSTS.len() { #at } else { 0 }] }));
    let generics = function.sig.generics.params.iter().filter_map(|param| match param {
        GenericParam::Type(_) => Some(of_type.to_token_stream()),
        GenericParam::Const(_) => Some(constant.to_token_stream()),
        GenericParam::Lifetime(_) => None,
    });
    let callee = quote!(#name::<#(#generics),*>);
    let arg = options.args.as_ref().map(|_| quote!(#divan::__private::Arg::get(__arg)));
    let benchmark = match function.sig.inputs.len() > usize::from(arg.is_some()) {
        true => quote!(|__bencher| { #callee(__bencher, #arg); }),
        false => quote!(|__bencher| __bencher.bench(|| #callee(#arg))),
    };
    let with_type = of_type.map(|of_type| quote!(.of_type::<#of_type>()));
    let with_const = constant.as_ref().map(|constant| quote!(.with_param("const", &#constant)));
    let site = quote!(__site.clone() #with_type #with_const);
    let declare = match &options.args {
        Some(Expr::Array(args)) if args.elems.is_empty() => quote!(),
        Some(args) => quote! {
            for __arg in #divan::__private::leak_args(#args) {
                let __benchmark: &dyn Fn(#divan::Bencher) = &#benchmark;
                #[allow(unused_imports)]
                use #divan::__private::{ByDebug as _, ByDisplay as _};
                #site.with_param("arg", &(&#divan::__private::Label(__arg)).text()).declare(__benchmark);
            }
        },
        None => quote!(#site.declare(&#benchmark);),
    };
    position.map_or(declare.clone(), |at| quote!(if #at < __CONSTS.len() { #declare }))
}
