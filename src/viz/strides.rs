//! How an array reads its storage.

use std::fmt::Display;

use super::Svg;
use super::canvas::{Canvas, Pixel, colour};
use super::grid::{CELL, MAX_CELLS, PITCH, cell, corner, frame, refuse, three_axes};
use crate::tensor_data::TensorData;

/// How many cells of storage fit on a line.
const LINE: usize = 14;
const TAG_HEIGHT: f64 = 18.0;
const GRID_TOP: f64 = 26.0;

/// An array above its storage. Each row has a colour, each position lists the indices that read it,
/// and positions that none reads are dashed. An arrow leads from `highlight` to its position.
///
/// The limits are rank 3, 144 elements, and a storage of 144.
pub fn strides<T: Copy + Display>(data: &TensorData<T>, highlight: Option<&[usize]>) -> Svg {
    let (shape, storage) = (data.shape(), data.storage());
    if let Some(refusal) = refuse(shape, 3) {
        return refusal;
    }
    if storage.len() > MAX_CELLS {
        return Svg::refusal(format!("the storage has more than {MAX_CELLS} elements"));
    }
    let highlight = match highlight
        .map(|index| data.index(index).map(|at| (index, at)))
        .transpose()
    {
        Ok(highlight) => highlight,
        Err(error) => return Svg::refusal(error),
    };

    let mut table = frame(shape);
    let mut readers = vec![Vec::new(); storage.len()];
    for index in data.indices() {
        let position = data.index(&index).expect("the index is its own");
        cell(
            &mut table,
            corner(shape, &index),
            row_colour(shape, &index),
            storage[position],
        );
        readers[position].push(index);
    }
    let mut canvas = Canvas::default();
    let layout = format!(
        "shape {shape:?}, strides {:?}, offset {}",
        data.strides(),
        data.offset()
    );
    canvas.text([0.0, 8.0], "", &layout);
    canvas.place([0.0, GRID_TOP], &table);

    let below_table = canvas.size()[1] + 12.0;
    let places = draw_storage(&mut canvas, data, &readers);
    let key = "storage, and the indices that read it";
    canvas.text([16.0, canvas.size()[1] + 14.0], "small grey", key);
    if let Some((index, position)) = highlight {
        let [x, y] = corner(shape, index);
        draw_arrow(
            &mut canvas,
            [x, y + GRID_TOP],
            below_table,
            places[position],
        );
        let sentence = format!("{index:?} is at position {position}");
        canvas.text([16.0, canvas.size()[1] + 12.0], "bold", &sentence);
    }
    canvas.finish(format!("An array and its storage: {layout}"))
}

fn row_colour(shape: &[usize], index: &[usize]) -> &'static str {
    let ([_, rows, _], [table, row, _]) = (three_axes(shape, 1), three_axes(index, 0));
    colour(table * rows + row)
}

/// Draws below what is on the canvas, and returns the corner of each position's cell.
fn draw_storage<T: Copy + Display>(
    canvas: &mut Canvas,
    data: &TensorData<T>,
    readers: &[Vec<Vec<usize>>],
) -> Vec<Pixel> {
    let per_line = readers.len().div_ceil(readers.len().div_ceil(LINE));
    let (mut places, mut top) = (Vec::new(), 0.0);
    for (position, readers) in readers.iter().enumerate() {
        if position % per_line == 0 {
            top = canvas.size()[1] + 46.0;
        }
        let left = 16.0 + (position % per_line) as f64 * PITCH[0];
        let class = match &readers[..] {
            [] => "grey ghost",
            [only] => row_colour(data.shape(), only),
            _ => "grey",
        };
        canvas.text([left + 2.0, top - 9.0], "small grey", &position.to_string());
        cell(canvas, [left, top], class, data.storage()[position]);
        for (depth, index) in readers.iter().enumerate() {
            let y = top + PITCH[1] + depth as f64 * TAG_HEIGHT;
            let class = format!("solid faint {}", row_colour(data.shape(), index));
            canvas.rect([left, y], [CELL[0], TAG_HEIGHT - 2.0], &class);
            let tag = format!("{index:?}").replace(' ', "");
            canvas.text([left + CELL[0] / 2.0, y + 7.0], "small middle", &tag);
        }
        places.push([left, top]);
    }
    places
}

/// Joins two cells, keeping to the gaps between the others and crossing over at `level`.
fn draw_arrow(canvas: &mut Canvas, from: Pixel, level: f64, to: Pixel) {
    let beside = |[left, _]: Pixel| left + (CELL[0] + PITCH[0]) / 2.0;
    let (middle, tip) = (
        from[1] + CELL[1] / 2.0,
        [to[0] + 0.7 * CELL[0], to[1] - 1.0],
    );
    let mut route = vec![
        [from[0] + CELL[0], middle],
        [beside(from), middle],
        [beside(from), level],
    ];
    if to[1] - level < 40.0 {
        route.push([tip[0], level]);
    } else {
        let above = to[1] - 24.0;
        route.extend([[beside(to), level], [beside(to), above], [tip[0], above]]);
    }
    route.push([tip[0], tip[1] - 6.0]);
    canvas.line(&route, "");
    canvas.arrowhead(tip, [0.0, 1.0], "");
    canvas.rect(from, CELL, "line thick");
    canvas.rect(to, CELL, "line thick");
}
