//! What the byte shuffle and mantissa truncation do for a compressor, plane by plane.

use std::io::Write;

use anyhow::{Result, ensure};
use flate2::Compression;
use flate2::write::DeflateEncoder;
use matchstick::exercises::filters::{MANTISSA_BITS, shuffle, truncate, unshuffle};
use matchstick::prelude::*;
use matchstick::viz::Chart;

use crate::common::Common;

const COUNT: usize = 1 << 15;
const WIDTH: usize = size_of::<f32>();
/// As many mantissa bits as a bf16 has.
const FEW_BITS: u32 = 7;

pub fn run(common: &Common) -> Result<String> {
    let weights = Tensor::randn([COUNT]).to_vec::<f32>();
    let reading = |(i, noise): (usize, &f32)| 20.0 + 3.0 * (i as f32 / 900.0).sin() + 0.01 * noise;
    let readings = Vec::from_iter(weights.iter().enumerate().map(reading));
    let counter = Vec::from_iter((0..COUNT as u32).flat_map(u32::to_le_bytes));

    println!("The size after deflate, as a percentage of the size before:");
    println!(
        "{:16} {:>6} {:>9}   each plane alone, from the lowest byte",
        "", "plain", "shuffled"
    );
    report("counter", &counter)?;
    let [plain, shuffled] = report("readings", &bytes_of(&readings, MANTISSA_BITS))?;
    let [_, truncated] = report("readings, 7 bits", &bytes_of(&readings, FEW_BITS))?;
    report("weights", &bytes_of(&weights, MANTISSA_BITS))?;
    report("weights, 7 bits", &bytes_of(&weights, FEW_BITS))?;

    let mut chart = Chart::new("What precision costs", "mantissa bits kept", "size, %");
    for (name, numbers) in [("readings", &readings), ("weights", &weights)] {
        let size = |kept| percent(&shuffle(&bytes_of(numbers, kept), WIDTH));
        let point = |kept| Ok((f64::from(kept), size(kept)?));
        let points: Result<Vec<_>> = (1..=MANTISSA_BITS).step_by(2).map(point).collect();
        chart = chart.steps(name, points?);
    }
    common.save("filters", &chart.draw())?;

    let error = |&x: &f32| ((truncate(x, FEW_BITS) - x) / x).abs();
    let error = readings.iter().map(error).fold(0.0, f32::max);
    Ok(format!(
        "plain_percent={plain:.1} shuffled_percent={shuffled:.1} \
         truncated_percent={truncated:.1} truncated_error={error:.1e}"
    ))
}

fn bytes_of(numbers: &[f32], kept: u32) -> Vec<u8> {
    let truncated = numbers.iter().map(|&x| truncate(x, kept));
    truncated.flat_map(f32::to_le_bytes).collect()
}

/// Prints a row of the table, and returns its first two sizes.
fn report(name: &str, bytes: &[u8]) -> Result<[f64; 2]> {
    let planes = shuffle(bytes, WIDTH);
    ensure!(
        unshuffle(&planes, WIDTH) == bytes,
        "unshuffle does not undo shuffle: run `matchstick check 6.5`"
    );
    let [plain, shuffled] = [percent(bytes)?, percent(&planes)?];
    print!("{name:16} {plain:>6.1} {shuffled:>9.1} ");
    for plane in planes.chunks(COUNT) {
        print!("{:>7.1}", percent(plane)?);
    }
    println!();
    Ok([plain, shuffled])
}

fn percent(bytes: &[u8]) -> Result<f64> {
    let mut encoder = DeflateEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(bytes)?;
    Ok(100.0 * encoder.finish()?.len() as f64 / bytes.len() as f64)
}
