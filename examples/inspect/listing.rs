//! The table of a file's arrays.

use std::fmt::Debug;

use anyhow::Result;
use matchstick::prelude::*;
use matchstick::store::{ArrayFile, ArrayInfo};

/// How many elements a preview shows.
const SHOWN: usize = 6;

/// A heading, and a line for each of `arrays`.
pub fn table(file: &ArrayFile, arrays: &[ArrayInfo]) -> Result<String> {
    let mut rows = vec![["name", "type", "shape", "first elements"].map(String::from)];
    for array in arrays {
        let first = match &array.unreadable {
            Some(reason) => format!("({reason})"),
            None => preview(file, array)?,
        };
        let shape = format!("{:?}", array.shape);
        rows.push([&array.name, &array.stored_type, &shape, &first].map(|cell| printable(cell)));
    }
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    // One long name should not push every other row off the screen.
    let [a, b, c] = [0, 1, 2].map(|column| width(column).unwrap_or(0).min(60));
    let line = |[name, kind, shape, first]: &[String; 4]| {
        format!("{name:a$}  {kind:b$}  {shape:c$}  {first}\n")
    };
    Ok(rows.iter().map(line).collect())
}

/// A file's text must not be able to steer the terminal.
fn printable(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
}

/// The first elements in row-major order. Only a corner that holds them is read.
fn preview(file: &ArrayFile, array: &ArrayInfo) -> Result<String> {
    if array.shape.contains(&0) {
        return Ok("(empty)".into());
    }
    let (mut corner, mut wanted) = (Vec::new(), SHOWN + 1);
    for &size in array.shape.iter().rev() {
        corner.insert(0, 0..size.min(wanted));
        wanted = wanted.div_ceil(size);
    }
    let corner = file.read_region(&array.name, &corner)?;
    Ok(match corner.dtype() {
        DType::F32 => listed(corner.to_vec::<f32>()),
        DType::F64 => listed(corner.to_vec::<f64>()),
        DType::Bool => listed(corner.to_vec::<bool>()),
        _ => listed(corner.to_vec::<i64>()),
    })
}

fn listed(values: Vec<impl Debug>) -> String {
    let shown = values.iter().take(SHOWN).map(|value| format!("{value:?}"));
    let more = (values.len() > SHOWN).then(|| "...".into());
    Vec::from_iter(shown.chain(more)).join(" ")
}
