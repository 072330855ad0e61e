//! Arrays as pictures, with a square for each element.

use std::collections::BTreeMap;
use std::fmt::Write;

use super::Svg;
use super::canvas::{Canvas, Pixel, text_width};
use super::labels::shorten;
use crate::tensor_data::TensorData;

/// The longer side of each image, as drawn.
const SIDE: f64 = 84.0;
/// The width past which images go on in a new row.
const PAGE: f64 = 880.0;
const MAX_IMAGES: usize = 64;
const MAX_PIXELS: usize = 1 << 16;
/// How many strengths of a colour are told apart.
const SHADES: f32 = 15.0;

/// `[count, height, width]` as grey images, from 0 for black to 1 for white.
///
/// Each stands over its caption, if it has one, of which three lines are shown. The limits are 64
/// images and 65,536 pixels in all.
///
/// ```
/// # use matchstick::{tensor_data::TensorData, viz};
/// let diagonal = TensorData::new(vec![1.0, 0.0, 0.0, 1.0], [1, 2, 2])?;
/// assert!(viz::images(&diagonal, &["a diagonal"]).to_string().contains("a diagonal"));
/// # Ok::<(), matchstick::tensor_data::IndexingError>(())
/// ```
pub fn images(data: &TensorData<f32>, captions: &[impl AsRef<str>]) -> Svg {
    let captions: Vec<&str> = captions.iter().map(AsRef::as_ref).collect();
    sheet(
        data,
        &captions,
        "Images",
        |canvas, corner, pixels, width| {
            let size = draw_size(pixels.len() / width, width);
            let ([x, y], [across, down]) = (corner, size);
            let place = format!(r#"x="{x}" y="{y}" width="{across:.1}" height="{down:.1}""#);
            canvas.raw(format!(r##"<rect {place} fill="#000"/>"##));
            paint(
                canvas,
                corner,
                pixels.iter().copied(),
                width,
                r##"fill="#fff""##,
            );
        },
    )
}

/// `[count, height, width]` of weights, in blue where they are positive and orange where negative.
///
/// In each filter, the weight furthest from 0 gets the full colour. The limits are those of [`images`].
pub fn filters(data: &TensorData<f32>) -> Svg {
    sheet(data, &[], "Filters", |canvas, corner, weights, width| {
        let furthest = weights.iter().fold(0.0, |most, x| x.abs().max(most));
        for (sign, look) in [(1.0, r#"class="solid c0""#), (-1.0, r#"class="solid c1""#)] {
            let strengths = weights.iter().map(|weight| sign * weight / furthest);
            paint(canvas, corner, strengths, width, look);
        }
    })
}

/// Lays the images out in rows, and has `draw` fill in each, given its corner, pixels and width.
fn sheet(
    data: &TensorData<f32>,
    captions: &[&str],
    title: &str,
    draw: impl Fn(&mut Canvas, Pixel, &[f32], usize),
) -> Svg {
    let shape = data.shape();
    let &[count, height @ (1..), width @ (1..)] = shape else {
        return Svg::refusal(format!("shape {shape:?} is not [count, height, width]"));
    };
    if count > MAX_IMAGES || data.size() > MAX_PIXELS {
        return Svg::refusal(format!(
            "shape {shape:?} has more than {MAX_IMAGES} images or {MAX_PIXELS} pixels"
        ));
    }
    let lines = |caption: &&str| {
        caption
            .lines()
            .take(3)
            .map(|line| shorten(line, 24))
            .collect()
    };
    let captions: Vec<Vec<String>> = captions.iter().take(count).map(lines).collect();
    let widths = captions.iter().flatten().map(|line| 0.8 * text_width(line));
    let most_lines = captions.iter().map(Vec::len).max().unwrap_or(0);
    let size = draw_size(height, width);
    let pitch = [
        widths.fold(SIDE, f64::max).ceil() + 14.0,
        size[1].ceil() + 14.0 * most_lines as f64 + 18.0,
    ];
    // The fewest rows that fit, and then as even as they can be.
    let rows = count.div_ceil((PAGE / pitch[0]) as usize).max(1);
    let columns = count.div_ceil(rows);

    let mut canvas = Canvas::default();
    for (i, pixels) in data
        .to_vec()
        .chunks(height.saturating_mul(width))
        .enumerate()
    {
        let [x, y] = [
            (i % columns) as f64 * pitch[0],
            (i / columns) as f64 * pitch[1],
        ];
        draw(&mut canvas, [x, y], pixels, width);
        let [right, bottom] = [x + size[0], y + size[1]];
        canvas.line(
            &[[x, y], [right, y], [right, bottom], [x, bottom], [x, y]],
            "grey",
        );
        for (row, line) in captions.get(i).into_iter().flatten().enumerate() {
            canvas.text([x, bottom + 11.0 + 14.0 * row as f64], "small", line);
        }
    }
    canvas.finish(format!("{title} of shape {shape:?}"))
}

/// The width and height at which an image is drawn.
fn draw_size(height: usize, width: usize) -> [f64; 2] {
    [width, height].map(|side| SIDE * side as f64 / height.max(width) as f64)
}

/// Colours each pixel by its strength, from 0 to 1. There is one path a shade, to keep the file small.
fn paint(
    canvas: &mut Canvas,
    [x, y]: Pixel,
    strengths: impl Iterator<Item = f32>,
    width: usize,
    look: &str,
) {
    let shade = |strength: f32| (strength.clamp(0.0, 1.0) * SHADES).round() as u8;
    let shades: Vec<u8> = strengths.map(shade).collect();
    let mut paths = BTreeMap::<u8, String>::new();
    for (row, shades) in shades.chunks(width).enumerate() {
        let mut column = 0;
        for run in shades.chunk_by(|a, b| a == b) {
            let (path, length) = (paths.entry(run[0]).or_default(), run.len());
            write!(path, "M{column} {row}h{length}v1h-{length}z").expect("a string can grow");
            column += length;
        }
    }
    let scale = SIDE / width.max(shades.len() / width) as f64;
    let place = format!(r#"transform="translate({x} {y}) scale({scale:.4})""#);
    canvas.raw(format!(
        r#"<g {look} {place} shape-rendering="crispEdges">"#
    ));
    for (&shade, path) in paths.range(1..) {
        let opacity = f32::from(shade) / SHADES;
        canvas.raw(format!(r#"<path opacity="{opacity:.2}" d="{path}"/>"#));
    }
    canvas.raw("</g>".to_owned());
}
