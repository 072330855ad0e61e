//! The library can be read from the top of `lib.rs` down, and the tool from `main.rs`: no part uses a later one.

use std::fs;
use std::path::{Path, PathBuf};

pub fn rust_files(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => (entries.flat_map(|entry| rust_files(&entry.unwrap().path()))).collect(),
        Err(_) if path.is_file() && path.extension().is_some_and(|it| it == "rs") => {
            vec![path.into()]
        }
        Err(_) => Vec::new(),
    }
}

/// The first name of each path in `code` that starts with `root`. Comments are left out.
fn parts_named<'a>(code: &'a str, root: &'a str) -> impl Iterator<Item = &'a str> {
    let lines = code
        .lines()
        .filter(|line| !line.trim_start().starts_with("//"));
    let paths = lines.flat_map(move |line| line.split(root).skip(1));
    paths.filter_map(|path| {
        path.split(|c: char| !c.is_alphanumeric() && c != '_')
            .next()
    })
}

/// Checks the modules that the file `root` declares, and counts their uses of one another.
fn check_order(root: &str) -> usize {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join(root);
    let src = root.parent().unwrap();
    let root = fs::read_to_string(&root).unwrap();
    let declared = root
        .lines()
        .filter_map(|line| line.split_once("mod ")?.1.strip_suffix(';'));
    let parts: Vec<&str> = declared.collect();
    let tool = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/bin");
    let mut uses = 0;
    for (position, part) in parts.iter().enumerate() {
        let paths = [src.join(part), src.join(part).with_extension("rs")];
        for file in paths.iter().flat_map(|path| rust_files(path)) {
            let code = fs::read_to_string(&file).unwrap();
            for used in parts_named(&code, "crate::") {
                let is_later = parts[position + 1..].contains(&used);
                // The macro is exported from the root, but belongs to `module`.
                let is_known = parts.contains(&used) || used == "define_module";
                // The tool also holds paths of the packages that it writes, as text.
                let is_quoted = file.starts_with(&tool) && !code.contains("use crate::{");
                assert!(
                    !is_later && (is_known || is_quoted),
                    "{} uses crate::{used}",
                    file.display()
                );
                uses += 1;
            }
        }
    }
    uses
}

#[test]
fn each_part_uses_only_those_before_it() {
    let uses = check_order("src/lib.rs");
    assert!(uses > 500, "only {uses} uses were found");
}

#[test]
fn each_layer_of_the_tool_uses_only_those_before_it() {
    let uses = check_order("src/bin/matchstick/main.rs");
    assert!(uses > 200, "only {uses} uses were found");
}

#[test]
fn the_tool_uses_nothing_of_the_library() {
    let files = rust_files(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src/bin"));
    assert!(files.len() > 50);
    for file in files {
        let code = fs::read_to_string(&file).unwrap();
        assert_eq!(
            parts_named(&code, "use matchstick::").next(),
            None,
            "{}",
            file.display()
        );
    }
}
