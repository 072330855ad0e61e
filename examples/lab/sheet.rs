//! What a page shows: a list of parts, which the browser lays out and does not add to.

use std::collections::BTreeMap;

use matchstick::viz::Svg;
use serde::Serialize;
use serde_json::{Value, json};

#[derive(Default, Serialize)]
pub struct Sheet {
    parts: Vec<Value>,
    /// The greatest value of each slider whose length depends on what is shown.
    limits: BTreeMap<&'static str, usize>,
    /// Training cannot go on.
    pub finished: bool,
}

/// One word of a kernel's memory.
#[derive(Serialize)]
pub struct Cell {
    pub text: String,
    /// `idle`, `read`, `written` or `race`.
    pub look: &'static str,
    pub detail: String,
}

impl Sheet {
    /// A sentence across the page.
    pub fn note(&mut self, text: impl Into<String>) {
        self.parts
            .push(json!({ "kind": "note", "text": text.into() }));
    }

    /// Something that is wrong with the student's work.
    pub fn warning(&mut self, text: impl Into<String>) {
        self.parts
            .push(json!({ "kind": "warning", "text": text.into() }));
    }

    pub fn picture(&mut self, title: &str, picture: Svg) {
        self.pointable(title, picture, "", 0);
    }

    /// A picture in which pointing at one of the first `cells` boxes sets `setting` to its number.
    pub fn pointable(&mut self, title: &str, picture: Svg, setting: &str, cells: usize) {
        let svg = picture.to_string();
        self.parts.push(json!({
            "kind": "picture", "title": title, "svg": svg, "setting": setting, "cells": cells
        }));
    }

    /// The first of the `rows` is the header.
    pub fn table(&mut self, title: &str, rows: Vec<Vec<String>>) {
        self.parts
            .push(json!({ "kind": "table", "title": title, "rows": rows }));
    }

    /// Each bar is a label, and a probability from 0 to 1.
    pub fn probabilities(&mut self, title: &str, bars: impl IntoIterator<Item = (String, f64)>) {
        let bar = |(label, probability)| json!([label, probability, percent(probability)]);
        let bars: Vec<Value> = bars.into_iter().map(bar).collect();
        self.parts
            .push(json!({ "kind": "bars", "title": title, "bars": bars }));
    }

    pub fn cells(&mut self, title: &str, columns: usize, cells: Vec<Cell>) {
        self.parts
            .push(json!({ "kind": "cells", "title": title, "columns": columns, "cells": cells }));
    }

    /// A listing, in which the line numbered `marked`, from 1, stands out.
    pub fn code(&mut self, title: &str, text: &str, marked: Option<usize>) {
        self.parts
            .push(json!({ "kind": "code", "title": title, "text": text, "marked": marked }));
    }

    /// Tells a slider its greatest value, and returns `wanted` or that, whichever is less.
    pub fn limit(&mut self, slider: &'static str, wanted: usize, most: usize) -> usize {
        self.limits.insert(slider, most);
        wanted.min(most)
    }
}

/// A row of a table, from anything that prints.
macro_rules! row {
    ($($cell:expr),* $(,)?) => {
        vec![$($cell.to_string()),*]
    };
}
pub(crate) use row;

pub fn percent(fraction: f64) -> String {
    format!("{:.1}%", 100.0 * fraction)
}

/// A number to five significant digits or so.
pub fn short(x: f64) -> String {
    match x.abs() {
        0.0 => "0".into(),
        1e-3..1e6 => ((x * 1e5).round() / 1e5).to_string(),
        _ => format!("{x:.3e}"),
    }
}
