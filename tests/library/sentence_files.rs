//! The reader of labelled sentences, on files as people save them.

use std::fs;

use csv::{QuoteStyle, WriterBuilder};
use matchstick::data::{SentenceData, words};

/// Reads a folder of these files.
fn read_folder(files: &[(&str, &[u8])]) -> Result<SentenceData, String> {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        fs::write(folder.path().join(name), bytes).unwrap();
    }
    SentenceData::read(folder.path()).map_err(|error| error.to_string())
}

fn read(text: &str) -> Result<SentenceData, String> {
    read_folder(&[("reviews.txt", text.as_bytes())])
}

fn read_columns(text: &str, [sentence, label]: [&str; 2]) -> Result<SentenceData, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, text).unwrap();
    SentenceData::read_columns(&file, Some(sentence), Some(label))
        .map_err(|error| error.to_string())
}

fn pairs(data: &SentenceData) -> Vec<(&str, i64)> {
    data.sentences
        .iter()
        .map(|s| (&s.text[..], s.label))
        .collect()
}

#[track_caller]
fn assert_reads(text: &str, expected: &[(&str, i64)]) {
    assert_eq!(pairs(&read(text).expect(text)), expected, "{text:?}");
}

#[track_caller]
fn assert_refused(text: &str, reason: &str) {
    let error = read(text).expect_err(text);
    assert!(error.contains(&format!("reviews.txt: {reason}")), "{error}");
}

#[test]
fn every_way_of_saving_gives_the_same_sentences() {
    let expected = [
        ("Slow, dull; bad", 0),
        ("A \"real\" café", 1),
        ("Rated 1, 0 stars", 0),
        ("Fine", 1),
    ];
    for separator in ["\t", ",", ";", "|"] {
        for (start, end) in [
            ("", "\n"),
            ("\u{feff}", "\r\n"),
            ("", "\r"),
            ("\n", "\n \n"),
        ] {
            for style in 0..8 {
                let [header, quotes, label_first] = [1, 2, 4].map(|bit| style & bit != 0);
                let row = |text: &str, label: &str| {
                    let mut cells = [text, label].map(|cell| match quotes {
                        true => format!("\"{}\"", cell.replace('"', "\"\"")),
                        false => cell.to_owned(),
                    });
                    cells.rotate_left(usize::from(label_first));
                    cells.join(separator)
                };
                let mut rows = Vec::from_iter(header.then(|| row("Sentence", "Label")));
                rows.extend(expected.map(|(text, label)| row(text, &label.to_string())));
                assert_reads(&format!("{start}{}", rows.join(end)), &expected);
            }
        }
    }
}

#[test]
fn labels_and_columns_may_take_other_forms() {
    for text in [
        "good\tPositive\nbad\tneg\n",
        "good;1,0\nbad;0,0\n",
        "good , 1.0\nbad , FALSE\n",
        ",good,1,,\n,,,,\n,bad,0,,\n",
        "sep=;\ngood;1\nbad;0\n",
        "content,class\ngood,1\nbad,0\n",
        "mood,sentences\n1,good\n0,bad\n",
        ",text,label\n0,good,1\n1,bad,0\n",
        "label,label_text,text\n1,positive,good\n0,negative,bad\n",
        "0,1\ngood,1\nbad,0\n",
        "id;rating;Review;sentiment\n1;5;good;1\n0;1;bad;0\n",
        "Our reviews, in full\n\ntext\tlabel\ngood\t1\ntext\tlabel\nbad\t0\n",
    ] {
        assert_reads(text, &[("good", 1), ("bad", 0)]);
    }
}

#[test]
fn a_stray_quote_swallows_no_row() {
    let expected = [
        ("\"Fine", 1),
        ("so so", 0),
        ("\"A\" film", 1),
        ("dire\"", 0),
        ("\"", 0),
    ];
    for separator in ['\t', ',', ';'] {
        let last = expected.map(|(text, label)| format!("{text}{separator}{label}\n"));
        let first = expected.map(|(text, label)| format!("{label}{separator}{text}\n"));
        assert_reads(&last.concat(), &expected);
        assert_reads(&first.concat(), &expected);
    }
    let paired = [("\"Fine", 1), ("so so", 0), ("dire\"", 0)];
    assert_reads("\"Fine\t1\nso so\t0\ndire\"\t0\n", &paired);
    assert_refused("\"Fine\t7\ndire\"\t0\n", "line 1: \"7\" is not a label");
    assert_refused(
        "\"Good, very\",1\n\"Fine,1\nbad,0\n",
        "line 2: a quote opens a cell and does not end it",
    );
}

