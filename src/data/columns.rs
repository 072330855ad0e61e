//! Which row of a file is its header, and which columns hold the sentence and the label.

use super::delimited::TextRow;
use super::labels::{is_value, parse_label};
use super::{Sentence, SentenceData};

/// The names that leave no doubt what a column holds.
const TEXT_NAMES: &[&str] = &["text", "sentence", "review"];
const LABEL_NAMES: &[&str] = &["label", "sentiment"];
/// These show that a row is a header, but choose no column among several.
const OTHER_NAMES: &[&str] = &[
    "class", "comment", "id", "liked", "message", "phrase", "polarity", "rating", "score",
    "target", "tweet",
];
const OPTIONS: [&str; 2] = ["--text-column", "--label-column"];

/// The columns of the sentence and of the label, if the user gave them, by name or by number.
pub(super) type Choice<'a> = [Option<&'a str>; 2];

/// The header among a file's first rows. It cannot come after data, so no sentence is taken for a title.
pub(super) fn find_header<'a>(sample: &'a [TextRow], choice: Choice) -> Option<&'a TextRow> {
    let given = choice.into_iter().flatten();
    let given = Vec::from_iter(given.filter(|name| name.parse::<usize>().is_err()));
    let is_header = |row: &&TextRow| {
        // A column may be called `2024` or `positive`, but then one familiar name is not enough.
        let familiar = familiar_names(row) > usize::from(row.could_be_data());
        let named = (row.cells()).any(|cell| given.iter().any(|name| is_same(cell, name)));
        // pandas numbers the columns that have no names.
        let mut numbers = row.cells().skip_while(|cell| cell.is_empty()).zip(0..);
        let numbered = numbers.all(|(cell, number): (_, usize)| cell == number.to_string());
        row.is_split() && (familiar || named || numbered)
    };
    let data = sample.iter().position(TextRow::could_be_data);
    let top = &sample[..data.map_or(sample.len(), |first| first + 1)];
    // A title may use a familiar word too, so the lowest wins.
    top.iter().rfind(is_header)
}

/// Where each row has its sentence and its label.
pub(super) struct Columns {
    text: usize,
    label: usize,
    /// How many cells a row has, and the line that shows it.
    width: usize,
    line: usize,
    /// How many cells the first row has, since a header may lack the separator that ends the rest.
    first_width: usize,
}

impl Columns {
    /// Takes the columns that were chosen, that the header names, or that are the only two.
    pub fn find(
        header: Option<&TextRow>,
        rows: &[&TextRow],
        choice: Choice,
    ) -> Result<Self, String> {
        let first = rows.first().ok_or("it has no sentences")?;
        // A sentence with a separator in it makes a row wider, so the narrowest shows the columns.
        let split = rows.iter().copied().filter(|row| row.is_split());
        let model = header.or(split.min_by_key(|row| row.width()));
        let model = model.unwrap_or(first);
        let width = model.width().max(2);
        let is_used = |&place: &usize| {
            (rows.iter().chain(&header)).any(|row| !row.cell(place).is_empty()) || width == 2
        };
        let used = Vec::from_iter((0..width).filter(is_used));
        let doubt = |reason: &str| {
            let listed = |&place: &usize| format!("{} {:?}", place + 1, start(model.cell(place)));
            format!(
                "line {}: {reason}. The columns are {}. Choose with {}, by name or number",
                model.line,
                Vec::from_iter(used.iter().take(30).map(listed)).join(", "),
                OPTIONS.join(" and ")
            )
        };
        let [text, label] = [0, 1].map(|which| {
            let given = choice[which].map(|name| chosen(name, header, width));
            let failed = |reason| doubt(&format!("{} {reason}", OPTIONS[which]));
            given.transpose().map_err(failed)
        });
        let (text, label) = (text?, label?);
        let named = |names, taken| {
            only(header?, |cell| is_among(cell, names)).filter(|&place| Some(place) != taken)
        };
        let places = (
            text.or(named(TEXT_NAMES, label)),
            label.or(named(LABEL_NAMES, text)),
        );
        let (text, label) = match (places, &used[..]) {
            ((Some(text), Some(label)), _) if text != label => (text, label),
            ((Some(_), Some(_)), _) => {
                return Err(doubt(
                    "one column cannot be both the sentence and the label",
                ));
            }
            ((Some(text), _), &[a, b]) => (text, if text == a { b } else { a }),
            ((_, Some(label)), &[a, b]) => (if label == a { b } else { a }, label),
            (_, &[_, _])
                if header.is_none() && first.could_be_data() && familiar_names(first) > 0 =>
            {
                return Err(doubt("its first row could be a header or a sentence"));
            }
            (_, &[a, b]) => {
                let order = rows.iter().find_map(|row| by_contents(row, a, b));
                order.ok_or_else(|| doubt("it is not clear which column is the label"))?
            }
            ((_, Some(_)), _) => return Err(doubt("it is not clear which column is the sentence")),
            ((Some(_), _), _) => return Err(doubt("it is not clear which column is the label")),
            _ => {
                let doubt = doubt("it is not clear which columns are the sentence and the label");
                return Err(doubt + ", or put quotes around a sentence that was cut apart");
            }
        };
        Ok(Self {
            text,
            label,
            width,
            line: model.line,
            first_width: first.width(),
        })
    }

