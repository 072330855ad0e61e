//! Workspaces with symbolic links in them. Only the first test compiles anything.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::folder::Folder;

const LISTS: &str = "src/operators/lists.rs";

impl Folder {
    /// Moves a file or folder out of this one, and leaves a link to it. Returns its new folder.
    pub fn move_out(&self, path: &str) -> Self {
        let name = self.0.file_name().unwrap().to_str().unwrap();
        let outside = Self::empty(&format!("{name} {}", path.replace('/', " ")));
        let (old, new) = (self.0.join(path), outside.0.join("moved"));
        fs::rename(&old, &new).unwrap();
        symlink(new, old).unwrap();
        outside
    }

    fn link(&self, path: &str, target: &str) {
        symlink(target, self.0.join(path)).unwrap();
    }
}

#[test]
fn work_in_a_linked_folder_is_checked_among_loops_and_broken_links() {
    let folder = Folder::workspace("link check", "--start 0.3");
    folder.solve(LISTS);
    let outside = folder.move_out("src/operators");
    symlink(folder.0.join("src"), outside.0.join("moved/back")).unwrap();
    for (path, target) in [
        ("src/up", ".."),
        ("src/here", "."),
        ("src/own.rs", "own.rs"),
        ("tests/gone", "nowhere"),
    ] {
        folder.link(path, target);
    }
    folder.tool("check 0.3").ends(0, &["0.3", "passed"]);

    // A shell that went in by the link knows the way back.
    let inside = Folder(folder.0.join("src/operators"));
    let mut status = Folder::tool_command("status");
    inside
        .run(status.env("PWD", &inside.0))
        .ends(0, &["0.3", "passed", "0.4"]);

    fs::remove_dir_all(outside.0).unwrap();
    let cause = "src/operators cannot be followed";
    folder.tool("check 0.3").ends(1, &[cause]).lacks("reset");
}

#[test]
fn reset_backs_up_what_a_link_leads_to_and_keeps_the_link() {
    for linked in ["src", "src/operators", LISTS] {
        let folder = Folder::workspace("link reset", "");
        let blank = folder.read(LISTS);
        let _outside = [linked, ".matchstick"].map(|path| folder.move_out(path));
        folder.tool("reset 0.3").ends(0, &["already blank"]);
        folder.write(LISTS, "mine");
        let file = folder.0.join(LISTS);
        fs::set_permissions(&file, fs::Permissions::from_mode(0o600)).unwrap();
        folder
            .tool("reset 0.3")
            .ends(0, &["blank again", "backups/0.3-1"]);
        assert_eq!(
            folder.read(&format!(".matchstick/backups/0.3-1/{LISTS}")),
            "mine"
        );
        assert_eq!(folder.read(LISTS), blank);
        assert!(folder.0.join(linked).is_symlink());
        assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    }
}

#[test]
fn update_merges_through_links() {
    let folder = Folder::workspace("link update", "");
    let (chapter, dropped) = ("book/src/rust.md", "src/dropped.rs");
    let page = folder.read(chapter);
    folder.once_said(LISTS, &[("pub fn map", "fn map")]);
    folder.once_said(chapter, &[("# ", "# Old ")]);
    folder.rewind(&[dropped], |_, _| Some("old".into()));
    folder.fill(LISTS, "mine()");
    let own = folder.read(LISTS);
    let linked = ["src/operators", chapter, "matchstick.toml", dropped];
    let outside = linked.map(|path| folder.move_out(path));
    folder
        .tool("update")
        .ends(0, &[chapter, dropped, LISTS])
        .lacks("Look at");
    assert_eq!(
        outside[0].read("moved/lists.rs"),
        own.replace("fn map", "pub fn map")
    );
    assert_eq!(outside[1].read("moved"), page);
    assert!(
        linked[..3]
            .iter()
            .all(|path| folder.0.join(path).is_symlink())
    );
    assert!(!folder.0.join(dropped).is_symlink());
    assert_eq!(outside[3].read("moved"), "old");
    assert_eq!(
        folder.read(&format!(".matchstick/backups/update-1/{LISTS}")),
        own
    );
    folder.tool("update").ends(0, &["already up to date"]);
}

#[test]
fn a_linked_data_set_is_no_part_of_the_package() {
    let folder = Folder::workspace("link data", "");
    folder.write("examples/data/images.bin", vec![0; 17 << 20]);
    folder.write("examples/small/words.txt", "mine");
    let _outside = ["examples/data", "examples/small", "examples"].map(|it| folder.move_out(it));
    folder.once_said(LISTS, &[("pub fn map", "fn map")]);
    folder.tool("update").ends(0, &[LISTS]);
    let backup = Folder(folder.0.join(".matchstick/backups/update-1/examples"));
    assert_eq!(backup.read("small/words.txt"), "mine");
    assert!(!backup.0.join("data").exists());
}

#[test]
fn a_link_that_cannot_be_followed_is_named_and_left_alone() {
    for (path, target) in [
        ("src/operators", "unplugged"),
        ("src/operators", "operators"),
        (LISTS, "lists.rs"),
        (LISTS, "unplugged/lists.rs"),
    ] {
        let folder = Folder::workspace("link broken", "");
        fs::rename(folder.0.join(path), folder.0.join("away")).unwrap();
        folder.link(path, target);
        let before = folder.snapshot();
        let cause = format!("{path} cannot be followed to {target}");
        folder.tool("status").ends(0, &["0.3"]);
        for (line, code) in [("reset 0.3", 2), ("update", 2), ("doctor", 1)] {
            folder.tool(line).ends(code, &[&cause]);
        }
        folder.matches(&before);
    }
}

#[test]
fn an_autograder_replaces_no_file_without_a_backup() {
    let folder = Folder::empty("link gradescope");
    folder.write("notes.txt", "mine");
    folder.link("out.zip", "notes.txt");
    folder
        .tool("gradescope out.zip")
        .ends(0, &["Wrote", "backups/gradescope-1"]);
    assert_eq!(
        folder.read(".matchstick/backups/gradescope-1/out.zip"),
        "mine"
    );
}
