//! The names in a stretch of code. Tokens are read, and not syntax, so macros hide none of them.

use std::collections::BTreeSet;

use proc_macro2::{Delimiter, TokenStream, TokenTree};

#[derive(Default)]
pub struct Names {
    /// Each name, after the path that leads up to it, if any does.
    pub paths: BTreeSet<Vec<String>>,
    /// The names that follow a dot.
    pub methods: BTreeSet<String>,
    /// The path before each `::*`.
    pub globs: Vec<Vec<String>>,
    /// The two sides of each `as`.
    pub renames: Vec<(String, String)>,
    /// Every identifier and keyword.
    pub words: BTreeSet<String>,
    /// The words that cannot be mere variables: a forbidden name counts only if it is here.
    pub used: BTreeSet<String>,
    /// The name of each macro that is called, and the words that it is given.
    pub macros: Vec<(String, BTreeSet<String>)>,
}

impl Names {
    pub fn of(tokens: TokenStream) -> Self {
        let mut names = Self::default();
        names.scan(tokens.clone(), &[]);
        names.used.extend(used_names(tokens, false));
        let types = names.words.iter();
        let types = types.filter(|word| word.starts_with(char::is_uppercase));
        names.used.extend(types.cloned());
        names
    }

    /// Whether `name` follows a dot or a `::`, as the name of a type's member does.
    pub fn has_member(&self, name: &str) -> bool {
        let ends_path = |path: &Vec<String>| matches!(&path[..], [_, .., last] if last == name);
        self.methods.contains(name) || self.paths.iter().any(ends_path)
    }

    /// `outer` is the path before the braces of a `use`, when `tokens` are inside them.
    fn scan(&mut self, tokens: TokenStream, outer: &[String]) {
        let tokens: Vec<TokenTree> = tokens.into_iter().collect();
        let mut path = outer.to_vec();
        for (at, token) in tokens.iter().enumerate() {
            let before = |steps: usize| at.checked_sub(steps).map(|at| &tokens[at]);
            let is = |steps, mark| matches!(before(steps), Some(TokenTree::Punct(found)) if found.as_char() == mark);
            let word = |steps| before(steps).and_then(word);
            let goes_on = is(1, ':') && is(2, ':');
            if goes_on && word(3).is_none() {
                // After `<T>::`, there is a path, though not one that can be followed.
                path = vec![String::new()];
            }
            match token {
                TokenTree::Ident(_) => {
                    let name = word(0).unwrap_or_default();
                    if !goes_on {
                        path = outer.to_vec();
                    }
                    path.push(name.clone());
                    if is(1, '.') && !is(2, '.') {
                        self.methods.insert(name.clone());
                    } else {
                        self.paths.insert(path.clone());
                    }
                    if word(1).is_some_and(|word| word == "as") {
                        let old = word(2).filter(|old| old != "self");
                        let old = old.or(outer.last().cloned());
                        self.renames.extend(old.map(|old| (old, name.clone())));
                    }
                    self.words.insert(name);
                }
                TokenTree::Group(group) => {
                    let imports = goes_on && group.delimiter() == Delimiter::Brace;
                    self.scan(group.stream(), if imports { &path } else { &[] });
                    if let (true, Some(name)) = (is(1, '!'), word(2)) {
                        self.macros.push((name, words(group.stream())));
                    }
                }
                TokenTree::Punct(mark) if mark.as_char() == '*' && goes_on => {
                    self.globs.push(path.clone());
                }
                TokenTree::Punct(mark) if mark.as_char() == '*' && !outer.is_empty() => {
                    self.globs.push(outer.to_vec());
                }
                // A format string can name a constant.
                TokenTree::Literal(literal) => {
                    for field in literal.to_string().split('{').skip(1) {
                        let name = field.split(['}', ':']).next().unwrap_or_default();
                        self.paths.insert(vec![name.into()]);
                    }
                }
                TokenTree::Punct(_) => {}
            }
        }
    }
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
                Vec::from_iter(used.then(|| spelling(ident)))
            }
            _ => Vec::new(),
        }
    };
    tokens.iter().enumerate().flat_map(names).collect()
}

fn word(token: &TokenTree) -> Option<String> {
    match token {
        TokenTree::Ident(ident) => Some(spelling(ident)),
        _ => None,
    }
}

fn words(tokens: TokenStream) -> BTreeSet<String> {
    let within = |token| match token {
        TokenTree::Group(group) => words(group.stream()),
        other => BTreeSet::from_iter(word(&other)),
    };
    tokens.into_iter().flat_map(within).collect()
}

/// `r#sum` and `sum` are one name.
pub fn spelling(ident: &syn::Ident) -> String {
    syn::ext::IdentExt::unraw(ident).to_string()
}

#[cfg(test)]
mod tests {
    use super::used_names;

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