    pub fn sentence(&self, row: &TextRow, separator: char) -> Result<Sentence, String> {
        let (text, label) = self.cells(row, separator).ok_or_else(|| {
            format!(
                "it has {} cells, and line {} has {}. Put quotes around a sentence that holds {separator:?}",
                row.width(),
                self.line,
                self.width
            )
        })?;
        match parse_label(label) {
            None if label.is_empty() && text.is_empty() => {
                Err("it has neither a sentence nor a label".to_owned())
            }
            None if label.is_empty() => Err(format!("{:?} has no label", start(&text))),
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

    /// The sentence and the label, unless cells to spare leave them in doubt.
    fn cells<'a>(&self, row: &'a TextRow, separator: char) -> Option<(String, &'a str)> {
        let only_padded = row.cells().skip(self.width).all(str::is_empty)
            && (self.width == 2 || row.width() == self.first_width);
        if row.width() <= self.width || only_padded {
            return Some((row.cell(self.text).to_owned(), row.cell(self.label)));
        }
        // With two columns, punctuation that was left unquoted can only be the sentence's.
        let mut pieces = Vec::from_iter(&row.record);
        let end = if self.label == 0 { 0 } else { row.width() - 1 };
        let label = pieces.remove(end).trim();
        let is_prose = matches!(separator, ',' | ';')
            && !row.quoted
            && !pieces.iter().any(|piece| is_value(piece.trim()));
        let text = pieces.join(&separator.to_string());
        (self.width == 2 && is_prose).then(|| (text.trim().to_owned(), label))
    }
}

/// The place of the column that the user gave by name, or by number from 1.
fn chosen(name: &str, header: Option<&TextRow>, width: usize) -> Result<usize, String> {
    match name.parse::<usize>() {
        Ok(number) if (1..=width).contains(&number) => Ok(number - 1),
        Ok(number) => Err(format!("is {number}, and must be from 1 to {width}")),
        Err(_) => header
            .and_then(|header| only(header, |cell| is_same(cell, name)))
            .ok_or_else(|| format!("is {name:?}, which a header must have exactly once")),
    }
}

/// Which of two columns is the sentence and which the label, if `row` has a value at only one end.
fn by_contents(row: &TextRow, left: usize, right: usize) -> Option<(usize, usize)> {
    let mut filled = row.cells().filter(|cell| !cell.is_empty());
    match (is_value(filled.next()?), is_value(filled.next_back()?)) {
        (false, true) => Some((left, right)),
        (true, false) => Some((right, left)),
        _ => None,
    }
}

/// The place of the cell that `fits`, if exactly one does.
fn only(row: &TextRow, fits: impl Fn(&str) -> bool) -> Option<usize> {
    let mut places = (0..row.width()).filter(|&place| fits(row.cell(place)));
    places.next().filter(|_| places.next().is_none())
}

fn familiar_names(row: &TextRow) -> usize {
    let lists = [TEXT_NAMES, LABEL_NAMES, OTHER_NAMES];
    let is_familiar = |cell: &&str| lists.iter().any(|names| is_among(cell, names));
    row.cells().filter(is_familiar).count()
}

/// Whether `cell` is one of `names`, or its plural.
fn is_among(cell: &str, names: &[&str]) -> bool {
    let cell = cell.to_lowercase();
    (names.iter()).any(|name| matches!(cell.strip_prefix(name), Some("" | "s")))
}

fn is_same(cell: &str, name: &str) -> bool {
    cell.to_lowercase() == name.trim().to_lowercase()
}

/// Enough of `text` for a message.
fn start(text: &str) -> String {
    text.chars().take(40).collect()
}
