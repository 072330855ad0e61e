//! Cutting a file into the pieces that can be taken from it one by one.

use std::ops::Range;

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::spanned::Spanned;
use syn::{ImplItem, Item, ItemImpl, ItemMod, ItemUse, TraitItem, Type, UseTree, Visibility};

use super::names::{Names, spelling};
use crate::source::is_unit_test;

/// One item, one member of an `impl` or a trait, or one leaf of a `use`.
pub struct Piece {
    pub kind: Kind,
    pub name: String,
    /// It has a `pub` of some sort.
    pub public: bool,
    /// Its text, after as many line breaks as came before it in its file.
    pub text: String,
    pub names: Names,
}

pub enum Kind {
    /// A function, constant, static or type alias.
    Plain,
    /// A struct, enum or union.
    Type,
    Macro,
    /// A `thread_local!`, once for the first of its statics. The others are listed.
    Locals(Vec<String>),
    /// With the names of its members.
    Trait(Vec<String>),
    /// Its text stops before the braces, which hold the items unless those have a file.
    Module(Option<Vec<Item>>),
    /// With the name that it has where it comes from.
    Import(String),
    Glob,
    /// Its text has the `impl` of the named type around it.
    Member(String),
    /// A member of the named trait.
    TraitMember(String),
    /// The `impl` of a trait, with the names in its first line, and those of its members.
    Impl {
        owner: String,
        header: Names,
        members: Vec<String>,
    },
}

impl Piece {
    /// What a piece of the given code has in common with the student's copy of it.
    pub fn identity(&self) -> String {
        match &self.kind {
            Kind::Module(_) => format!("mod {}", self.name),
            Kind::Macro => format!("{}!", self.name),
            Kind::Member(owner) | Kind::TraitMember(owner) => format!("{owner}::{}", self.name),
            _ => self.name.clone(),
        }
    }

    pub fn line(&self) -> usize {
        self.text.len() - self.text.trim_start_matches('\n').len() + 1
    }
}

/// The pieces of `items`, which were parsed from `text`.
pub fn cut(text: &str, items: &[Item]) -> Vec<Piece> {
    let mut cutter = Cutter {
        text,
        pieces: Vec::new(),
    };
    let items = items.iter().filter(|item| !is_unit_test(item));
    items.for_each(|item| cutter.item(item));
    cutter.pieces
}

struct Cutter<'a> {
    text: &'a str,
    pieces: Vec<Piece>,
}

