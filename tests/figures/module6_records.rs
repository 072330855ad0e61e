//! The figure of chapter 6.1.

use matchstick::store::records::{ImageEntry, RowLayout, Slot};
use matchstick::tensor_data::TensorData;
use matchstick::viz::{self, Svg};

pub fn figures() -> Vec<(&'static str, Svg)> {
    vec![("6-1-rows", rows())]
}

fn rows() -> Svg {
    let image = ImageEntry {
        is_jpeg: false,
        height: 480,
        width: 640,
        pointer: 1 << 21,
    };
    let image = (0, 1, &image.to_bytes()[..]);
    let label = (1, 8, &1000_i64.to_le_bytes()[..]);
    let year = (2, 2, &2024_u16.to_le_bytes()[..]);
    Svg::row([
        ("Image, label, year", row([image, label, year])),
        ("Label, year, image", row([label, year, image])),
    ])
}

/// A row, eight bytes to a line. Each entry is a colour, an alignment and its bytes.
fn row(entries: [(usize, usize, &[u8]); 3]) -> Svg {
    let layout = RowLayout::new(&entries.map(|(_, unit, bytes)| Slot::new(bytes.len(), unit)));
    let (mut row, mut colours) = (vec![0_u8; layout.size], vec![None; layout.size]);
    for ((colour, _, bytes), offset) in entries.into_iter().zip(layout.offsets) {
        row[offset..][..bytes.len()].copy_from_slice(bytes);
        colours[offset..][..bytes.len()].fill(Some(colour));
    }
    let lines = TensorData::new(row, [layout.size / 8, 8]).unwrap();
    viz::grid(&lines, |at| colours[8 * at[0] + at[1]])
}
