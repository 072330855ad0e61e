//! Cutting text into rows of cells, with the csv crate.

use csv::{ReaderBuilder, StringRecord};

use super::labels::{is_value, parse_label};
use super::quotes::as_csv;

/// The later, the likelier to be part of a sentence or of a number.
const SEPARATORS: [char; 4] = ['\t', '|', ';', ','];
/// How many rows settle a file's separator and its columns. Every row is then held to those.
pub(super) const SAMPLE: usize = 1000;

/// A file's text, whose lines end in `\n`, and how it is cut.
pub(super) struct Table {
    text: String,
    pub separator: char,
    quoting: bool,
}

impl Table {
    /// The separator is the one that sets a label apart in the most rows, and of those, splits the most.
    /// It is an error if two of them each cut every row into a sentence and a label.
    pub fn new(text: String) -> Result<Self, String> {
        // The comma of `Good;1,0` is a decimal one, and leaves no doubt.
        let is_label = |cell: &str| parse_label(cell).is_some() && !cell.contains(',');
        let is_example = |row: TextRow| row.width() == 2 && row.cells().any(is_label);
        let fits = |&separator: &char| rows(&text, separator, true).take(SAMPLE).all(is_example);
        if let [one, other, ..] = SEPARATORS.into_iter().filter(fits).collect::<Vec<_>>()[..]
            && rows(&text, one, true).next().is_some()
        {
            return Err(format!(
                "its separator could be {one:?} or {other:?}. Add a header, such as `text{other}label`"
            ));
        }
        let merit = |&separator: &char| {
            // Whether quotes count is known only once the separator is.
            let sample = |quoting| rows(&text, separator, quoting).take(SAMPLE);
            let split = sample(true).chain(sample(false)).filter(TextRow::is_split);
            let labelled = Vec::from_iter(split.map(|row| row.could_be_data()));
            (labelled.iter().filter(|&&is| is).count(), labelled.len())
        };
        // Of equals, this takes the last.
        let separator = SEPARATORS.into_iter().rev().max_by_key(merit);
        let separator = separator.expect("there are separators");
        let csv = as_csv(&text, separator)?;
        Ok(Self {
            separator,
            quoting: csv.is_some(),
            text: csv.unwrap_or(text),
        })
    }

    pub fn rows(&self) -> impl Iterator<Item = TextRow> {
        rows(&self.text, self.separator, self.quoting)
    }
}

/// A row that is not blank.
pub(super) struct TextRow {
    /// The line on which it begins, from 1.
    pub line: usize,
    /// Whether CSV's quotes were taken off any cell.
    pub quoted: bool,
    /// The cells, with any spaces around them.
    pub record: StringRecord,
}

impl TextRow {
    /// The cells, without the spaces around them.
    pub fn cells(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.record.iter().map(str::trim)
    }

    /// One cell, which is empty if the row ends before it.
    pub fn cell(&self, place: usize) -> &str {
        self.record.get(place).unwrap_or_default().trim()
    }

    pub fn width(&self) -> usize {
        self.record.len()
    }

    /// Whether it has something in more than one cell.
    pub fn is_split(&self) -> bool {
        self.cells().filter(|cell| !cell.is_empty()).count() > 1
    }

    /// Whether it has something like a label beside something else.
    pub fn could_be_data(&self) -> bool {
        self.is_split() && self.cells().any(is_value)
    }
}

fn rows(text: &str, separator: char, quoting: bool) -> impl Iterator<Item = TextRow> {
    let reader = ReaderBuilder::new()
        .delimiter(separator as u8)
        .quoting(quoting)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes());
    let row = move |record: csv::Result<StringRecord>| {
        let record = record.expect("it is UTF-8 in memory, and rows may differ in length");
        // A record's position is that of any empty lines above it.
        let position = record.position().expect("it came from a reader");
        let rest = &text[position.byte() as usize..];
        let start = rest.trim_start_matches('\n');
        let as_written = Vec::from_iter(&record).join(&separator.to_string());
        TextRow {
            line: position.line() as usize + rest.len() - start.len(),
            quoted: !start.starts_with(&as_written),
            record,
        }
    };
    let rows = reader.into_records().map(row);
    rows.filter(|row| row.cells().any(|cell| !cell.is_empty()))
}
