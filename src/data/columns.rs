//! Finding the sentence and the label in the rows of a file.

use super::delimited::{Row, rows};
use super::{Sentence, SentenceData};

/// In order of preference: the later, the likelier to be part of a sentence.
const SEPARATORS: [char; 4] = ['\t', '|', ';', ','];
/// What a header may call each column, best name first.
const LABEL_NAMES: [&str; 8] = [
    "label",
    "sentiment",
    "polarity",
    "class",
    "target",
    "liked",
    "score",
    "rating",
];
const TEXT_NAMES: [&str; 7] = [
    "text", "sentence", "review", "comment", "phrase", "tweet", "message",
];
/// How many rows decide a file's separator and the order of its columns.
pub(super) const SAMPLE: usize = 200;

/// The separator that sets a label apart in the most rows, or failing that, splits the most rows.
pub(super) fn find_separator(text: &str) -> char {
    let merit = |&separator: &char| {
        let split = rows(text, separator, is_value)
            .take(SAMPLE)
            .filter(|row| row.cells.len() > 1);
        let labelled: Vec<bool> = split
            .map(|row| row.cells.iter().any(|cell| is_value(cell)))
            .collect();
        match labelled.iter().filter(|&&is| is).count() {
            0 => (0, labelled.len()),
            count => (count, 0),
        }
    };
    // Of equals, this takes the last.
    SEPARATORS
        .into_iter()
        .rev()
        .max_by_key(merit)
        .expect("there are separators")
}

fn parse_label(cell: &str) -> Option<i64> {
    match (cell.to_lowercase().as_str(), parse_number(cell)) {
        ("neg" | "negative" | "false", _) | (_, Some(0.0)) => Some(0),
        ("pos" | "positive" | "true", _) | (_, Some(1.0)) => Some(1),
        _ => None,
    }
}

/// A spreadsheet may write 1 as `1.0` or `1,0`.
fn parse_number(cell: &str) -> Option<f64> {
    cell.replace(',', ".")
        .parse()
        .ok()
        .filter(|x: &f64| x.is_finite())
}

/// Whether `cell` is a label, or a number that was perhaps meant as one.
pub(super) fn is_value(cell: &str) -> bool {
    parse_label(cell).is_some() || parse_number(cell).is_some()
}

/// Whether `row` has something like a label beside something else, as no title or header does.
pub(super) fn could_be_data(row: &Row) -> bool {
    let filled: Vec<_> = row.cells.iter().filter(|cell| !cell.is_empty()).collect();
    filled.len() > 1 && filled.iter().any(|cell| is_value(cell))
}

/// Where a row has its sentence and its label.
#[derive(Clone, Copy)]
pub(super) enum Columns {
    /// The label, and then the sentence, in which a separator is only text.
    LabelFirst,
    LabelLast,
    /// Two among `count`.
    Named {
        text: usize,
        label: usize,
        count: usize,
    },
}

impl Columns {
    /// The columns that `row` names, if it is a header.
    pub fn named(row: &Row) -> Option<Self> {
        let names: Vec<String> = row.cells.iter().map(|cell| cell.to_lowercase()).collect();
        let filled: Vec<usize> = (0..names.len()).filter(|&i| !names[i].is_empty()).collect();
        let exact = |known: &[&str]| find(&names, known, |name| name);
        let loose =
            |known: &[&str]| exact(known).or_else(|| find(&names, known, last_of_two_words));
        let (text, label) = match (exact(&TEXT_NAMES), exact(&LABEL_NAMES), &filled[..]) {
            // Of two columns, one name is enough.
            (Some(text), _, &[a, b]) => (text, a + b - text),
            (_, Some(label), &[a, b]) => (a + b - label, label),
            _ => (loose(&TEXT_NAMES)?, loose(&LABEL_NAMES)?),
        };
        Some(match (text, label, filled.len()) {
            (0, 1, 2) => Self::LabelLast,
            (1, 0, 2) => Self::LabelFirst,
            _ => Self::Named {
                text,
                label,
                count: names.len(),
            },
        })
    }

    /// Puts the label at whichever end of the rows more often looks like one.
    pub fn guess(sample: &[Row]) -> Result<Self, String> {
        let count = |end: fn(&[String]) -> Option<&String>| {
            let ends = sample
                .iter()
                .filter_map(|row| end(without_margins(&row.cells)));
            ends.filter(|cell| parse_label(cell).is_some()).count()
        };
        let (first, last) = (count(<[_]>::first), count(<[_]>::last));
        let labels = |row: &Row| {
            row.cells
                .iter()
                .filter_map(|cell| parse_label(cell))
                .count()
        };
        if !sample.is_empty() && sample.iter().all(|row| labels(row) > 1) {
            let reason = "more than one of its columns could be the label";
            return Err(format!(
                "{reason}. Add a header with the names text and label"
            ));
        }
        Ok(if first > last {
            Self::LabelFirst
        } else {
            Self::LabelLast
        })
    }

    pub fn sentence(self, cells: &[String], separator: char) -> Result<Sentence, String> {
        let joined = |cells: &[String]| cells.join(&format!("{separator} "));
        let cell = |place: usize| cells.get(place).map_or("", String::as_str);
        let (text, label) = match (self, without_margins(cells)) {
            (Self::Named { count, .. }, _)
                if cells.iter().skip(count).any(|cell| !cell.is_empty()) =>
            {
                return Err(format!(
                    "it has more than the header's {count} cells. Put quotes around a sentence that holds {separator:?}"
                ));
            }
            (Self::Named { text, label, .. }, _) => (cell(text).to_owned(), cell(label)),
            (_, [only]) if is_value(only) => (String::new(), &only[..]),
            (_, [only]) => (only.clone(), ""),
            (Self::LabelFirst, [label, text @ ..]) | (Self::LabelLast, [text @ .., label]) => {
                (joined(text), &label[..])
            }
            (_, []) => (String::new(), ""),
        };
        let start = |text: &str| text.chars().take(40).collect::<String>();
        match parse_label(label) {
            None if label.is_empty() => Err(format!(
                "{:?} has no label",
                start(&joined(without_margins(cells)))
            )),
            None => Err(format!(
                "{:?} is not a label: use 0 or 1, or negative or positive",
                start(label)
            )),
            Some(_) if text.is_empty() => Err("it has a label but no sentence".to_owned()),
            Some(_) if text.len() > SentenceData::MAX_SENTENCE_BYTES => Err(format!(
                "its sentence is over the limit of {} bytes",
                SentenceData::MAX_SENTENCE_BYTES
            )),
            Some(label) => Ok(Sentence { text, label }),
        }
    }
}

/// The place of the name whose `part` is the earliest of `known`, or its plural.
fn find(names: &[String], known: &[&str], part: fn(&str) -> &str) -> Option<usize> {
    known.iter().find_map(|known| {
        let is_known = |name: &String| matches!(part(name).strip_prefix(known), Some("" | "s"));
        names.iter().position(is_known)
    })
}

/// `text`, of `review_text` or `review text`.
fn last_of_two_words(name: &str) -> &str {
    name.split_once([' ', '_', '-']).unwrap_or_default().1
}

/// `cells` without the empty ones that a spreadsheet leaves at either end.
fn without_margins(cells: &[String]) -> &[String] {
    let filled = |cell: &String| !cell.is_empty();
    let end = cells.iter().rposition(filled).map_or(0, |last| last + 1);
    &cells[cells.iter().position(filled).unwrap_or(0)..end]
}
