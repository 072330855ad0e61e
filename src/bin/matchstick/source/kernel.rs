//! A WGSL file as a hole.
//!
//! It is read as one function, so that most of the tool need not tell it from Rust. Its opening
//! comment stands for the signature, and all the rest is the body.

use super::function::Function;

/// The name of the hole that the file at `path` fills, if it is WGSL.
///
/// That is `map.wgsl` both for `src/map.wgsl` and for the solution `wrong/no_guard.map.wgsl`.
pub fn name(path: &str) -> Option<String> {
    let stem = path.strip_suffix(".wgsl")?.rsplit(['/', '.']).next()?;
    Some(format!("{stem}.wgsl"))
}

pub fn as_function(name: String, text: &str) -> Function {
    let lines = text.split_inclusive('\n');
    let opening = lines.take_while(|line| line.starts_with("//"));
    let start = opening.map(str::len).sum();
    let uncommented = text.lines().filter_map(|line| line.split("//").next());
    let words: Vec<&str> = uncommented.flat_map(str::split_whitespace).collect();
    Function {
        name,
        signature: 0..start,
        start,
        body: start..text.len(),
        code: words.join(" "),
        is_blank: words.is_empty(),
        ..Function::default()
    }
}

#[cfg(test)]
mod tests {
    use crate::source::ParsedFile;

    #[test]
    fn the_body_is_all_that_follows_the_opening_comment() {
        let text = "\u{feff}// One ½.\r\n// Two.\r\n\r\n// Why.\r\nconst A = 1; // How.\r\n";
        let source = ParsedFile::read("wrong/no_guard.map.wgsl", text).unwrap();
        assert_eq!(source.function("map.wgsl").unwrap().code, "const A = 1;");
        let spliced = source.splice(|_| Some("new".into()));
        assert_eq!(spliced, "// One ½.\r\n// Two.\r\nnew");
    }

    #[test]
    fn a_kernel_is_blank_while_it_holds_only_comments() {
        let blank = |text| ParsedFile::read("map.wgsl", text).unwrap().functions[0].is_blank;
        assert!(blank("") && blank("// a\n\n  // fn main() {}"));
        assert!(!blank("// a\nfn main( // TODO"));
    }
}
