//! Arrays as tables of cells.

use std::fmt::Display;

use super::Svg;
use super::canvas::{Canvas, Pixel, colour};
use super::labels::element;
use crate::tensor_data::{TensorData, broadcast_index, shape_broadcast};

pub(super) const CELL: [f64; 2] = [42.0, 34.0];
/// From one cell's corner to the next.
pub(super) const PITCH: [f64; 2] = [48.0, 39.0];
pub(super) const MAX_CELLS: usize = 144;
/// Room for the numbers of the rows and columns.
const INSET: f64 = 16.0;

/// An array as a table, or as one table for each index of the first axis if its rank is 3.
///
/// Cells to which `group` gives the same number get the same colour, of six; the rest are grey.
/// The limits are rank 3 and 144 elements.
///
/// ```
/// # use matchstick::{tensor_data::TensorData, viz};
/// let data = TensorData::new(vec![1, 2, 3, 4, 5, 6], [2, 3])?;
/// let last_column = viz::grid(&data, |index| (index[1] == 2).then_some(0));
/// # Ok::<(), matchstick::tensor_data::IndexingError>(())
/// ```
pub fn grid<T: Copy + Display>(
    data: &TensorData<T>,
    group: impl Fn(&[usize]) -> Option<usize>,
) -> Svg {
    if let Some(refusal) = refuse(data.shape(), 3) {
        return refusal;
    }
    let mut canvas = frame(data.shape());
    for (index, value) in data.indices().zip(data.to_vec()) {
        let class = group(&index).map_or("grey", colour);
        cell(&mut canvas, corner(data.shape(), &index), class, value);
    }
    canvas.finish(format!("An array of shape {:?}", data.shape()))
}

/// `left` and `right` stretched to their common shape, and what `op`, written `symbol`, makes of
/// them. Cells that only repeat another are dashed.
///
/// The limits are rank 2 and 144 elements. A wide result goes below the operands.
pub fn broadcasting<T: Copy + Display>(
    left: &TensorData<T>,
    right: &TensorData<T>,
    symbol: &str,
    op: impl Fn(T, T) -> T,
) -> Svg {
    let shape = match shape_broadcast(left.shape(), right.shape()) {
        Ok(shape) => shape,
        Err(error) => return Svg::refusal(error),
    };
    if let Some(refusal) = refuse(&shape, 2) {
        return refusal;
    }
    let stretched = [left, right].map(|data| data.expand(&shape).expect("the shapes broadcast"));
    let mut tables = [frame(&shape), frame(&shape), frame(&shape)];
    let mut sources = [Vec::new(), Vec::new()];
    for index in stretched[0].indices() {
        let at = corner(&shape, &index);
        let value = |side: usize| stretched[side].get(&index).expect("the index is its own");
        for (side, data) in [left, right].into_iter().enumerate() {
            let mut source = vec![0; data.dims()];
            broadcast_index(&index, data.shape(), &mut source);
            let look = if sources[side].contains(&source) {
                " ghost"
            } else {
                ""
            };
            cell(
                &mut tables[side],
                at,
                &format!("{}{look}", colour(side)),
                value(side),
            );
            sources[side].push(source);
        }
        cell(&mut tables[2], at, colour(2), op(value(0), value(1)));
    }

    let mut canvas = Canvas::default();
    let [width, height] = tables[0].size();
    let step = width.max(70.0) + 34.0;
    let last = if 3.0 * step > 760.0 {
        [step, height + 40.0]
    } else {
        [2.0 * step, 0.0]
    };
    let places = [[0.0, 0.0], [step, 0.0], last];
    let shapes = [left.shape(), right.shape(), &shape];
    for (part, [x, y]) in places.into_iter().enumerate() {
        canvas.text(
            [x + INSET, y + 8.0],
            "",
            &format!("shape {:?}", shapes[part]),
        );
        canvas.place([x, y + 22.0], &tables[part]);
        if part > 0 {
            let sign = if part == 1 { symbol } else { "=" };
            canvas.text([x - 16.0, y + 30.0 + height / 2.0], "bold middle", sign);
        }
    }
    canvas.finish(format!(
        "Broadcasting {:?} {symbol} {:?}",
        shapes[0], shapes[1]
    ))
}

/// Why an array of `shape` cannot be drawn, if it cannot.
pub(super) fn refuse(shape: &[usize], max_rank: usize) -> Option<Svg> {
    let cells = shape
        .iter()
        .fold(1_usize, |cells, &size| cells.saturating_mul(size));
    let reason = match cells {
        _ if shape.len() > max_rank => format!("has more than {max_rank} axes"),
        0 => "has no elements".to_owned(),
        1..=MAX_CELLS => return None,
        _ => format!("has more than {MAX_CELLS} elements"),
    };
    Some(Svg::refusal(format!("shape {shape:?} {reason}")))
}

/// A shape or an index as table, row and column, with `absent` for the axes that it lacks.
pub(super) fn three_axes(numbers: &[usize], absent: usize) -> [usize; 3] {
    let mut padded = [absent; 3];
    padded[3 - numbers.len()..].copy_from_slice(numbers);
    padded
}

/// The top left corner of the cell at `index`.
pub(super) fn corner(shape: &[usize], index: &[usize]) -> Pixel {
    let [_, _, columns] = three_axes(shape, 1).map(|size| size as f64);
    let [table, row, column] = three_axes(index, 0).map(|i| i as f64);
    let left = table * (columns * PITCH[0] + 2.0 * INSET) + INSET;
    let top = if shape.len() == 3 { 2.0 * INSET } else { INSET };
    [left + column * PITCH[0], top + row * PITCH[1]]
}

/// The numbers of the tables, rows and columns, with no cells yet.
pub(super) fn frame(shape: &[usize]) -> Canvas {
    let mut canvas = Canvas::default();
    let [tables, rows, columns] = three_axes(shape, 1);
    for table in 0..tables {
        let [left, top] = corner(shape, &[table, 0, 0]);
        if shape.len() == 3 {
            canvas.text([left, 6.0], "small", &format!("[{table}, :, :]"));
        }
        for column in (0..columns).filter(|_| !shape.is_empty()) {
            let x = left + column as f64 * PITCH[0] + CELL[0] / 2.0;
            canvas.text([x, top - 9.0], "small middle grey", &column.to_string());
        }
        for row in (0..rows).filter(|_| shape.len() > 1) {
            let y = top + row as f64 * PITCH[1] + CELL[1] / 2.0;
            canvas.text([left - 6.0, y], "small end grey", &row.to_string());
        }
    }
    canvas
}

pub(super) fn cell(canvas: &mut Canvas, [x, y]: Pixel, class: &str, value: impl Display) {
    canvas.rect([x, y], CELL, &format!("box {class}"));
    let text = element(value);
    let size = if text.chars().count() > 4 {
        " small"
    } else {
        ""
    };
    let tone = if class.contains("ghost") {
        " faded"
    } else {
        ""
    };
    let centre = [x + CELL[0] / 2.0, y + CELL[1] / 2.0];
    canvas.text(centre, &format!("middle{size}{tone}"), &text);
}
