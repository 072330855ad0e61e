//! `use` lines, taken a name at a time.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{ItemUse, UseTree};

use super::function::{place, tokens};
use super::names::spelling;

pub struct Import {
    /// The name that it brings in. For a glob, the whole path.
    pub name: String,
    /// The name that it has where it comes from, unless it is a glob.
    pub original: Option<String>,
    /// A `use` line for it alone.
    pub line: String,
    /// Where it is in its file.
    pub start: usize,
}

impl PartialEq for Import {
    fn eq(&self, other: &Self) -> bool {
        self.line == other.line
    }
}

pub fn of(item: &ItemUse) -> Vec<Import> {
    leaves(item, &item.tree, &TokenStream::new(), "")
}

/// One import for each leaf of `tree`, which follows `path`, whose last name is `parent`.
fn leaves(item: &ItemUse, tree: &UseTree, path: &TokenStream, parent: &str) -> Vec<Import> {
    let original = |name: &syn::Ident| match name == "self" {
        true => parent.to_owned(),
        false => spelling(name),
    };
    let (name, leaf) = match tree {
        UseTree::Path(step) => {
            let name = &step.ident;
            return leaves(item, &step.tree, &quote!(#path #name::), &spelling(name));
        }
        UseTree::Group(group) => {
            let trees = group.items.iter();
            return Vec::from_iter(trees.flat_map(|tree| leaves(item, tree, path, parent)));
        }
        UseTree::Name(leaf) => (original(&leaf.ident), Some(&leaf.ident)),
        UseTree::Rename(leaf) if leaf.rename == "_" => {
            (format!("{} as _", original(&leaf.ident)), Some(&leaf.ident))
        }
        UseTree::Rename(leaf) => (spelling(&leaf.rename), Some(&leaf.ident)),
        UseTree::Glob(_) => (format!("{path}*"), None),
    };
    let (attributes, visibility, root) = (&item.attrs, &item.vis, &item.leading_colon);
    let line = match leaf.is_some_and(|leaf| leaf == "self") {
        true => quote!(#(#attributes)* #visibility use #root #path {#tree}),
        false => quote!(#(#attributes)* #visibility use #root #path #tree),
    };
    vec![Import {
        name,
        original: leaf.map(original),
        line: tokens(&line).replace(" :: ", "::") + ";",
        start: place(tree).start,
    }]
}