impl Cutter<'_> {
    fn item(&mut self, item: &Item) {
        let (kind, name, visibility) = match item {
            Item::Fn(item) => (Kind::Plain, &item.sig.ident, &item.vis),
            Item::Const(item) => (Kind::Plain, &item.ident, &item.vis),
            Item::Static(item) => (Kind::Plain, &item.ident, &item.vis),
            Item::Type(item) => (Kind::Plain, &item.ident, &item.vis),
            Item::Struct(item) => (Kind::Type, &item.ident, &item.vis),
            Item::Enum(item) => (Kind::Type, &item.ident, &item.vis),
            Item::Union(item) => (Kind::Type, &item.ident, &item.vis),
            Item::Trait(item) => {
                let mut members = Vec::new();
                for member in &item.items {
                    let name = match member {
                        TraitItem::Fn(member) => spelling(&member.sig.ident),
                        TraitItem::Const(member) => spelling(&member.ident),
                        _ => continue,
                    };
                    let kind = Kind::TraitMember(spelling(&item.ident));
                    self.add(kind, name.clone(), true, member);
                    members.push(name);
                }
                (Kind::Trait(members), &item.ident, &item.vis)
            }
            Item::Macro(item) => return self.macro_item(item),
            Item::Mod(item) => return self.module(item),
            Item::Use(item) => return self.imports(item, &item.tree, TokenStream::new(), ""),
            Item::Impl(item) => return self.members(item),
            _ => return,
        };
        // Nothing names a `const _`.
        if name != "_" {
            self.add(kind, spelling(name), is_public(visibility), item);
        }
    }

    fn macro_item(&mut self, item: &syn::ItemMacro) {
        if let Some(name) = &item.ident {
            self.add(Kind::Macro, spelling(name), true, item);
        } else if item.mac.path.is_ident("thread_local") {
            let tokens = item.mac.tokens.clone().into_iter();
            let tokens: Vec<String> = tokens.map(|token| token.to_string()).collect();
            let statics = tokens.windows(2).filter(|pair| pair[0] == "static");
            let mut names: Vec<String> = statics.map(|pair| pair[1].clone()).collect();
            if let Some(name) = names.pop() {
                self.add(Kind::Locals(names), name, true, item);
            }
        }
    }

    fn module(&mut self, item: &ItemMod) {
        let (visibility, name) = (&item.vis, &item.ident);
        let is_outer =
            |attribute: &&syn::Attribute| matches!(attribute.style, syn::AttrStyle::Outer);
        let attributes = item.attrs.iter().filter(is_outer);
        let kind = Kind::Module(item.content.as_ref().map(|(_, items)| items.clone()));
        let tokens = quote!(#(#attributes)* #visibility mod #name);
        self.add_tokens(kind, spelling(name), visibility, tokens, name.span());
    }

    /// One piece for each leaf of `tree`, which follows `path`, whose last name is `parent`.
    fn imports(&mut self, item: &ItemUse, tree: &UseTree, path: TokenStream, parent: &str) {
        let original = |name: &syn::Ident| match name == "self" {
            true => parent.to_owned(),
            false => spelling(name),
        };
        let (kind, name) = match tree {
            UseTree::Path(step) => {
                let name = &step.ident;
                return self.imports(item, &step.tree, quote!(#path #name::), &spelling(name));
            }
            UseTree::Group(group) => {
                let trees = group.items.iter();
                return trees.for_each(|tree| self.imports(item, tree, path.clone(), parent));
            }
            UseTree::Name(leaf) => (Kind::Import(original(&leaf.ident)), original(&leaf.ident)),
            UseTree::Rename(leaf) if leaf.rename == "_" => {
                let original = original(&leaf.ident);
                (Kind::Import(original.clone()), format!("{original} as _"))
            }
            UseTree::Rename(leaf) => (Kind::Import(original(&leaf.ident)), spelling(&leaf.rename)),
            UseTree::Glob(_) => (Kind::Glob, format!("{path}*")),
        };
        let (attributes, visibility, root) = (&item.attrs, &item.vis, &item.leading_colon);
        let tokens = match tree.to_token_stream().to_string().starts_with("self") {
            true => quote!(#(#attributes)* #visibility use #root #path {#tree};),
            false => quote!(#(#attributes)* #visibility use #root #path #tree;),
        };
        self.add_tokens(kind, name, visibility, tokens, tree.span());
    }

    fn members(&mut self, item: &ItemImpl) {
        let (generics, target) = (&item.generics, &item.self_ty);
        let owner = match &**target {
            Type::Path(target) => target.path.segments.last(),
            _ => None,
        };
        let owner = owner.map_or(String::new(), |last| spelling(&last.ident));
        let named = |member: &ImplItem| match member {
            ImplItem::Fn(member) => Some((spelling(&member.sig.ident), is_public(&member.vis))),
            ImplItem::Const(member) => Some((spelling(&member.ident), is_public(&member.vis))),
            ImplItem::Macro(_) => Some(("!".into(), false)),
            _ => None,
        };
        if let Some((path, _)) = &item.trait_ {
            let header = quote!(#path for #target);
            let members = item.items.iter().filter_map(named);
            let kind = Kind::Impl {
                owner: target.to_token_stream().to_string(),
                header: Names::of(header.clone()),
                members: members.map(|(name, _)| name).collect(),
            };
            return self.add(kind, format!("impl {header}"), true, item);
        }
        let conditions = item
            .attrs
            .iter()
            .filter(|found| found.path().is_ident("cfg"));
        let bounds = &generics.where_clause;
        let header = quote!(#(#conditions)* impl #generics #target #bounds);
        for member in &item.items {
            let Some((name, public)) = named(member) else {
                continue;
            };
            let (margin, code) = self.excerpt(member.span().byte_range());
            self.pieces.push(Piece {
                kind: Kind::Member(owner.clone()),
                name,
                public,
                text: format!("{margin}{header} {{ {code}\n}}"),
                names: Names::of(quote!(#header #member)),
            });
        }
    }

    fn add(&mut self, kind: Kind, name: String, public: bool, code: &impl ToTokens) {
        let (margin, text) = self.excerpt(code.span().byte_range());
        self.pieces.push(Piece {
            kind,
            name,
            public,
            text: margin + text,
            names: Names::of(code.to_token_stream()),
        });
    }

    fn add_tokens(
        &mut self,
        kind: Kind,
        name: String,
        visibility: &Visibility,
        tokens: TokenStream,
        place: Span,
    ) {
        let (margin, _) = self.excerpt(place.byte_range());
        self.pieces.push(Piece {
            kind,
            name,
            public: is_public(visibility),
            text: margin + &tokens.to_string().replace(" :: ", "::"),
            names: Names::of(tokens),
        });
    }

    /// The line breaks before `range`, and the text in it.
    fn excerpt(&self, range: Range<usize>) -> (String, &str) {
        let lines = self.text[..range.start].matches('\n').count();
        ("\n".repeat(lines), &self.text[range])
    }
}

fn is_public(visibility: &Visibility) -> bool {
    !matches!(visibility, Visibility::Inherited)
}