#[test]
fn what_the_csv_crate_writes_is_read_back_exactly() {
    let expected = [
        ("It cost me $1,000\nand broke in a week", 0),
        ("Fine,1\n0,dire", 1),
        ("Pros;1\nCons|0", 0),
        ("\"Quoted\"", 1),
        ("a\t1", 0),
        ("1,000", 1),
    ];
    for separator in *b",;|\t" {
        for quotes in [QuoteStyle::Necessary, QuoteStyle::Always] {
            let mut writer = WriterBuilder::new()
                .delimiter(separator)
                .quote_style(quotes)
                .from_writer(Vec::new());
            writer.write_record(["review", "sentiment"]).unwrap();
            for (text, label) in expected {
                let label = ["negative", "positive"][label as usize];
                writer.write_record([text, label]).unwrap();
            }
            let bytes = writer.into_inner().unwrap();
            assert_reads(str::from_utf8(&bytes).unwrap(), &expected);
        }
    }
    assert_reads(
        "review,sentiment\n\"It cost me $1,000\nand broke in a week\",negative",
        &expected[..1],
    );
}

#[test]
fn of_two_columns_an_unquoted_sentence_keeps_its_commas() {
    let expected = [("It cost 1,000 dollars", 0), ("good", 1)];
    assert_reads("It cost 1,000 dollars,0\ngood,1\n", &expected);
    assert_reads("label,text\n0,It cost 1,000 dollars\n", &expected[..1]);
    assert_refused("It cost 1,000 dollars,0\n", "line 1: it is not clear");
    assert_refused("good,1\nbad,5,0\n", "line 2: it has 3 cells");
}

