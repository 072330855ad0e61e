//! What a page shows: a list of parts, which the browser lays out and does not add to.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;

use anyhow::Result;
use matchstick::viz::{self, Svg};
use serde::Serialize;
use serde_json::{Value, json};

#[derive(Default, Serialize)]
pub struct Sheet {
    parts: Vec<Value>,
    /// The greatest value of each slider whose length depends on what is shown.
    limits: BTreeMap<&'static str, usize>,
    /// There is more to do, so the browser should ask again.
    pub again: bool,
    /// Training has led to NaN or infinity, so the search for a cause must train too.
    pub has_diverged: bool,
    facts: Vec<(String, Value)>,
    #[serde(skip)]
    pub is_for_facts: bool,
    /// New parts go in a narrow column beside the rest.
    #[serde(skip)]
    pub is_aside: bool,
}

/// One box of a grid.
#[derive(Serialize)]
pub struct Cell {
    pub text: String,
    /// Its classes in `lab.css`, such as `blue strong`.
    pub look: String,
    /// What it means, for a pointer or a screen reader.
    pub detail: String,
}

impl Sheet {
    /// The answer to a request whose drawing had this `outcome`.
    pub fn finish(mut self, outcome: Result<()>) -> Value {
        let refusal = outcome.err().map(|error| format!("{error:#}"));
        let response = if refusal.is_some() {
            "a refusal"
        } else {
            "a picture"
        };
        self.fact("the answer to these settings", response);
        let mut answer = json!(self);
        answer["refusal"] = refusal.into();
        answer
    }

    /// A value on which all right solutions agree, but for rounding. The tool asks for these apart
    /// from the picture, and reports the first that is not the reference's.
    pub fn fact(&mut self, name: impl Display, value: impl Serialize) {
        if self.is_for_facts {
            self.facts.push((name.to_string(), json!(value)));
        }
    }

    /// A fact for the length of a list, and for each element.
    pub fn facts<T: Serialize>(&mut self, name: impl Display, values: &[T]) {
        if self.is_for_facts {
            self.fact(format_args!("the length of {name}"), values.len());
            for (number, value) in values.iter().enumerate() {
                self.fact(format_args!("element {number} of {name}"), value);
            }
        }
    }

    fn add(&mut self, mut part: Value) {
        part["is_aside"] = self.is_aside.into();
        self.parts.push(part);
    }

    /// A sentence across the page.
    pub fn note(&mut self, text: impl Into<String>) {
        self.add(json!({ "kind": "note", "text": text.into() }));
    }

    /// The next part begins a row.
    pub fn new_row(&mut self) {
        self.note("");
    }

    /// Something that is wrong with the student's work.
    pub fn warning(&mut self, text: impl Into<String>) {
        self.add(json!({ "kind": "warning", "text": text.into() }));
    }

    pub fn picture(&mut self, title: &str, picture: Svg) {
        self.pointable(title, picture, "", 0);
    }

    /// A picture in which pointing at one of the first `cells` boxes sets `setting` to its number.
    pub fn pointable(&mut self, title: &str, picture: Svg, setting: &str, cells: usize) {
        let svg = picture.to_string();
        self.add(json!({
            "kind": "picture", "title": title, "svg": svg, "setting": setting, "cells": cells
        }));
    }

    /// The first of the `rows` is the header.
    pub fn table(&mut self, title: &str, rows: Vec<Vec<String>>) {
        self.add(json!({ "kind": "table", "title": title, "rows": rows }));
    }

    /// Each bar is a label, and a probability from 0 to 1.
    pub fn probabilities(&mut self, title: &str, bars: impl IntoIterator<Item = (String, f64)>) {
        let bars = Vec::from_iter(bars);
        if !bars.iter().all(|(_, p)| (0.0..=1.0).contains(p)) {
            return self.warning(format!(
                "{title} is not drawn: a probability is not from 0 to 1."
            ));
        }
        let bar = |(label, probability)| json!([label, probability, percent(probability)]);
        let bars: Vec<Value> = bars.into_iter().map(bar).collect();
        self.add(json!({ "kind": "bars", "title": title, "bars": bars }));
    }

    /// With no `columns`, the cells flow as words do.
    pub fn cells(&mut self, title: &str, columns: usize, cells: Vec<Cell>) {
        self.add(json!({ "kind": "cells", "title": title, "columns": columns, "cells": cells }));
    }

    /// A listing, in which the `marked` lines, counted from 1, stand out.
    pub fn code(&mut self, title: &str, text: &str, marked: &BTreeSet<usize>) {
        self.add(json!({ "kind": "code", "title": title, "text": text, "marked": marked }));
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

/// A number to five decimals, or with an exponent if it is very large or small.
pub fn short(x: f64) -> String {
    match x.abs() {
        0.0 => "0".into(),
        1e-3..1e6 => ((x * 1e5).round() / 1e5).to_string(),
        _ => format!("{x:.3e}"),
    }
}

/// A number to three significant digits, which fits in a box.
pub fn brief(x: f64) -> String {
    viz::number(x, 3)
}
