//! Finding functions in Rust source, and replacing their bodies.

pub mod imports;
pub mod kernel;
pub mod names;
pub mod parts;
pub mod paths;
pub mod pieces;
pub mod words;

use std::ops::Range;

use anyhow::{Context, Result};
use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Block, FnArg, ImplItem, Item, Signature, TraitItem, Type};

/// A file that parses.
pub struct Source {
    pub text: String,
    pub functions: Vec<Function>,
    /// The file's `use` lines, as a block would have to repeat them.
    pub imports: String,
}

pub struct Function {
    /// `name`, `Type::name`, `Trait::name`, or `name.wgsl` for a whole [`kernel`].
    pub name: String,
    /// The types that it takes and returns, which its callers rely on.
    pub types: String,
    /// The pattern of each parameter, such as `mut total` or `& self`.
    pub parameters: Vec<String>,
    /// Where its signature is in the text.
    pub signature: Range<usize>,
    /// Where its body is in the text, braces included.
    pub body: Range<usize>,
    /// Where its first statement may go: after the brace and any inner attributes.
    pub start: usize,
    /// What is between the braces, without comments or line breaks.
    pub code: String,
    /// The body is one `todo!` and nothing else.
    pub is_blank: bool,
    /// It is in an `impl Trait for Type`.
    pub implements_trait: bool,
}

impl Source {
    /// Rust or WGSL, as the end of `path` says.
    pub fn read(path: &str, text: &str) -> Result<Self> {
        let Some(name) = kernel::name(path) else {
            return Self::parse(text);
        };
        let text = text.trim_start_matches('\u{feff}');
        Ok(Self {
            text: text.to_owned(),
            functions: vec![kernel::as_function(name, text)],
            imports: String::new(),
        })
    }

    pub fn parse(text: &str) -> Result<Self> {
        let text = text.trim_start_matches('\u{feff}');
        let mut file: syn::File = syn::parse_str(text)?;
        file.items.retain(|item| !is_unit_test(item));
        let (mut functions, mut imports) = (Vec::new(), String::new());
        for item in &file.items {
            match item {
                Item::Use(syn::ItemUse {
                    attrs,
                    leading_colon,
                    tree,
                    ..
                }) => {
                    let conditions = attrs
                        .iter()
                        .filter(|attribute| attribute.path().is_ident("cfg"));
                    imports += &quote!(#(#conditions)* use #leading_colon #tree;).to_string();
                }
                Item::Fn(item) => {
                    functions.push(Function::new(None, &item.attrs, &item.sig, &item.block))
                }
                Item::Impl(block) => {
                    let Type::Path(owner) = &*block.self_ty else {
                        continue;
                    };
                    let owner = owner.path.segments.last().map(|segment| &segment.ident);
                    functions.extend(block.items.iter().filter_map(|item| match item {
                        ImplItem::Fn(item) => Some(Function {
                            implements_trait: block.trait_.is_some(),
                            ..Function::new(owner, &item.attrs, &item.sig, &item.block)
                        }),
                        _ => None,
                    }));
                }
                Item::Trait(block) => {
                    functions.extend(block.items.iter().filter_map(|item| match item {
                        TraitItem::Fn(item) => Some(Function::new(
                            Some(&block.ident),
                            &item.attrs,
                            &item.sig,
                            item.default.as_ref()?,
                        )),
                        _ => None,
                    }));
                }
                _ => {}
            }
        }
        Ok(Self {
            text: text.to_owned(),
            functions,
            imports,
        })
    }

    pub fn function(&self, name: &str) -> Result<&Function> {
        let named = self.functions.iter().filter(|found| found.name == name);
        // A student may add an `impl Add` above the type's own `add`.
        let found = named.min_by_key(|function| function.implements_trait);
        found.with_context(|| format!("there is no function `{name}`"))
    }

    /// The text, with a new body, braces included, for each function that `replace` has one for.
    pub fn splice(&self, mut replace: impl FnMut(&Function) -> Option<String>) -> String {
        let mut text = self.text.clone();
        for function in self.functions.iter().rev() {
            if let Some(body) = replace(function) {
                text.replace_range(function.body.clone(), &body);
            }
        }
        text
    }

    /// The spaces that begin the line on which `function` does.
    pub fn margin(&self, function: &Function) -> &str {
        let line = self.text[..function.signature.start]
            .rsplit('\n')
            .next()
            .unwrap_or_default();
        &line[..line.len() - line.trim_start().len()]
    }

    /// The text of `function` from its signature up to `end`, moved to the left edge.
    pub fn excerpt(&self, function: &Function, end: usize) -> String {
        let text = &self.text[function.signature.start..end];
        text.replace(&format!("\n{}", self.margin(function)), "\n")
    }
}

/// A student's own unit tests are no part of their solution.
pub fn is_unit_test(item: &Item) -> bool {
    let code = item.to_token_stream().to_string();
    code.starts_with("# [cfg (test)]") || code.starts_with("# [test]")
}

/// Each name that is called or is part of a path, as often as it is.
pub fn used_names(tokens: TokenStream, in_path: bool) -> Vec<String> {
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    let colon =
        |at| matches!(tokens.get(at), Some(TokenTree::Punct(mark)) if mark.as_char() == ':');
    let names = |(at, token): (usize, &TokenTree)| {
        let after_path = at >= 2 && colon(at - 1) && colon(at - 2);
        match token {
            TokenTree::Group(group) => used_names(group.stream(), after_path),
            TokenTree::Ident(ident) => {
                let called = matches!(tokens.get(at + 1),
                    Some(TokenTree::Group(group)) if group.delimiter() == Delimiter::Parenthesis);
                let used = called || in_path || after_path || (colon(at + 1) && colon(at + 2));
                Vec::from_iter(used.then(|| ident.unraw().to_string()))
            }
            _ => Vec::new(),
        }
    };
    tokens.iter().enumerate().flat_map(names).collect()
}

impl Function {
    pub fn has_parameter(&self, pattern: &str) -> bool {
        self.parameters.iter().any(|own| own == pattern)
    }

