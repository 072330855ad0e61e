//! Cutting text into rows of cells.
//!
//! A CSV parser will not do: to one, a sentence that opens a quote and never closes it swallows the
//! rows that follow, and published data sets have such sentences. Here a quote is CSV's only if it
//! is closed where a cell ends and encloses no other row. Any other is part of the text.

/// A row that is not blank.
pub(super) struct Row {
    /// The line on which it begins, from 1.
    pub line: usize,
    /// Without the quotes of CSV, or the spaces around them.
    pub cells: Vec<String>,
}

/// The rows of `text`, whose lines end in `\n`. `is_value` knows a cell that is not prose.
pub(super) fn rows(
    mut text: &str,
    separator: char,
    is_value: fn(&str) -> bool,
) -> impl Iterator<Item = Row> {
    let mut line = 1;
    let next_row = move || {
        let mut row = Row {
            line,
            cells: Vec::new(),
        };
        while !text.is_empty() {
            let (cell, rest) = quoted(text, separator)
                .filter(|(cell, _)| !encloses_a_row(cell, separator, is_value))
                .unwrap_or_else(|| plain(text, separator));
            line += cell.matches('\n').count();
            row.cells.push(cell.trim().to_owned());
            text = rest.get(1..).unwrap_or_default();
            if !rest.starts_with(separator) {
                break;
            }
        }
        line += 1;
        (!row.cells.is_empty()).then_some(row)
    };
    std::iter::from_fn(next_row).filter(|row| row.cells.iter().any(|cell| !cell.is_empty()))
}

/// The cell with which `text` begins, and the rest from the separator or line end on.
fn plain(text: &str, separator: char) -> (String, &str) {
    let (cell, rest) = text.split_at(text.find([separator, '\n']).unwrap_or(text.len()));
    (cell.to_owned(), rest)
}

/// Like [`plain`], if the cell is quoted as CSV quotes one.
fn quoted(text: &str, separator: char) -> Option<(String, &str)> {
    let (mut cell, mut rest) = (
        String::new(),
        text.trim_start_matches(' ').strip_prefix('"')?,
    );
    loop {
        let (piece, after) = rest.split_once('"')?;
        cell += piece;
        if let Some(after) = after.strip_prefix('"') {
            cell.push('"');
            rest = after;
        } else {
            let after = after.trim_start_matches(' ');
            let ends_cell = after.is_empty() || after.starts_with([separator, '\n']);
            return ends_cell.then_some((cell, after));
        }
    }
}

/// Whether a line break in `cell` has what looks like the end of a row before it, or a start after.
///
/// A tab always counts as a separator, to catch rows that a spreadsheet swallowed before it wrote CSV.
fn encloses_a_row(cell: &str, separator: char, is_value: fn(&str) -> bool) -> bool {
    let separator = [separator, '\t'];
    let lines = cell.split('\n');
    lines.clone().zip(lines.skip(1)).any(|(above, below)| {
        let above = above.trim_end().trim_end_matches(separator);
        let last = above.rsplit_once(separator).map(|(_, last)| last);
        let first = below.split_once(separator).map(|(first, _)| first);
        [last, first]
            .into_iter()
            .flatten()
            .any(|cell| is_value(cell.trim()))
    })
}
