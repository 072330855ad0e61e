//! Telling a kernel from a file that is still waiting for one.

/// The kernel in `text`, which came from the file at `path`.
///
/// # Panics
///
/// As `todo!` does, if the file holds only comments. A workspace's kernels begin like that.
pub(crate) fn written<'a>(path: &str, text: &'a str) -> &'a str {
    // Some editors begin a file with this mark, which is not WGSL.
    let text = text.trim_start_matches('\u{feff}');
    let mut lines = text.lines().map(str::trim);
    if lines.all(|line| line.is_empty() || line.starts_with("//")) {
        let signpost = text.lines().find_map(|line| line.strip_prefix("// TODO"));
        panic!(
            "{path}: not yet implemented{}",
            signpost.unwrap_or_default()
        );
    }
    text
}
