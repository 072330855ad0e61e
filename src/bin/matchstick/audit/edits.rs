//! A wrong solution that is written as a change to a right one.
//!
//! An edit is a diff. A line begins with `-` if it is removed, `+` if it is added, or a space if it
//! is only context, and an empty line ends a hunk. Indentation and comment lines do not count.

use anyhow::{Result, bail};

/// `code` after each hunk of `diff` in turn, without its empty lines and comment lines.
pub fn apply(code: &str, diff: &str) -> Result<String> {
    let mut lines: Vec<&str> = code.lines().filter(|line| is_code(line)).collect();
    let diff: Vec<&str> = diff.lines().collect();
    let hunks = diff.split(|line| line.trim().is_empty());
    for hunk in hunks.filter(|hunk| !hunk.is_empty()) {
        let (mut old, mut new) = (Vec::new(), Vec::new());
        for line in hunk {
            match line.split_at_checked(1) {
                Some(("-", line)) => old.push(line),
                Some(("+", line)) => new.push(line),
                Some((" ", line)) => {
                    old.push(line);
                    new.push(line);
                }
                _ => bail!("this line must begin with `-`, `+` or a space:\n{line}"),
            }
        }
        old.retain(|line| is_code(line));
        let at = find(&lines, &old)?;
        lines.splice(at..at + old.len(), new);
    }
    Ok(lines.join("\n") + "\n")
}

fn is_code(line: &str) -> bool {
    let line = line.trim();
    !line.is_empty() && !line.starts_with("//")
}

/// The one place where `lines` hold `old`.
fn find(lines: &[&str], old: &[&str]) -> Result<usize> {
    if old.is_empty() {
        bail!("a hunk that only adds lines needs a line of context");
    }
    let matches = |at: &usize| {
        let here = lines[*at..].iter().take(old.len());
        here.map(|it| it.trim()).eq(old.iter().map(|it| it.trim()))
    };
    let places: Vec<usize> = (0..lines.len()).filter(matches).collect();
    let (count, old) = (places.len(), old.join("\n"));
    match count {
        0 => bail!("these lines are not in it:\n{old}"),
        1 => Ok(places[0]),
        _ => bail!("these lines are in it {count} times, so add a line of context:\n{old}"),
    }
}

#[cfg(test)]
mod tests {
    use super::apply;

    const CODE: &str = "a();\r\n    // Why.\r\n    b();\r\n\r\na();\r\nc();\r\n";

    #[test]
    fn hunks_apply_in_turn_whatever_the_indentation() {
        let edited = apply(CODE, "- a();\n  b();\n\n  a();\n+ d();\n").unwrap();
        assert!(
            edited
                .split_whitespace()
                .eq(["b();", "a();", "d();", "c();"])
        );
    }

    #[test]
    fn a_hunk_must_fit_in_exactly_one_place() {
        for (diff, words) in [
            ("- a();", "2 times"),
            ("- a", "not in it"),
            ("- c();\n- d();", "not in it"),
            ("+ d();", "needs a line of context"),
            ("é();", "must begin with"),
        ] {
            let error = apply(CODE, diff).unwrap_err().to_string();
            assert!(error.contains(words), "{diff}: {error}");
        }
    }
}
