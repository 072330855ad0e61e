//! A Rust file cut into parts that can be matched with those of another version.

use std::ops::Range;

use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::spanned::Spanned;
use syn::{FnArg, ImplItem, Item, ReturnType, TraitItem, Type};

use super::imports::{self, Import};

pub struct Part<'a> {
    /// What it goes by in a task's manifest, and in a message.
    pub name: String,
    /// The same in each version of the file.
    pub key: String,
    /// The space before it.
    pub gap: &'a str,
    pub text: &'a str,
    pub kind: Kind,
    /// For a part of an `impl` or a `trait`, the place of that block's [`Kind::Opening`].
    pub block: Option<usize>,
}

pub enum Kind {
    Function(Function),
    Use(Vec<Import>),
    Comment,
    /// A block up to its opening brace.
    Opening,
    Closing,
    Other,
}

/// Where a function's pieces are in its part's text.
pub struct Function {
    /// Its attributes, of which each line of a doc comment is one.
    attributes: Vec<Range<usize>>,
    /// From its first keyword up to its `where` clause.
    signature: Range<usize>,
    parameters: Vec<Range<usize>>,
    body: usize,
    pub types: String,
}

/// The parts of `text` in order, if it parses. With their gaps, they make up all but its last space.
pub fn cut(text: &str) -> Option<Vec<Part<'_>>> {
    let file: syn::File = syn::parse_str(text).ok()?;
    let mut cutter = Cutter {
        text,
        parts: Vec::new(),
        done: 0,
        block: None,
        owner: String::new(),
        implemented: String::new(),
    };
    if let (Some(first), Some(last)) = (file.attrs.first(), file.attrs.last()) {
        let range = place(first).start..place(last).end;
        cutter.push("the opening comment", range, Kind::Other);
    }
    file.items.iter().for_each(|item| cutter.item(item));
    cutter.comment_before(text.len());
    Some(cutter.parts)
}

struct Cutter<'a> {
    text: &'a str,
    parts: Vec<Part<'a>>,
    /// Where the last part ended.
    done: usize,
    block: Option<usize>,
    /// Inside a block, `Type::`, and the trait that the block implements.
    owner: String,
    implemented: String,
}

impl Cutter<'_> {
    fn item(&mut self, item: &Item) {
        let range = place(item);
        let name = match item {
            Item::Fn(it) => return self.function(range, &it.attrs, &it.sig, &it.block),
            Item::Use(it) => {
                let kind = Kind::Use(imports::of(self.text, item));
                return self.push(&tokens(it), range, kind);
            }
            Item::Impl(it) if !it.items.is_empty() => return self.implementation(it),
            Item::Trait(it) => return self.definition(it),
            Item::Impl(it) => {
                let implemented = it.trait_.as_ref().map(|(path, _)| tokens(path));
                let implemented = implemented.unwrap_or_default();
                format!("impl {implemented} for {}", tokens(&it.self_ty))
            }
            Item::Mod(it) => format!("mod {}", it.ident),
            Item::Const(it) => it.ident.to_string(),
            Item::Enum(it) => it.ident.to_string(),
            Item::Static(it) => it.ident.to_string(),
            Item::Struct(it) => it.ident.to_string(),
            Item::Type(it) => it.ident.to_string(),
            Item::Macro(it) => {
                let defined = it.ident.as_ref().map(tokens).unwrap_or_default();
                format!("{}! {defined}", tokens(&it.mac.path))
            }
            other => tokens(other),
        };
        self.push(name.trim_end(), range, Kind::Other);
    }

    fn implementation(&mut self, block: &syn::ItemImpl) {
        let owner = match &*block.self_ty {
            Type::Path(it) => tokens(&it.path.segments.last().map(|last| &last.ident)),
            other => tokens(other),
        };
        self.implemented = tokens(&block.trait_.as_ref().map(|(path, _)| path));
        self.open(&owner, place(block).start, &block.brace_token);
        for member in &block.items {
            let range = place(member);
            match member {
                ImplItem::Fn(it) => self.function(range, &it.attrs, &it.sig, &it.block),
                ImplItem::Const(it) => self.push(&tokens(&it.ident), range, Kind::Other),
                ImplItem::Type(it) => self.push(&tokens(&it.ident), range, Kind::Other),
                other => self.push(&tokens(other), range, Kind::Other),
            }
        }
        self.close(&block.brace_token);
    }

    fn definition(&mut self, block: &syn::ItemTrait) {
        let start = place(block).start;
        self.open(&tokens(&block.ident), start, &block.brace_token);
        for member in &block.items {
            let range = place(member);
            match member {
                TraitItem::Fn(it) => match &it.default {
                    Some(body) => self.function(range, &it.attrs, &it.sig, body),
                    None => self.push(&tokens(&it.sig.ident), range, Kind::Other),
                },
                TraitItem::Const(it) => self.push(&tokens(&it.ident), range, Kind::Other),
                TraitItem::Type(it) => self.push(&tokens(&it.ident), range, Kind::Other),
                other => self.push(&tokens(other), range, Kind::Other),
            }
        }
        self.close(&block.brace_token);
    }

    fn open(&mut self, owner: &str, start: usize, braces: &syn::token::Brace) {
        let range = start..braces.span.open().byte_range().end;
        self.comment_before(start);
        self.block = Some(self.parts.len());
        self.push(&format!("impl {owner}"), range, Kind::Opening);
        self.owner = format!("{owner}::");
    }

    fn close(&mut self, braces: &syn::token::Brace) {
        self.push("}", braces.span.close().byte_range(), Kind::Closing);
        (self.block, self.owner, self.implemented) = Default::default();
    }

    fn function(
        &mut self,
        range: Range<usize>,
        attributes: &[syn::Attribute],
        signature: &syn::Signature,
        body: &syn::Block,
    ) {
        let body = body.brace_token.span.open().byte_range().start;
        let within = |place: Range<usize>| place.start - range.start..place.end - range.start;
        let outer = attributes.iter().map(place).filter(|it| it.end < body);
        let head = outer.clone().next_back().map_or(range.start, |it| it.end);
        // Comments may lie between the last attribute and the first keyword.
        let rest: TokenStream = self.text[head..body].parse().unwrap_or_default();
        let start = head + rest.into_iter().next().map_or(0, |it| place(&it).start);
        let end = match &signature.output {
            ReturnType::Type(_, output) => place(output).end,
            ReturnType::Default => signature.paren_token.span.close().byte_range().end,
        };
        let (mut parameters, mut types) = (Vec::new(), tokens(&signature.output));
        for input in &signature.inputs {
            let (pattern, own_type) = match input {
                FnArg::Typed(input) => (place(&input.pat), tokens(&input.ty)),
                FnArg::Receiver(it) => (place(it), tokens(it).trim_start_matches("mut ").into()),
            };
            parameters.push(within(pattern));
            types += &own_type;
        }
        let function = Function {
            attributes: outer.map(within).collect(),
            signature: within(start..end),
            body: body - range.start,
            parameters,
            types,
        };
        self.push(&tokens(&signature.ident), range, Kind::Function(function));
    }

    fn comment_before(&mut self, end: usize) {
        let between = self.text[self.done..end].trim_end();
        let (comment, end) = (between.trim_start(), self.done + between.len());
        if !comment.is_empty() {
            self.record(comment, end - comment.len()..end, Kind::Comment);
        }
    }

    fn push(&mut self, name: &str, range: Range<usize>, kind: Kind) {
        self.comment_before(range.start);
        self.record(name, range, kind);
    }

    fn record(&mut self, name: &str, range: Range<usize>, kind: Kind) {
        let name = format!("{}{name}", self.owner);
        // Parts of one name, as under different `cfg`s, are matched in order.
        let mut key = format!("{} {name}", self.implemented);
        while self.parts.iter().any(|part| part.key == key) {
            key.push(AGAIN);
        }
        self.parts.push(Part {
            name,
            key,
            gap: &self.text[self.done..range.start],
            text: &self.text[range.clone()],
            kind,
            block: self.block,
        });
        self.done = range.end;
    }
}