    fn new(
        owner: Option<&syn::Ident>,
        attributes: &[syn::Attribute],
        signature: &Signature,
        block: &Block,
    ) -> Self {
        let (mut types, mut parameters) = (TokenStream::new(), Vec::new());
        for input in &signature.inputs {
            parameters.push(match input {
                FnArg::Typed(input) => input.pat.to_token_stream().to_string(),
                FnArg::Receiver(receiver) => receiver.to_token_stream().to_string(),
            });
            match input {
                FnArg::Typed(input) => input.ty.to_tokens(&mut types),
                FnArg::Receiver(receiver) => receiver.to_tokens(&mut types),
            }
        }
        signature.output.to_tokens(&mut types);
        let code: TokenStream = block.stmts.iter().map(ToTokens::to_token_stream).collect();
        let code = code.to_string();
        let only_macro = syn::parse_str::<syn::Macro>(code.trim_end_matches(';'));
        let body = block.brace_token.span.join().byte_range();
        // A comment's span ends before its line does, so the next statement's start is used.
        let inner = attributes
            .iter()
            .any(|attribute| attribute.span().byte_range().start > body.start);
        let first = block.stmts.first().filter(|_| inner);
        Self {
            start: first.map_or(body.start + 1, |statement| {
                statement.span().byte_range().start
            }),
            name: owner.map(|owner| format!("{owner}::")).unwrap_or_default()
                + &signature.ident.to_string(),
            types: types.to_string().trim_start_matches("mut ").into(),
            parameters,
            signature: signature.span().byte_range(),
            body,
            is_blank: only_macro.is_ok_and(|call| call.path.is_ident("todo")),
            implements_trait: false,
            code,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn splices_exactly_past_a_bom_crlf_and_unicode() {
        let text = "\u{feff}/// é ½ }\r\nfn a() { \"}\" }\r\nimpl<T> B<T> {\r\n  fn c(&self) { 1 }\r\n}\r\n";
        let source = Source::parse(text).unwrap();
        let spliced = source.splice(|function| Some(format!("{{{}}}", function.name)));
        assert_eq!(
            spliced,
            "/// é ½ }\r\nfn a() {a}\r\nimpl<T> B<T> {\r\n  fn c(&self) {B::c}\r\n}\r\n"
        );
    }

    #[test]
    fn only_a_lone_todo_is_blank() {
        let blank = |body| {
            Source::parse(&format!("fn f() {{ {body} }}"))
                .unwrap()
                .functions[0]
                .is_blank
        };
        assert!(blank("todo!()") && blank("// soon\n todo!(\"task\");"));
        assert!(
            !blank("") && !blank("let x = 1; todo!()") && !blank("todo!() + 1") && !blank("vec![]")
        );
    }

    #[test]
    fn unit_tests_are_left_out() {
        let source = Source::parse("#[cfg(test)] fn f() {} #[test] fn g() {} fn h() {}").unwrap();
        assert!(source.functions.iter().map(|it| &it.name).eq(["h"]));
    }

    #[test]
    fn counts_calls_and_paths_but_not_variables_or_comments() {
        let uses = |code: &str| {
            let names = used_names(code.parse().unwrap(), false);
            names.iter().filter(|name| *name == "view").count()
        };
        assert_eq!(
            uses("fn f(view: u8) { let view = view; /* x.view() */ \"view()\"; }"),
            0
        );
        assert_eq!(
            uses("use a::{view as v}; fn f() { x.view(1); map(T::view); view::g(); }"),
            4
        );
    }
}
