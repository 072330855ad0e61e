//! The figures of chapter 6.5.

use matchstick::exercises::filters::{shuffle, truncate};
use matchstick::tensor_data::TensorData;
use matchstick::viz::{self, Chart, Svg};

pub fn figures() -> Vec<(&'static str, Svg)> {
    vec![("6-5-shuffle", planes()), ("6-5-truncate", stairs())]
}

fn planes() -> Svg {
    let row = |bytes: &[u8], place: fn(usize) -> usize| {
        let digits = Vec::from_iter(bytes.iter().map(|byte| format!("{byte:02x}")));
        let cells = Vec::from_iter(digits.iter().map(String::as_str));
        let cells = TensorData::new(cells, [bytes.len()]).unwrap();
        viz::grid(&cells, |at| Some(place(at[0])))
    };
    let readings = [20.1_f32, 20.2, 20.3];
    let bytes = readings.map(f32::to_le_bytes).concat();
    let truncated = readings.map(|x| truncate(x, 7).to_le_bytes()).concat();
    Svg::column([
        ("20.1, 20.2 and 20.3", row(&bytes, |i| i % 4)),
        ("Shuffled", row(&shuffle(&bytes, 4), |i| i / 3)),
        (
            "Truncated to 7 bits, and shuffled",
            row(&shuffle(&truncated, 4), |i| i / 3),
        ),
    ])
    .titled("The bytes of three numbers, before and after the filters")
}

fn stairs() -> Svg {
    let xs = (64..=1024).map(|i| i as f32 / 128.0);
    let points = xs.map(|x| (f64::from(x), f64::from(truncate(x, 2))));
    Chart::new("Keeping two bits of the mantissa", "x", "result")
        .line("truncate(x, 2)", points)
        .dashed("x", [(0.5, 0.5), (8.0, 8.0)])
        .draw()
}
