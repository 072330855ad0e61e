//! Taking a student's files from where an older course had them to where this one does.

use std::path::Path;

use super::given;
use crate::source::paths;
use crate::system::files::Tree;

/// Each file of 0.1.0 that has moved within `src/`, and where it is today, both without `.rs`.
/// Today's must be a path that 0.1.0 did not have.
const MOVED: &[(&str, &str)] = &[
    ("exercises/embedding", "tensor/functional/embedding"),
    ("exercises/optimizers", "optim/steps"),
    ("scalar/sugar", "scalar/overloads"),
    ("tensor/activations", "tensor/functional/activations"),
    ("tensor/arithmetic", "tensor/ops/arithmetic"),
    ("tensor/attention", "tensor/functional/attention"),
    ("tensor/backward", "tensor/autograd/backward"),
    ("tensor/batch_norm", "tensor/functional/batch_norm"),
    ("tensor/check", "tensor/autograd/check"),
    ("tensor/compare", "tensor/ops/compare"),
    ("tensor/conv", "tensor/functional/conv"),
    ("tensor/conv1d", "tensor/functional/conv1d"),
    ("tensor/conv2d", "tensor/functional/conv2d"),
    ("tensor/cumsum", "tensor/ops/cumsum"),
    ("tensor/elementwise", "tensor/ops/elementwise"),
    ("tensor/extremes", "tensor/ops/extremes"),
    ("tensor/fused", "tensor/autograd/fused"),
    ("tensor/graph", "tensor/autograd/graph"),
    ("tensor/indexing", "tensor/ops/indexing"),
    ("tensor/join", "tensor/ops/join"),
    ("tensor/layer_norm", "tensor/functional/layer_norm"),
    ("tensor/linear", "tensor/functional/linear"),
    ("tensor/matmul", "tensor/ops/matmul"),
    ("tensor/plan", "tensor/ops/reduction_axes"),
    ("tensor/pool", "tensor/functional/pool"),
    ("tensor/reductions", "tensor/ops/reductions"),
    ("tensor/sampling", "tensor/ops/sampling"),
    ("tensor/signs", "tensor/ops/overloads"),
    ("tensor/softmax", "tensor/functional/softmax"),
    ("tensor/split", "tensor/ops/split"),
    ("tensor/unbroadcast", "tensor/autograd/unbroadcast"),
    ("tensor/views", "tensor/ops/views"),
    ("tensor/windows", "tensor/functional/windows"),
    ("tensor_ops/profiled", "tensor_ops/wrapped"),
];

/// Moves a student's `files` to where `course` has them, each with the student's own modules, and
/// mends the paths in their code. Returns the old path of each file that moved, by its new one.
///
/// No line moves. Where there is both an old file and a new one, the old one is left alone.
pub fn follow(course: &Tree, files: &mut Tree<Vec<u8>>) -> Tree {
    let has = |stem: &str| {
        let path = format!("src/{stem}.rs");
        files.contains_key(&path) || files.contains_key(&given::place(course, &path))
    };
    let mut moves = MOVED.to_vec();
    moves.retain(|(old, new)| has(old) && !has(new));
    let module = |stem: &str| format!("crate::{}", stem.replace('/', "::"));
    let modules = Vec::from_iter(moves.iter().map(|(old, new)| (module(old), module(new))));

    let mut moved = Tree::new();
    for old in Vec::from_iter(files.keys().cloned()) {
        if let Ok(text) = str::from_utf8(&files[&old])
            && may_name_a_moved_module(&old, text, &moves)
        {
            let stem = old["src/".len()..].trim_end_matches(".rs");
            let own = module(stem.trim_end_matches("/mod"));
            let text = paths::follow(text, own.trim_end_matches("::lib"), &modules);
            files.insert(old.clone(), text.into());
        }
        let new = given::place(course, &renamed(&old, &moves));
        if !files.contains_key(&new) {
            let contents = files.remove(&old).unwrap_or_default();
            files.insert(new.clone(), contents);
            moved.insert(new, old);
        }
    }
    moved
}

/// Where `course` has the file that an older one had at `path`.
pub fn today(course: &Tree, path: &str) -> String {
    given::place(course, &renamed(path, MOVED))
}

/// Where 0.1.0 had the file at `path`, if that was elsewhere in `src/`.
pub fn formerly(path: &str) -> Option<String> {
    let stem = path.strip_prefix("src/")?.strip_suffix(".rs")?;
    let (old, _) = MOVED.iter().find(|(_, new)| *new == stem)?;
    Some(format!("src/{old}.rs"))
}

/// Whether the module at `stem`, such as `src/tensor/views`, is one that has moved away.
pub fn has_moved(stem: &str) -> bool {
    MOVED
        .iter()
        .any(|(old, _)| stem.strip_prefix("src/") == Some(old))
}

/// Where `moves` put the file at `path`, which may be that of a module beneath one that moves.
fn renamed(path: &str, moves: &[(&str, &str)]) -> String {
    let new = moves.iter().find_map(|(old, new)| {
        let rest = path.strip_prefix("src/")?.strip_prefix(old)?;
        (rest == ".rs" || rest.starts_with('/')).then(|| format!("src/{new}{rest}"))
    });
    new.unwrap_or(path.into())
}

/// A quick test, which spares most files from being read word by word.
fn may_name_a_moved_module(path: &str, text: &str, moves: &[(&str, &str)]) -> bool {
    let may_name = |(old, _): &(&str, &str)| {
        let (parent, name) = old.rsplit_once('/').unwrap_or(("", old));
        Path::new(path).starts_with(format!("src/{parent}")) || text.contains(&format!("::{name}"))
    };
    path.starts_with("src/") && path.ends_with(".rs") && moves.iter().any(may_name)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::course::Course;

    #[test]
    fn each_move_ends_at_a_file_of_the_course() {
        let files = Course::embedded().unwrap().files;
        for (old, _) in MOVED {
            let old = format!("src/{old}.rs");
            assert!(!files.contains_key(&old), "{old}");
            assert!(files.contains_key(&today(&files, &old)), "{old}");
        }
    }

    #[test]
    fn a_students_modules_go_with_their_parents_and_a_new_file_outranks_an_old() {
        let places = [
            ("src/tensor/views.rs", "src/tensor/ops/views.rs"),
            ("src/tensor/views/own.rs", "src/tensor/ops/views/own.rs"),
            ("src/tensor/pool.rs", ""),
            ("src/tensor/pool/own.rs", ""),
            ("src/tensor/functional/pool.rs", ""),
            ("src/viz/own.rs", "given/viz/own.rs"),
            ("src/store/own.rs", ""),
            ("src/store/npy/own.rs", "given/store/own.rs"),
        ];
        let mut files = Tree::from(places.map(|(old, _)| (old.into(), old.into())));
        follow(&Course::embedded().unwrap().files, &mut files);
        assert_eq!(files.len(), places.len());
        for (old, new) in places {
            let place = if new.is_empty() { old } else { new };
            assert_eq!(files[place], old.as_bytes());
        }
    }
}
