//! Sentences labelled as negative or positive, and reading them from files.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::DataError;
use super::columns::{Choice, Columns, find_header};
use super::delimited::{SAMPLE, Table, TextRow};
use super::labels::is_value;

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
    /// `label` do, or else [`read_columns`](Self::read_columns). A title may stand above a header.
    /// A file's quotes may be those of CSV, or stray. Spaces around a sentence are dropped.
    ///
    /// # Errors
    ///
    /// If a file cannot be read, is past a limit or has no sentences, if its columns or its quotes
    /// are ambiguous, or if a row lacks a sentence or a label. It names the file and the line.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, DataError> {
        Self::read_columns(path, None, None)
    }

    /// Like [`read`](Self::read), given the column of the sentence, of the label or of both. Each is
    /// a name in the header, in any case, or a number from 1.
    ///
    /// ```
    /// # use matchstick::data::SentenceData;
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("reviews.csv");
    /// std::fs::write(&path, "title,body,liked\nLunch,Good food,1\n")?;
    /// let data = SentenceData::read_columns(&path, Some("body"), Some("3"))?;
    /// assert_eq!(data.sentences[0].text, "Good food");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`read`](Self::read), or if a file has no such column. Messages call the two
    /// `--text-column` and `--label-column`, as the `sentiment` project does.
    pub fn read_columns(
        path: impl AsRef<Path>,
        text_column: Option<&str>,
        label_column: Option<&str>,
    ) -> Result<Self, DataError> {
        let (path, mut data) = (path.as_ref(), Self::default());
        let files = match path.is_dir() {
            true => data
                .list(path)
                .map_err(|error| DataError::new(path, error))?,
            false => vec![path.to_owned()],
        };
        for file in files {
            let table = read_text(&file).and_then(Table::new);
            let read = table.and_then(|table| data.add(&file, &table, [text_column, label_column]));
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

    fn add(&mut self, file: &Path, table: &Table, choice: Choice) -> Result<(), String> {
        let sample: Vec<TextRow> = table.rows().take(SAMPLE).collect();
        let header = find_header(&sample, choice);
        let aside = |row: &TextRow| match header {
            // Files that were joined together repeat their header.
            Some(header) if row.cells().eq(header.cells()) => Some("a header"),
            Some(header) if row.line < header.line => Some("a title"),
            _ if row.line == 1 && row.cell(0) == "sep=" => Some("a hint to Excel"),
            _ => None,
        };
        let data = Vec::from_iter(sample.iter().filter(|row| aside(row).is_none()));
        let columns = Columns::find(header, &data, choice)?;
        let (before, mut faults) = (self.sentences.len(), Vec::new());
        for row in table.rows() {
            if let Some(what) = aside(&row) {
                let remark = format!("{}: line {} is {what}", file.display(), row.line);
                self.passed_over.push(remark);
                continue;
            }
            match columns.sentence(&row, table.separator) {
                Ok(sentence) => self.sentences.push(sentence),
                Err(reason) => faults.push((row.line, reason)),
            }
        }
        let is_prose = |Sentence { text, .. }: &Sentence| {
            text.contains(char::is_alphabetic) && !is_value(text)
        };
        match &faults[..] {
            [] if !self.sentences[before..].iter().any(is_prose) => {
                Err("it has no sentences, only numbers or labels in their column".to_owned())
            }
            [] => Ok(()),
            [(line, reason), others @ ..] => {
                let mut message = format!("line {line}: {reason}");
                if header.is_none() && *line == data[0].line {
                    message += ". If it is a header, give its names to --text-column and --label-column. A title needs a header below it";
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
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    // Files that were joined together keep their marks.
    Ok(text
        .trim_start_matches('\u{feff}')
        .replace("\n\u{feff}", "\n"))
}
