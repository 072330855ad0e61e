//! Printing by nested rows.

use std::fmt::{self, Debug, Display, Formatter};

use super::TensorData;

/// An array of more elements than this is shortened, and no more than this are ever shown.
const MOST_SHOWN: usize = 1000;

/// How many entries a shortened axis keeps at each end.
const EDGE: usize = 3;

/// Prints nested rows with aligned columns. A precision, as in `{:.2}`, applies to each element.
///
/// Past 1,000 elements, the middle of each long axis gives way to `...`.
///
/// ```
/// # use matchstick::tensor_data::TensorData;
/// let data = TensorData::new(vec![1, 2, 30, 4], [2, 2])?;
/// assert_eq!(data.to_string(), "[[ 1,  2],\n [30,  4]]");
/// # Ok::<(), matchstick::tensor_data::IndexingError>(())
/// ```
impl<T: Copy + Debug> Display for TensorData<T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.size() == 0 {
            return f.write_str("[]");
        }
        let mut printer = Printer {
            data: self,
            precision: f.precision(),
            pieces: Vec::new(),
            elements: 0,
        };
        printer.axis(0, self.offset());
        let widths = printer.pieces.iter().map(|piece| match piece {
            Piece::Element(text) => text.chars().count(),
            Piece::Punctuation(_) => 0,
        });
        let width = widths.max().unwrap_or(0);
        printer.pieces.iter().try_for_each(|piece| match piece {
            Piece::Element(text) => write!(f, "{text:>width$}"),
            Piece::Punctuation(text) => f.write_str(text),
        })
    }
}

impl<T: Copy + Debug> Debug for TensorData<T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (shape, strides, offset) = (self.shape(), self.strides(), self.offset());
        writeln!(f, "shape {shape:?}, strides {strides:?}, offset {offset}")?;
        Display::fmt(self, f)
    }
}

enum Piece {
    Element(String),
    Punctuation(String),
}

struct Printer<'a, T> {
    data: &'a TensorData<T>,
    precision: Option<usize>,
    pieces: Vec<Piece>,
    elements: usize,
}

impl<T: Copy + Debug> Printer<'_, T> {
    /// Prints the block that starts at `position` and spans the axes from `axis` on.
    fn axis(&mut self, axis: usize, position: usize) {
        let Some(&size) = self.data.shape().get(axis) else {
            return self.element(self.data.storage()[position]);
        };
        let separator = match self.data.dims() - axis - 1 {
            0 => ", ".to_owned(),
            inner => format!(",{}{}", "\n".repeat(inner.min(2)), " ".repeat(axis + 1)),
        };
        let shortened = self.data.size() > MOST_SHOWN && size > 2 * EDGE;
        self.punctuation("[");
        let mut entry = 0;
        while entry < size {
            if entry > 0 {
                self.punctuation(&separator);
            }
            // Many short axes make a huge array with no middle to leave out.
            let full = self.elements == MOST_SHOWN;
            if full || (shortened && entry == EDGE) {
                self.punctuation("...");
                entry = if full { size } else { size - EDGE };
            } else {
                self.axis(axis + 1, position + entry * self.data.strides()[axis]);
                entry += 1;
            }
        }
        self.punctuation("]");
    }

    fn element(&mut self, value: T) {
        // A precision would cut `true` short, but only numbers have digits.
        let plain = format!("{value:?}");
        self.elements += 1;
        self.pieces.push(Piece::Element(match self.precision {
            Some(digits) if plain.contains(|c: char| c.is_ascii_digit()) => {
                format!("{value:.digits$?}")
            }
            _ => plain,
        }));
    }

    fn punctuation(&mut self, text: &str) {
        self.pieces.push(Piece::Punctuation(text.to_owned()));
    }
}
