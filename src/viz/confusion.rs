//! Which classes a classifier takes for which.

use super::Svg;
use super::canvas::{Canvas, text_width};
use super::labels::{element, escape, shorten};

const MAX_CLASSES: usize = 20;
const CELL: [f64; 2] = [40.0, 30.0];

/// A table that counts `(label, guess)` pairs, with a row for each label and a column for each guess.
///
/// Right guesses are blue and wrong ones orange, the stronger the more of their row they are.
/// `names` has a name for each class. The limit is 20 classes.
///
/// ```
/// let picture = matchstick::viz::confusion_matrix([(0, 0), (0, 1), (1, 1)], &["cat", "dog"]);
/// assert!(picture.to_string().contains("2 of 3 right"));
/// ```
pub fn confusion_matrix(
    pairs: impl IntoIterator<Item = (usize, usize)>,
    names: &[impl AsRef<str>],
) -> Svg {
    let classes = names.len();
    if !(1..=MAX_CLASSES).contains(&classes) {
        return Svg::refusal(format!(
            "there are {classes} classes, not 1 to {MAX_CLASSES}"
        ));
    }
    let mut counts = vec![vec![0_usize; classes]; classes];
    for (label, guess) in pairs {
        if label.max(guess) >= classes {
            return Svg::refusal(format!("class {} has no name", label.max(guess)));
        }
        counts[label][guess] += 1;
    }
    let right: usize = (0..classes).map(|class| counts[class][class]).sum();
    let total: usize = counts.iter().flatten().sum();
    let title = format!("Confusion matrix: {right} of {total} right");

    let names: Vec<_> = names
        .iter()
        .map(|name| shorten(name.as_ref(), 16))
        .collect();
    let room = names
        .iter()
        .map(|name| text_width(name))
        .fold(0.0, f64::max)
        .ceil();
    let [left, top] = [room + 32.0, 28.0];
    let [width, height] = CELL.map(|side| side * classes as f64);
    let mut canvas = Canvas::default();
    canvas.text([0.0, 8.0], "bold", &title);
    for (label, row) in counts.iter().enumerate() {
        let (y, in_row) = (top + CELL[1] * label as f64, row.iter().sum::<usize>());
        canvas.text([left - 8.0, y + CELL[1] / 2.0], "end", &names[label]);
        for (guess, &count) in row.iter().enumerate() {
            let x = left + CELL[0] * guess as f64;
            // The root lets a few mistakes show beside hundreds of right guesses.
            let strength = 0.03 + 0.6 * (count as f64 / in_row.max(1) as f64).sqrt();
            let colour = if guess == label {
                "solid c0"
            } else {
                "solid c1"
            };
            canvas.raw(format!(r#"<g opacity="{strength:.2}">"#));
            canvas.rect([x + 1.0, y + 1.0], CELL.map(|side| side - 2.0), colour);
            canvas.raw("</g>".to_owned());
            let look = if count == 0 {
                "small middle faint"
            } else {
                "small middle"
            };
            canvas.text(
                [x + CELL[0] / 2.0, y + CELL[1] / 2.0],
                look,
                &element(count),
            );
        }
    }
    // Names too wide for a column slant.
    let (bottom, slanted) = (top + height, room > CELL[0]);
    for (guess, name) in names.iter().enumerate() {
        let x = left + CELL[0] * (guess as f64 + 0.5);
        if slanted {
            let turn = format!("translate({} {}) rotate(-45)", x + 4.0, bottom + 12.0);
            canvas.raw(format!(
                r#"<text class="end" transform="{turn}">{}</text>"#,
                escape(name)
            ));
        } else {
            canvas.text([x, bottom + 12.0], "middle", name);
        }
    }
    let below = if slanted { 0.7 * room + 20.0 } else { 34.0 };
    canvas.text([left + width / 2.0, bottom + below], "middle", "guess");
    canvas.upright_text([10.0, top + height / 2.0], "label");
    canvas.finish(title)
}
