//! What a student wrote outside their bodies survives `update`, or the report names it.

use std::fs;

use crate::folder::Folder;
use crate::older::BASE;

const INDEXING: &str = "src/tensor_data/indexing.rs";
const MATMUL: &str = "src/tensor_ops/wgsl/matmul.wgsl";
const CHAPTER: &str = "book/src/module2/task2_1.md";
const BACKUP: &str = ".matchstick/backups/update-1";

/// A workspace whose course differs beside each of the student's edits, so no merge by lines works.
fn behind(name: &str) -> Folder {
    let folder = Folder::workspace(name, "");
    let older = [
        ("pub fn index_to", "pub(crate) fn index_to"),
        ("-> usize {", "-> u32 {"),
        ("pub fn to_index", "pub(crate) fn to_index"),
        ("1]), 7);\n/// ```", "1]), 7);\n/// ```\n/// Old."),
        ("impl<T: Copy> Tensor", "impl<T: Copy> crate::Tensor"),
    ];
    folder.once_said(INDEXING, &older);
    folder
}

#[test]
fn an_edit_to_the_old_course_becomes_the_same_edit_to_the_new() {
    let edits = [
        // Signatures.
        (" {\n    todo!", "\nwhere\n    usize: Copy,\n{\n    todo!"),
        ("to_position(index", "to_position<'a>(index"),
        ("strides: &[usize]", "strides: &'a [usize]"),
        (
            "(ordinal: usize",
            "(#[allow(unused)] mut place: usize /* from 0 */",
        ),
        ("index: &mut [usize])", "index: &mut [usize], extra: bool)"),
        ("impl<T: Copy>", "/// Mine.\nimpl<T: Copy + Default>"),
        // What comes before them.
        (
            "\npub",
            "\n/// Mine:\n/// ```\n/// ```\n#[allow(\n    unused\n)]\n// Why.\n#[inline]\n// Last.\npub",
        ),
        ("/// Writes into", "/// Puts into"),
        // Imports.
        (
            "{IndexingError, ",
            "{\n    // For permute.\n    IndexingError, /* Mine. */ mine,\n    ",
        ),
        ("use super::", "#[allow(unused_imports)]\nuse super::"),
        // Stubs, and a note in place of a signpost.
        (
            "/// Where the",
            "fn stub() {\n    todo!(\"task 2.1: read book/src/module2/task2_1.md\")\n}\n\n/// Where the",
        ),
        (
            "    /// A view with",
            "    fn later(&self) {\n        todo!(\"task 2.1, later\")\n    }\n\n    /// A view with",
        ),
        (
            "todo!(\"task 2.1: read book/src/module2/task2_1.md\")\n    }\n}",
            "todo!(\"task 2.1: ask\")\n    } // Hard.\n}\n// The end.",
        ),
    ];
    let (folder, wanted) = (behind("merge edits"), Folder::workspace("merge wanted", ""));
    for folder in [&folder, &wanted] {
        for (old, new) in edits {
            folder.edit(INDEXING, old, new);
        }
    }
    folder.tool("update").ends(0, &[INDEXING]).lacks("Look at");
    assert_eq!(folder.read(INDEXING), wanted.read(INDEXING));
    folder.matches(&wanted.snapshot());
}

#[test]
fn a_comment_in_a_use_list_outlives_the_courses_change_to_it() {
    for (then, name) in [("TensorData, gone, ", "dropped"), ("", "added")] {
        let folder = Folder::workspace(&format!("merge import {name}"), "");
        folder.once_said(INDEXING, &[("TensorData, ", then)]);
        folder.edit(
            INDEXING,
            "{IndexingError, ",
            "{\n    IndexingError, // Mine.\n    ",
        );
        folder.tool("update").ends(0, &[INDEXING]).lacks("Look at");
        let merged = folder.read(INDEXING);
        let imports = merged.split("/// Where").next().unwrap();
        for word in [
            "// Mine.",
            "IndexingError",
            "TensorData",
            "check_permutation",
        ] {
            assert_eq!(imports.matches(word).count(), 1, "{imports}");
        }
        assert!(!imports.contains("gone") && syn::parse_file(&merged).is_ok());
    }
}

