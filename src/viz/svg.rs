//! A finished picture.

use std::fmt;
use std::io::{self, Write};
use std::path::Path;

use super::canvas::{Canvas, text_width};
use super::labels::escape;
use crate::atomic::replace_file;

const MARGIN: f64 = 14.0;

/// A picture. It prints as an SVG file, in light or dark colours as the reader prefers.
#[derive(Clone, Debug)]
#[must_use]
pub struct Svg {
    pub(super) title: String,
    pub(super) canvas: Canvas,
}

impl Svg {
    /// Pictures from left to right, each under its caption, which may be empty.
    pub fn row<S: AsRef<str>>(parts: impl IntoIterator<Item = (S, Svg)>) -> Svg {
        Self::arrange(parts, |[width, _]| [width + 32.0, 0.0])
    }

    /// Pictures from top to bottom, each under its caption, which may be empty.
    pub fn column<S: AsRef<str>>(parts: impl IntoIterator<Item = (S, Svg)>) -> Svg {
        Self::arrange(parts, |[_, height]| [0.0, height + 22.0])
    }

    /// Each part after the first has its corner at `after(size of those before it)`.
    fn arrange<S: AsRef<str>>(
        parts: impl IntoIterator<Item = (S, Svg)>,
        after: fn([f64; 2]) -> [f64; 2],
    ) -> Svg {
        let (mut canvas, mut titles, mut corner) = (Canvas::default(), Vec::new(), [0.0, 0.0]);
        for (caption, part) in parts {
            let ([x, mut y], caption) = (corner, caption.as_ref());
            if caption.is_empty() {
                titles.push(part.title);
            } else {
                canvas.text([x, y + 8.0], "bold", caption);
                titles.push(caption.to_owned());
                y += 26.0;
            }
            canvas.place([x, y], &part.canvas);
            corner = after(canvas.size());
        }
        canvas.finish(titles.join("; "))
    }

    /// The same picture with another title, which is what a screen reader says of it.
    pub fn titled(self, title: impl Into<String>) -> Svg {
        self.canvas.finish(title)
    }

    /// Writes the picture to `path`. Any file there is replaced whole or not at all.
    ///
    /// # Errors
    ///
    /// If the folder does not exist, or the file cannot be written.
    pub fn save(&self, path: impl AsRef<Path>) -> io::Result<()> {
        replace_file(path.as_ref(), |file| write!(file, "{self}"))
    }

    /// What stands in for a picture that cannot be drawn.
    pub(super) fn refusal(reason: impl fmt::Display) -> Svg {
        let (mut canvas, sentence) = (Canvas::default(), format!("Not drawn: {reason}."));
        canvas.text([text_width(&sentence) / 2.0, 8.0], "middle", &sentence);
        canvas.finish(sentence)
    }
}

impl fmt::Display for Svg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [width, height] = self.canvas.size().map(|size| (size + 2.0 * MARGIN).ceil());
        let size = format!(r#"width="{width}" height="{height}""#);
        let namespace = r#"xmlns="http://www.w3.org/2000/svg""#;
        writeln!(
            f,
            r#"<svg {namespace} {size} viewBox="0 0 {width} {height}" role="img">"#
        )?;
        writeln!(f, "<title>{}</title>", escape(&self.title))?;
        writeln!(
            f,
            "<style>{}</style>",
            include_str!("style.css").replace('\r', "")
        )?;
        writeln!(f, r#"<rect class="paper" {size} rx="6"/>"#)?;
        writeln!(
            f,
            r#"<g class="ink" transform="translate({MARGIN} {MARGIN})">"#
        )?;
        writeln!(f, "{}</g>\n</svg>", self.canvas.markup())
    }
}
