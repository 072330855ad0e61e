//! Whether a file's quotes are those of CSV.
//!
//! The csv crate refuses nothing: to it, a quote that is never closed swallows the rows that follow.
//! Published data sets have such quotes, so they are checked before it is told to honour them.

/// `text` as valid CSV, which has no space before an opening quote. It is `None` if the quotes are
/// only part of the sentences, and an error if some are CSV's and some are not.
pub(super) fn as_csv(text: &str, separator: char) -> Result<Option<String>, String> {
    let (mut csv, mut copied, mut next) = (String::new(), 0, 0);
    let (mut sound, mut stray) = (None, None);
    while let Some(open) = text[next..].find('"').map(|offset| next + offset) {
        next = open + 1;
        let before = text[..open].trim_end_matches(' ');
        if !before.is_empty() && !before.ends_with([separator, '\n']) {
            continue;
        }
        let cell = enclosed(&text[next..], separator);
        let Some(cell) = cell.filter(|cell| !joins_rows_of_tabs(cell, separator)) else {
            stray.get_or_insert(open);
            continue;
        };
        // Between tabs, a plain sentence in quotes is as likely to be a quotation.
        if separator != '\t' || cell.contains(['"', '\n', '\t']) {
            sound.get_or_insert(open);
        }
        csv += &text[copied..before.len()];
        (copied, next) = (open, next + cell.len() + 1);
    }
    let line = |at: usize| text[..at].matches('\n').count() + 1;
    match (stray, sound) {
        (None, _) => Ok(Some(csv + &text[copied..])),
        (Some(_), None) => Ok(None),
        (Some(stray), Some(sound)) => Err(format!(
            "line {}: a quote opens a cell and does not end it, though line {} is quoted as CSV is. \
             Put the whole cell in quotes, and double each quote inside it",
            line(stray),
            line(sound)
        )),
    }
}

/// What comes before the closing quote, if there is one and it ends a cell.
fn enclosed(text: &str, separator: char) -> Option<&str> {
    let mut rest = text.split_once('"')?.1;
    while let Some(after_pair) = rest.strip_prefix('"') {
        rest = after_pair.split_once('"')?.1;
    }
    let after = rest.trim_start_matches(' ');
    let ends_cell = after.is_empty() || after.starts_with([separator, '\n']);
    ends_cell.then(|| &text[..text.len() - rest.len() - 1])
}

/// Most files of tabs use no quoting, and two of their stray quotes can pair up across rows.
fn joins_rows_of_tabs(cell: &str, separator: char) -> bool {
    separator == '\t' && cell.contains('\t') && cell.contains('\n')
}