#[test]
fn columns_that_are_in_doubt_are_listed_and_can_be_chosen() {
    for (text, columns) in [
        (
            "content,label,label_text\ngood,1,positive\nbad,0,negative\n",
            ["Content", "label"],
        ),
        (
            "id;Review Text;sentiment\n1;good;1\n0;bad;0\n",
            ["review text", "3"],
        ),
        ("review,text,label\na,good,1\nb,bad,0\n", ["text", "3"]),
        ("text,label,sentiment\ngood,0,1\nbad,1,0\n", ["1", "3"]),
        ("Our survey\nAvis;Note\ngood;1\nbad;0\n", ["avis", "note"]),
        ("ann,good,1\nbob,bad,0\n", ["2", "3"]),
        ("1,good,0\n0,bad,1\n", ["2", "1"]),
        ("good\t1\t0\nbad\t0\t0\n", ["1", "2"]),
    ] {
        let error = read(text).expect_err(text);
        assert!(
            error.contains("--text-column and --label-column"),
            "{error}"
        );
        let data = read_columns(text, columns).expect(text);
        assert_eq!(pairs(&data), [("good", 1), ("bad", 0)]);
    }
    let text = "content,label,label_text\nGood food,1,positive\n";
    assert_refused(
        text,
        r#"line 1: it is not clear which column is the sentence. The columns are 1 "content", 2 "label", 3 "label_text""#,
    );
    for (columns, reason) in [
        (["body", "label"], r#"--text-column is "body""#),
        (["1", "4"], "--label-column is 4, and must be from 1 to 3"),
        (["0", "2"], "--text-column is 0"),
        (["2", "label"], "cannot be both"),
        (["label_text", "label"], "only numbers or labels"),
    ] {
        let error = read_columns(text, columns).unwrap_err();
        assert!(error.contains(reason), "{error}");
    }
}

#[test]
fn a_quoted_sentence_may_have_several_lines() {
    let expected = [("Good,\n\nvery good", 1), ("bad", 0)];
    assert_reads("\"Good,\r\n\r\nvery good\",1\r\nbad,0", &expected);
    assert_reads("1,\"Good,\n\nvery good\"\n0,bad", &expected);
    assert_refused("\"Good,\n\nvery good\",1\n\nbad,2", "line 5: \"2\"");
    assert_reads("wait\u{85}no\t0\n", &[("wait\u{85}no", 0)]);
}

#[test]
fn a_bad_row_is_reported_with_its_file_and_line_wherever_it_is() {
    for separator in ["\t", ",", ";"] {
        for (row, reason) in [
            ("so so|2", "\"2\" is not a label"),
            ("so so|-1", "\"-1\" is not a label"),
            ("so so|0.5", "\"0.5\" is not a label"),
            ("Bad review|negativ", "\"negativ\" is not a label"),
            ("so so|", "\"so so\" has no label"),
            ("so so", "\"so so\" has no label"),
            ("|1", "it has a label but no sentence"),
        ] {
            for place in 0..=2 {
                let mut rows = vec!["good|1", "bad|0"];
                rows.insert(place, row);
                let text = rows.join("\r\n").replace('|', separator);
                assert_refused(&text, &format!("line {}: {reason}", place + 1));
            }
        }
    }
    assert!(
        read("a\t3\nb\t1\nc\t4\nd\t5")
            .unwrap_err()
            .ends_with("2 in all: [3, 4]")
    );
}

#[test]
fn a_file_that_is_ambiguous_or_empty_is_refused() {
    assert_refused(
        "id,text,label\n7,good, 0, even,1\n",
        "line 2: it has 5 cells, and line 1 has 3",
    );
    assert_refused("id,text,label\n7,good,1\nTotal\n", "line 3: it has neither");
    assert_refused("Our reviews\ngood\t1\n", "line 1");
    assert_refused("", "it has no sentences");
    assert_refused("id,label\n17,0\n18,1\n", "it has no sentences");
    assert_refused("text,label\n", "it has no sentences");
    let error = read_folder(&[("old.csv", b"good,1\ncaf\xe9,1\n")]).unwrap_err();
    assert!(
        error.contains("old.csv: line 2: it is not UTF-8"),
        "{error}"
    );
}

#[test]
fn rows_that_two_separators_fit_need_a_header() {
    assert_refused("0;Worth it,1\n", "its separator could be ';' or ','");
    assert_reads("text,label\n0;Worth it,1\n", &[("0;Worth it", 1)]);
    assert_reads("label;text\n0;Worth it,1\n", &[("Worth it,1", 0)]);
    assert_reads("Good;1,0\nBad;0,0\n", &[("Good", 1), ("Bad", 0)]);
}

#[test]
fn what_is_past_a_limit_is_refused() {
    let long = "a".repeat(SentenceData::MAX_SENTENCE_BYTES);
    assert_reads(&format!("{long}\t1"), &[(&long, 1)]);
    assert_refused(
        &format!("{long}a\t1"),
        "line 1: its sentence is over the limit",
    );
    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file()
        .set_len(SentenceData::MAX_FILE_BYTES + 1)
        .unwrap();
    assert!(
        SentenceData::read(&file)
            .unwrap_err()
            .to_string()
            .contains("256 MiB")
    );
}

#[test]
fn a_folder_is_read_in_order_and_what_is_passed_over_is_told() {
    let data = read_folder(&[
        ("b.CSV", b"text,label\nbad,0\n"),
        ("a.txt", b"good\t1\n"),
        ("readme.txt", b"About these files"),
        ("._a.txt", b"\xff"),
        ("c.xlsx", b"PK"),
    ])
    .unwrap();
    assert_eq!(pairs(&data), [("good", 1), ("bad", 0)]);
    let told = data.passed_over.join("\n");
    for name in [
        "readme.txt",
        "._a.txt",
        "c.xlsx",
        "b.CSV: line 1 is a header",
    ] {
        assert!(told.contains(name), "{told}");
    }
    assert!(read_folder(&[]).unwrap_err().contains("no .txt"));
}

#[test]
fn a_word_is_the_same_however_it_is_spelt() {
    assert_eq!(words("CAFÉ cafe\u{301}\u{a0}ｃａｆé"), ["café"; 3]);
    assert_eq!(words("अच्छा, 10/10"), ["अच्छा", "10", "10"]);
}
