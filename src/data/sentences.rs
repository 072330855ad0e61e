//! Sentences labelled as negative or positive, and reading them from files.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::DataError;
use super::columns::{Columns, SAMPLE, could_be_data, find_separator, is_value};
use super::delimited::{Row, rows};

const EXTENSIONS: [&str; 4] = ["txt", "tsv", "csv", "tab"];

/// A piece of text, and whether it is favourable.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Sentence {
    /// It may hold several sentences, and several lines.
    pub text: String,
    /// 0 for negative, and 1 for positive.
    pub label: i64,
}

/// Labelled sentences.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct SentenceData {
    /// In the order of their files' names, and then of their lines.
    pub sentences: Vec<Sentence>,
    /// A remark on each file, header or title that was not read as sentences, to show to the user.
    pub passed_over: Vec<String>,
}

impl SentenceData {
    /// The size of the largest file that can be read: 256 MiB.
    pub const MAX_FILE_BYTES: u64 = 1 << 28;
    /// The size of the longest sentence that can be read.
    pub const MAX_SENTENCE_BYTES: usize = 20_000;

    /// Reads a file of UTF-8, or the `.txt`, `.tsv`, `.csv` and `.tab` files of a folder, apart from
    /// a readme or a licence.
    ///
    /// A row is a sentence and its label, in either order, with a tab, comma, semicolon or `|`
    /// between them. A label is `0`, `neg`, `negative` or `false`, or else `1`, `pos`, `positive` or
    /// `true`. A file with further columns needs a header that names these two, as `text` and
    /// `label` do. A title may stand above a header. Quotes may be those of CSV, or stray.
    ///
    /// # Errors
    ///
    /// If a file cannot be read, is past a limit or has no sentences, or if a row lacks a sentence or
    /// a label. It names the file and the line.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, DataError> {
        let (path, mut data) = (path.as_ref(), Self::default());
        let files = match path.is_dir() {
            true => data
                .list(path)
                .map_err(|error| DataError::new(path, error))?,
            false => vec![path.to_owned()],
        };
        for file in files {
            let read = read_text(&file).and_then(|text| data.add(&file, &text));
            read.map_err(|reason| DataError::new(&file, reason))?;
        }
        Ok(data)
    }

    fn list(&mut self, folder: &Path) -> io::Result<Vec<PathBuf>> {
        let entries = fs::read_dir(folder)?.map(|entry| Ok(entry?.path()));
        let mut paths = entries.collect::<io::Result<Vec<_>>>()?;
        paths.sort();
        let (files, others): (Vec<_>, Vec<_>) = paths.into_iter().partition(|path| {
            let name = path
                .file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .to_lowercase();
            let (stem, extension) = name.rsplit_once('.').unwrap_or_default();
            let aside = name.starts_with('.') || ["readme", "license", "licence"].contains(&stem);
            EXTENSIONS.contains(&extension) && !aside && !path.is_dir()
        });
        if files.is_empty() {
            return Err(io::Error::other(
                "it has no .txt, .tsv, .csv or .tab file of sentences",
            ));
        }
        let remark =
            |path: &PathBuf| format!("{}: not taken for a file of sentences", path.display());
        self.passed_over.extend(others.iter().map(remark));
        Ok(files)
    }

    fn add(&mut self, file: &Path, text: &str) -> Result<(), String> {
        let separator = find_separator(text);
        let sample: Vec<Row> = rows(text, separator, is_value).take(SAMPLE).collect();
        // A header comes before anything that could be a label, so no sentence is taken for a title.
        let mut preamble = sample.iter().take_while(|row| !could_be_data(row));
        let header = preamble.find_map(|row| Some((row, Columns::named(row)?)));
        let columns = match header {
            Some((_, columns)) => columns,
            None => Columns::guess(&sample)?,
        };
        let (before, mut faults) = (self.sentences.len(), Vec::new());
        for row in rows(text, separator, is_value) {
            // Files that were joined together repeat their header.
            let what = match header {
                Some((header, _)) if row.cells == header.cells => Some("a header"),
                Some((header, _)) if row.line < header.line => Some("a title"),
                _ if row.line == 1 && row.cells[0].starts_with("sep=") => Some("a hint to Excel"),
                _ => None,
            };
            if let Some(what) = what {
                let remark = format!("{}: line {} is {what}", file.display(), row.line);
                self.passed_over.push(remark);
                continue;
            }
            match columns.sentence(&row.cells, separator) {
                Ok(sentence) => self.sentences.push(sentence),
                Err(reason) => faults.push((row.line, reason)),
            }
        }
        // A column of numbers, such as ids, is not one of sentences.
        let is_prose = |sentence: &Sentence| sentence.text.contains(char::is_alphabetic);
        match &faults[..] {
            [] if !self.sentences[before..].iter().any(is_prose) => {
                Err("it has no sentences".to_owned())
            }
            [] => Ok(()),
            [(line, reason), others @ ..] => {
                let mut message = format!("line {line}: {reason}");
                if header.is_none() && *line == sample[0].line {
                    message += ". A header needs the names text and label, and a title needs a header below it";
                }
                if !others.is_empty() {
                    let lines: Vec<_> = others.iter().take(10).map(|(line, _)| line).collect();
                    message +=
                        &format!(". Other lines at fault, {} in all: {lines:?}", others.len());
                }
                Err(message)
            }
        }
    }
}

/// The file's text, with no byte-order mark, and with `\n` at the end of each line.
pub(super) fn read_text(path: &Path) -> Result<String, String> {
    let read = || {
        let (file, mut bytes) = (File::open(path)?, Vec::new());
        let limit = SentenceData::MAX_FILE_BYTES;
        // A pipe does not know its length.
        if file.metadata()?.len() > limit
            || file.take(limit + 1).read_to_end(&mut bytes)? as u64 > limit
        {
            return Err(io::Error::other("it is over the limit of 256 MiB"));
        }
        Ok(bytes)
    };
    let bytes = read().map_err(|error| error.to_string())?;
    let text = str::from_utf8(&bytes).map_err(|error| {
        let line = bytes[..error.valid_up_to()]
            .split(|&byte| byte == b'\n')
            .count();
        format!("line {line}: it is not UTF-8 text. Save the file as UTF-8")
    })?;
    Ok(text
        .replace('\u{feff}', "")
        .replace("\r\n", "\n")
        .replace('\r', "\n"))
}