/// Ends the key of a part whose name an earlier one has.
const AGAIN: char = '\0';

impl Part<'_> {
    pub fn is_frame(&self) -> bool {
        matches!(self.kind, Kind::Opening | Kind::Closing)
    }

    /// Whether it is an item or a member, and so has a name of its own.
    pub fn is_named(&self) -> bool {
        matches!(self.kind, Kind::Function(_) | Kind::Other)
    }

    pub fn is_second_of_its_name(&self) -> bool {
        self.is_named() && self.key.ends_with(AGAIN)
    }

    pub fn function(&self) -> Option<&Function> {
        match &self.kind {
            Kind::Function(function) => Some(function),
            _ => None,
        }
    }

    /// All that comes before a function's signature.
    pub fn head(&self) -> &str {
        &self.text[..self.function().map_or(0, |it| it.signature.start)]
    }

    /// The [`head`](Self::head), cut into its attributes and the comments between them.
    pub fn attributes(&self) -> Vec<&str> {
        let places = self.function().into_iter().flat_map(|it| &it.attributes);
        let mut cuts: Vec<usize> = places.flat_map(|it| [it.start, it.end]).collect();
        cuts.push(self.head().len());
        let pieces = cuts.windows(2).map(|it| self.text[it[0]..it[1]].trim());
        pieces.filter(|piece| !piece.is_empty()).collect()
    }

    /// A function's signature up to its `where` clause, with these names for its parameters.
    pub fn signature(&self, patterns: &[&str]) -> String {
        let Some(function) = self.function() else {
            return String::new();
        };
        let mut text = self.text[..function.signature.end].to_owned();
        for (place, pattern) in function.parameters.iter().zip(patterns).rev() {
            text.replace_range(place.clone(), pattern);
        }
        text.split_off(function.signature.start)
    }

    /// All that lies between a function's [`signature`](Self::signature) and its body.
    pub fn where_clause(&self) -> &str {
        let text = |it: &Function| &self.text[it.signature.end..it.body];
        self.function().map_or("", text)
    }

    pub fn body(&self) -> Option<&str> {
        Some(&self.text[self.function()?.body..])
    }

    pub fn parameters(&self) -> Vec<&str> {
        let places = self.function().into_iter().flat_map(|it| &it.parameters);
        places.map(|place| &self.text[place.clone()]).collect()
    }

    /// Whether it is a function with nothing in it but the `todo!` that names its task.
    pub fn is_untouched_hole(&self) -> bool {
        let words = |body: &str| body.split_whitespace().collect::<String>();
        let body = self.body().map(words).unwrap_or_default();
        body.starts_with("{todo!(\"task")
            && body.ends_with(".md\")}")
            && body.split('"').count() == 3
    }
}

fn place(node: &impl Spanned) -> Range<usize> {
    node.span().byte_range()
}

fn tokens(node: &impl ToTokens) -> String {
    node.to_token_stream().to_string()
}
