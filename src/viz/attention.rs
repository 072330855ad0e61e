//! Attention maps: how much each token of a text attends to each other.

use super::Svg;
use super::canvas::{Canvas, text_width};
use super::labels::{escape, shorten};
use crate::tensor_data::TensorData;

const MAX_TOKENS: usize = 64;
/// From one cell's corner to the next.
const PITCH: f64 = 12.0;

/// A square of attention weights, `[queries, keys]`, with a row and a column for each of `tokens`.
///
/// A cell is darker the nearer its weight is to 1. A space in a token shows as `·`, and a line break
/// as `↵`. The limit is 64 tokens.
///
/// ```
/// # use matchstick::{tensor_data::TensorData, viz};
/// let weights = TensorData::new(vec![1.0, 0.0, 0.3, 0.7], [2, 2])?;
/// assert!(viz::attention(&weights, &["to", " be"]).to_string().contains("·be"));
/// # Ok::<(), matchstick::tensor_data::IndexingError>(())
/// ```
pub fn attention(weights: &TensorData<f64>, tokens: &[impl AsRef<str>]) -> Svg {
    let (shape, count) = (weights.shape(), tokens.len());
    if shape != [count, count] {
        return Svg::refusal(format!("{count} tokens do not fit weights of {shape:?}"));
    }
    if !(1..=MAX_TOKENS).contains(&count) {
        return Svg::refusal(format!("{count} tokens are not from 1 to {MAX_TOKENS}"));
    }
    let label = |token: &str| shorten(&token.replace(' ', "·").replace('\n', "↵"), 14);
    let labels: Vec<String> = tokens.iter().map(|token| label(token.as_ref())).collect();
    let widths = labels.iter().map(|label| 0.88 * text_width(label));
    let (left, side) = (
        widths.fold(0.0, f64::max).ceil() + 6.0,
        PITCH * count as f64,
    );
    let single = labels.iter().all(|label| label.chars().count() <= 1);

    let mut canvas = Canvas::default();
    canvas.rect([left, 0.0], [side, side], "line grey faint");
    for (place, weight) in weights.to_vec().into_iter().enumerate() {
        if weight >= 0.01 {
            let (x, y) = (
                left + PITCH * (place % count) as f64,
                PITCH * (place / count) as f64,
            );
            let (size, weight) = (format!("h{PITCH}v{PITCH}h-{PITCH}z"), weight.min(1.0));
            canvas.raw(format!(
                r#"<path class="solid c0" opacity="{weight:.2}" d="M{x} {y}{size}"/>"#
            ));
        }
    }
    for (place, label) in labels.iter().enumerate() {
        let along = PITCH * (place as f64 + 0.5);
        canvas.text([left - 4.0, along - 1.0], "small end", label);
        if single {
            canvas.text([left + along, side + 8.0], "small middle", label);
        } else {
            let turn = format!(
                "translate({} {}) rotate(-90)",
                left + along + 3.5,
                side + 4.0
            );
            let label = escape(label);
            canvas.raw(format!(
                r#"<text class="small end" transform="{turn}">{label}</text>"#
            ));
        }
    }
    // Turned labels are as tall as the others are wide.
    canvas.reach([0.0, side + left]);
    canvas.finish("How much the token of each row attends to the token of each column")
}
