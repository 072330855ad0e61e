//! FlashAttention's forward pass, one tile of scores at a time.

use std::ops::Range;

use anyhow::Result;
use matchstick::exercises::flash::{Head, OnlineSoftmax};
use matchstick::prelude::*;

use crate::request::Request;
use crate::sheet::{Cell, Sheet, brief, row};

const QUERIES: usize = 8;
const KEYS: usize = 12;
const SIZE: usize = 2;

pub fn draw(request: &Request, sheet: &mut Sheet) -> Result<()> {
    let side = request.number("tile", 1..=KEYS)?;
    let followed = request.number("query", 0..=QUERIES - 1)?;
    let scale = 10_f64.powi(request.number("scale", 0..=3)?);
    // Each key is longer than the last, so a later tile often raises the maximum.
    let wave = |rows: usize, pace: f64, length: &dyn Fn(f64) -> f64| {
        let row = |i: f64| [(pace * i).cos(), (pace * i).sin()].map(|x| x * length(i));
        Vec::from_iter((0..rows).flat_map(|i| row(i as f64)))
    };
    let queries = wave(QUERIES, 0.9, &|_| 2.0 * scale);
    let keys = wave(KEYS, 1.9, &|i| 0.6 + 0.15 * i);
    let values = Vec::from_iter((0..KEYS).flat_map(|key| [key as f64, (key % 2) as f64]));
    let head = Head {
        queries: &queries,
        keys: &keys,
        values: &values,
        size: SIZE,
        lead: (request.text("mask") == "causal").then_some(0),
        padding: 0,
    };
    let runs = |count: usize| {
        (0..count)
            .step_by(side)
            .map(move |at| at..count.min(at + side))
    };
    let tiles = runs(QUERIES).flat_map(|rows| runs(KEYS).map(move |keys| (rows.clone(), keys)));
    let tiles = Vec::from_iter(tiles);
    let step = sheet.limit("step", request.number("step", 0..=1000)?, tiles.len() - 1);
    let (rows, columns) = &tiles[step];
    let scores = |query, keys: Range<usize>| Vec::from_iter(keys.map(|key| head.score(query, key)));
    // A query's running sums after each of its first `count` tiles.
    let history = |query: usize, count: usize| {
        let (mut state, mut states) = (OnlineSoftmax::new(SIZE), Vec::new());
        for (_, keys) in tiles[..count].iter().filter(|it| it.0.contains(&query)) {
            let tile = &values[keys.start * SIZE..keys.end * SIZE];
            state.absorb(&scores(query, keys.clone()), tile);
            states.push((keys, state.clone()));
        }
        states
    };
    let outputs = head.forward().outputs;
    if sheet.is_for_facts {
        for query in 0..QUERIES {
            let visible = scores(query, 0..KEYS).into_iter().map(|it| it.max(-1e9));
            sheet.facts(format!("query {query}'s scores"), &Vec::from_iter(visible));
            for (keys, state) in history(query, tiles.len()) {
                let when = format!("of query {query} after keys {keys:?}");
                sheet.fact(format!("the maximum {when}"), state.max);
                sheet.fact(format!("the sum {when}"), state.sum);
                sheet.facts(format!("the weighted sum {when}"), &state.weighted);
                sheet.facts(format!("the output {when}"), &state.finish().0);
            }
        }
        sheet.facts("the outputs of Head::forward", &outputs);
    }

    sheet.note(format!(
        "Tile {step} holds queries {rows:?} and keys {columns:?}: {} of the {} scores. The others are forgotten, or not yet found.",
        rows.len() * columns.len(),
        QUERIES * KEYS
    ));
    let cell = |(query, key): (usize, usize)| {
        let is_held = rows.contains(&query) && columns.contains(&key);
        let is_done = query < rows.start || (rows.contains(&query) && key < columns.start);
        let (text, look, state) = match is_held {
            true if query == followed => (score(head.score(query, key)), "orange strong", "is"),
            true => (score(head.score(query, key)), "orange", "is"),
            false if is_done => (String::new(), "blue", "is forgotten"),
            false => (String::new(), "idle", "is not yet found"),
        };
        let edge = |i: usize, name| if i.is_multiple_of(side) { name } else { "" };
        Cell {
            detail: format!("The score of query {query} and key {key} {state} {text}"),
            look: format!("{look} {} {}", edge(query, "top"), edge(key, "left")),
            text,
        }
    };
    let places = (0..QUERIES).flat_map(|query| (0..KEYS).map(move |key| (query, key)));
    sheet.cells(
        "The scores: a row for each query",
        KEYS,
        places.map(cell).collect(),
    );

    let pair = |x: &[f64]| Vec::from_iter(x.iter().copied().map(brief)).join(", ");
    let mut table = vec![row!["Query", "Maximum", "Sum", "Weighted sum"]];
    for query in 0..QUERIES {
        let last = history(query, step + 1).pop();
        let state = last.map_or(OnlineSoftmax::new(SIZE), |(_, state)| state);
        table.push(row![
            query,
            score(state.max),
            brief(state.sum),
            pair(&state.weighted)
        ]);
    }
    sheet.table("The running sums", table);

    let head_row = row![
        "Keys",
        "Maximum",
        "Old sums times",
        "Sum",
        "Weighted sum",
        "Output so far"
    ];
    let (mut table, mut before) = (vec![head_row], f64::NEG_INFINITY);
    for (keys, state) in history(followed, step + 1) {
        let factor = match std::mem::replace(&mut before, state.max) {
            f64::NEG_INFINITY => String::new(),
            before => brief((before - state.max).exp()),
        };
        let [weighted, output] = [pair(&state.weighted), pair(&state.finish().0)];
        table.push(row![
            format!("{keys:?}"),
            score(state.max),
            factor,
            brief(state.sum),
            weighted,
            output
        ]);
    }
    sheet.table(&format!("Query {followed}, tile by tile"), table);
    let weights = Tensor::from_vec(scores(followed, 0..KEYS), [1, KEYS]).softmax(1);
    let at_once = weights.matmul(&Tensor::from_vec(values.clone(), [KEYS, SIZE]));
    sheet.note(format!(
        "The softmax of its whole row at once gives {}. Head::forward gives {}.",
        pair(&at_once.to_vec()),
        pair(&outputs[head.row(followed)])
    ));
    Ok(())
}

fn score(x: f64) -> String {
    match x.abs() {
        f64::INFINITY if x < 0.0 => "−∞".into(),
        ..10.0 => format!("{x:.1}"),
        _ => format!("{x:.0}"),
    }
}