#[test]
fn a_note_in_a_kernels_opening_comment_stays() {
    let folder = Folder::workspace("merge kernel", "");
    let blank = folder.read(MATMUL);
    folder.once_said(MATMUL, &[("// ", "// Once, ")]);
    folder.edit(MATMUL, "\n", "\n// Mine.\n");
    folder.tool("update").ends(0, &[MATMUL]).lacks("Look at");
    assert_eq!(
        folder.read(MATMUL),
        blank.replacen("\n\n", "\n// Mine.\n\n", 1)
    );
}

#[test]
fn what_cannot_stay_is_quoted_and_kept() {
    let folder = behind("merge losses");
    folder.once_said(
        INDEXING,
        &[
            ("TensorData, ", ""),
            ("/// Writes", "fn gone() {}\n\n/// Writes"),
        ],
    );
    folder.edit(INDEXING, "-> u32", "-> u128");
    folder.edit(INDEXING, "gone() {}", "gone() {\n    mine();\n}");
    folder.edit(
        INDEXING,
        "\n/// Where",
        "use crate::mine::TensorData;\n\n/// Where",
    );
    folder.edit("matchstick.toml", "\n", " # Mine.\n");
    let own = folder.read(INDEXING);
    let report = [
        "signature of `index_to_position`, `gone`",
        "indexing.rs.mine",
        "4 | use crate::mine::TensorData;",
        "-> u128",
        "| mine();",
        "matchstick.toml",
    ];
    folder.tool("update").ends(0, &report);
    for copy in [format!("{INDEXING}.mine"), format!("{BACKUP}/{INDEXING}")] {
        assert_eq!(folder.read(&copy), own);
    }
}

#[test]
fn a_file_whose_name_the_course_takes_is_kept_in_any_folder() {
    let folder = Folder::workspace("merge names", "");
    let given = folder.snapshot();
    let paths = [
        ".github/tasks.sh",
        "README.md",
        "book/src/figures/2-1-transpose.svg",
        CHAPTER,
        "tests/course/task2_1.rs",
    ];
    let (helper, binary) = ("src/operators/lists.rs", "book/src/rust.md");
    folder.rewind(&[&paths[..], &[helper, binary]].concat(), |_, _| None);
    for path in paths {
        folder.write(path, "// Mine.\n");
    }
    folder.write(helper, "pub fn mine() {}\n");
    folder.write(binary, b"\xff");
    let report = folder.tool("update").ends(0, &["Look at"]).text;
    for path in paths.iter().chain([&helper, &binary]) {
        assert!(
            report.contains(&format!("{path} is new to the course")),
            "{report}"
        );
    }
    let now = folder.snapshot();
    for path in paths {
        assert_eq!(now[path], given[path]);
        assert_eq!(now[&format!("{path}.mine")], b"// Mine.\n");
        assert_eq!(folder.read(&format!("{BACKUP}/{path}")), "// Mine.\n");
    }
    assert_eq!(now[&format!("{binary}.mine")], b"\xff");
    let merged = folder.read(helper);
    assert!(merged.contains("pub fn mine() {}") && merged.contains("pub fn zip_with"));
}

#[test]
fn a_folder_in_the_way_stops_an_update_before_it_changes_anything() {
    let folder = behind("merge folder");
    folder.rewind(&[CHAPTER], |_, _| None);
    folder.write(&format!("{CHAPTER}/notes.txt"), "mine");
    let before = folder.snapshot();
    folder.tool("update").ends(2, &[CHAPTER, "move it away"]);
    folder.matches(&before);
}

#[test]
fn with_no_base_whatever_may_be_the_students_is_named() {
    let folder = behind("merge no base");
    folder.edit(INDEXING, "-> u32 {", "-> u32 where u8: Copy {");
    folder.edit(
        INDEXING,
        "/// Writes",
        "fn stub() { todo!(\"task 2.1\") }\n/// Mine.\n/// Writes",
    );
    folder.edit(CHAPTER, "\n", "\nMy note.\n");
    fs::remove_file(folder.0.join(BASE)).unwrap();
    let page = format!("{CHAPTER} is replaced");
    let report = [&page, "indexing.rs.mine", "where u8: Copy", "| /// Mine."];
    folder.tool("update").ends(0, &report);
    assert!(folder.read(INDEXING).contains("fn stub()"));
    assert!(
        folder
            .read(&format!("{BACKUP}/{CHAPTER}"))
            .contains("My note.")
    );
}
