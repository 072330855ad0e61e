//! The library can be read from the top of `lib.rs` down: no part uses a later one.

use std::fs;
use std::path::{Path, PathBuf};

fn rust_files(path: &Path) -> Vec<PathBuf> {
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

#[test]
fn each_part_uses_only_those_before_it() {
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let root = fs::read_to_string(src.join("lib.rs")).unwrap();
    let declared = root
        .lines()
        .filter_map(|line| line.split_once("mod ")?.1.strip_suffix(';'));
    let parts: Vec<&str> = declared.collect();
    let mut uses = 0;
    for (position, part) in parts.iter().enumerate() {
        let paths = [src.join(part), src.join(part).with_extension("rs")];
        for file in paths.iter().flat_map(|path| rust_files(path)) {
            let code = fs::read_to_string(&file).unwrap();
            for used in parts_named(&code, "crate::") {
                // The macro is exported from the root, but belongs to `module`.
                let is_allowed = parts[..=position].contains(&used) || used == "define_module";
                assert!(is_allowed, "{} uses crate::{used}", file.display());
                uses += 1;
            }
        }
    }
    assert!(uses > 500, "only {uses} uses were found");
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
