//! Byte-pair encoding on a text that is typed in, one merge at a time.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use matchstick::tokenizer::bpe::{Pair, apply_merges, learn_merges, take_text};
use matchstick::tokenizer::pre_tokens;

use crate::request::Request;
use crate::sheet::{Cell, Sheet, row};

const MOST_CHARACTERS: usize = 400;
const MOST_MERGES: usize = 200;
const MOST_ROWS: usize = 8;

/// The merges in use, and the bytes that each id stands for.
struct Vocabulary<'a> {
    merges: &'a [Pair],
    spellings: &'a [Vec<u8>],
}

pub fn draw(request: &Request, sheet: &mut Sheet) -> Result<()> {
    let (text, unseen) = (request.text("text"), request.text("unseen"));
    ensure!(
        !text.is_empty() && text.chars().count().max(unseen.chars().count()) <= MOST_CHARACTERS,
        "a text has from 1 to {MOST_CHARACTERS} characters"
    );
    let mut counts = BTreeMap::new();
    for word in pre_tokens(text, false) {
        *counts.entry(word).or_default() += 1;
    }
    let all = learn_merges(&Vec::from_iter(counts), MOST_MERGES);
    let mut spellings = Vec::from_iter((0..=255).map(|byte| vec![byte]));
    for (number, &(left, right)) in (1..).zip(&all) {
        let [left, right] = [left, right].map(|id| &spellings[id as usize][..]);
        sheet.fact(
            format!("merge {number}"),
            format!("{} + {}", shown(left), shown(right)),
        );
        spellings.push([left, right].concat());
    }
    sheet.fact("the number of merges", all.len());
    let step = sheet.limit("merges", request.number("merges", 0..=1000)?, all.len());
    let vocabulary = |count: usize| Vocabulary {
        merges: &all[..count],
        spellings: &spellings,
    };
    let now = vocabulary(step);

    let spell = |id: i64| shown(&spellings[id as usize]);
    // How often a merge's pair stood side by side when it was chosen.
    let count = |rank: usize| {
        let words = vocabulary(rank).encode(text);
        let pairs = words.iter().flat_map(|word| word.windows(2));
        pairs.filter(|two| (two[0], two[1]) == all[rank]).count()
    };
    sheet.note(match now.merges.last() {
        None => "With no merges, each byte is a token. A dot stands for a space, and a gap ends a pre-token.".into(),
        Some(&(left, right)) => format!(
            "Merge {step} of {} joins “{}” and “{}”, which makes token {}. No merge crosses a gap between pre-tokens.",
            all.len(), spell(left), spell(right), 255 + step
        ),
    });
    now.draw(sheet, "The text", text);
    if !unseen.is_empty() {
        now.draw(sheet, "The new text", unseen);
    }
    let mut rows = vec![row![
        "Merge",
        "Left",
        "Right",
        "Times seen",
        "New token",
        "Its id"
    ]];
    for rank in (0..step).rev().take(MOST_ROWS) {
        let ((left, right), id) = (all[rank], 256 + rank as i64);
        rows.push(row![
            rank + 1,
            spell(left),
            spell(right),
            count(rank),
            spell(id),
            id
        ]);
    }
    sheet.new_row();
    sheet.table("The latest merges", rows);
    Ok(())
}

impl Vocabulary<'_> {
    /// The ids of each pre-token.
    fn encode(&self, text: &str) -> Vec<Vec<i64>> {
        let merge_of = |pair| {
            let rank = self.merges.iter().position(|&merge| merge == pair)?;
            Some((rank, 256 + rank as i64))
        };
        let bytes = |word: &str| Vec::from_iter(word.bytes().map(i64::from));
        let words = pre_tokens(text, false);
        words
            .map(|word| apply_merges(&bytes(word), merge_of))
            .collect()
    }

    fn draw(&self, sheet: &mut Sheet, title: &str, text: &str) {
        let (mut cells, mut pending, mut decoded) = (Vec::new(), Vec::new(), String::new());
        for (place, id) in (self.encode(text).into_iter()).flat_map(|word| (0..).zip(word)) {
            let bytes = &self.spellings[id as usize];
            pending.extend(bytes);
            decoded += &take_text(&mut pending);
            let colour = match id {
                ..256 => "",
                _ if id as usize == 255 + self.merges.len() => "orange strong",
                _ => "blue",
            };
            cells.push(Cell {
                text: shown(bytes),
                look: format!("{colour} {}", if place == 0 { "left" } else { "" }),
                detail: format!("Token {id}: {}", shown(bytes)),
            });
        }
        let name = title.to_lowercase();
        let tokens = Vec::from_iter(cells.iter().map(|cell| cell.text.as_str()));
        sheet.fact(format!("{name} in tokens"), tokens.join("|"));
        sheet.fact(
            format!("{name}, decoded a token at a time,"),
            format!("“{decoded}”"),
        );
        let title = format!("{title}: {} bytes in {} tokens", text.len(), cells.len());
        sheet.cells(&title, 0, cells);
    }
}

/// A token as text, with the hexadecimal of any byte that is only part of a character.
fn shown(bytes: &[u8]) -> String {
    let chunks = bytes.utf8_chunks();
    let chunks = chunks.map(|it| format!("{}{}", it.valid(), it.invalid().escape_ascii()));
    String::from_iter(chunks).replace(' ', "·")
}
