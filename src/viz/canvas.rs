//! Shapes and text, on a surface that grows to hold them. The classes are those of `style.css`.

use super::Svg;
use super::labels::{escape, shorten};

/// `[x, y]` in pixels, from the top left.
pub(super) type Pixel = [f64; 2];

/// The class of the `number`-th colour. The palette is Okabe and Ito's, made for colour-blind readers.
pub(super) fn colour(number: usize) -> &'static str {
    ["c0", "c1", "c2", "c3", "c4", "c5"][number % 6]
}

/// A generous guess, since the font is the reader's.
pub(super) fn text_width(text: &str) -> f64 {
    7.2 * text.chars().count() as f64
}

/// To a tenth of a pixel, which also hides the last bits in which machines differ.
fn round(length: f64) -> f64 {
    (length * 10.0).round() / 10.0 + 0.0
}

#[derive(Clone, Debug, Default)]
pub(super) struct Canvas {
    markup: String,
    size: [f64; 2],
}

impl Canvas {
    pub fn size(&self) -> [f64; 2] {
        self.size
    }

    pub fn markup(&self) -> &str {
        &self.markup
    }

    pub fn finish(self, title: impl Into<String>) -> Svg {
        Svg {
            title: title.into(),
            canvas: self,
        }
    }

    /// Adds an element as it is, so it must hold no text of a user's.
    pub fn raw(&mut self, element: String) {
        self.markup += &element;
        self.markup.push('\n');
    }

    pub fn reach(&mut self, [x, y]: Pixel) {
        self.size = [self.size[0].max(x), self.size[1].max(y)];
    }

    /// `[x, y]` as path data, once there is room for it.
    fn point(&mut self, [x, y]: Pixel) -> String {
        self.reach([x, y]);
        format!("{} {}", round(x), round(y))
    }

    /// One line of text, whose middle is at the height given.
    pub fn text(&mut self, [x, y]: Pixel, class: &str, text: &str) {
        let text = shorten(text, 120);
        let factors = [
            ("middle", 0.5),
            ("end", 0.0),
            ("small", 0.88),
            ("bold", 1.13),
        ];
        let applying = factors.iter().filter(|(name, _)| class.contains(name));
        let factor: f64 = applying.map(|(_, factor)| factor).product();
        self.reach([x + factor * text_width(&text), y + 8.0]);
        let (x, y, text) = (round(x), round(y + 4.5), escape(&text));
        self.raw(format!(
            r#"<text class="{class}" x="{x}" y="{y}">{text}</text>"#
        ));
    }

    /// Text that reads upward, centred on a point.
    pub fn upright_text(&mut self, centre: Pixel, text: &str) {
        let (centre, text) = (self.point(centre), escape(&shorten(text, 40)));
        let turn = format!("translate({centre}) rotate(-90)");
        self.raw(format!(
            r#"<text class="middle" transform="{turn}">{text}</text>"#
        ));
    }

    pub fn rect(&mut self, [x, y]: Pixel, [width, height]: [f64; 2], class: &str) {
        self.reach([x + width, y + height]);
        let [x, y, width, height] = [x, y, width, height].map(round);
        let place = format!(r#"x="{x}" y="{y}" width="{width}" height="{height}""#);
        self.raw(format!(r#"<rect class="{class}" {place} rx="3"/>"#));
    }

    fn path(&mut self, data: &str, class: &str) {
        self.raw(format!(r#"<path class="{class}" d="{data}"/>"#));
    }

    pub fn line(&mut self, points: &[Pixel], class: &str) {
        let mut points: Vec<_> = points.iter().map(|&point| self.point(point)).collect();
        points.dedup();
        if points.len() > 1 {
            self.path(&format!("M{}", points.join(" ")), &format!("line {class}"));
        }
    }

    /// An S-curve that is level at both ends.
    pub fn curve(&mut self, from: Pixel, to: Pixel, class: &str) {
        let middle = (from[0] + to[0]) / 2.0;
        let points = [from, [middle, from[1]], [middle, to[1]], to];
        let [from, first, second, to] = points.map(|point| self.point(point));
        self.path(
            &format!("M{from}C{first} {second} {to}"),
            &format!("line {class}"),
        );
    }

    /// An arrow's head, which points along the unit vector given.
    pub fn arrowhead(&mut self, tip: Pixel, [dx, dy]: [f64; 2], class: &str) {
        let barb = |side: f64| [tip[0] - 7.0 * dx + side * dy, tip[1] - 7.0 * dy - side * dx];
        let [tip, left, right] = [tip, barb(4.0), barb(-4.0)].map(|point| self.point(point));
        self.path(
            &format!("M{tip} {left} {right}z"),
            &format!("solid {class}"),
        );
    }

    /// Marks each place with the `number`-th shape: a disc, triangle, square or diamond.
    pub fn markers(&mut self, places: &[Pixel], number: usize, class: &str) {
        let shape = [
            "m-3 0a3 3 0 1 0 6 0a3 3 0 1 0-6 0",
            "m0-4.5l4 7h-8z",
            "m-3-3h6v6h-6z",
            "m0-4l4 4-4 4-4-4z",
        ][number % 4];
        let marker = |&place| format!("M{}{shape}", self.point(place));
        let data: String = places.iter().map(marker).collect();
        self.path(&data, &format!("solid {class}"));
    }

    /// Copies `other` in, with its top left corner at `corner`.
    pub fn place(&mut self, corner: Pixel, other: &Canvas) {
        self.reach([corner[0] + other.size[0], corner[1] + other.size[1]]);
        let (corner, markup) = (self.point(corner), &other.markup);
        self.raw(format!(
            "<g transform=\"translate({corner})\">\n{markup}</g>"
        ));
    }
}
