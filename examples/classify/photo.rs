//! A JPEG, as timm prepares it for a model.

use std::io::{self, BufReader, Read};
use std::path::Path;
use std::{fs, panic};

use anyhow::{Context, Result, anyhow, ensure};
use matchstick::prelude::*;
use serde::Deserialize;

const MOST_PIXELS: usize = 1 << 26;

/// The `pretrained_cfg` in a model's `config.json`.
#[derive(Deserialize)]
pub struct Preparation {
    input_size: [u16; 3],
    interpolation: String,
    /// The fraction of the shorter side that is kept.
    crop_pct: f64,
    mean: [f32; 3],
    std: [f32; 3],
}

/// The pixels, as u8 `[3, height, width]`.
///
/// The library's own decoder rounds otherwise than libjpeg, which Pillow uses. That is enough to move
/// a logit in its second decimal, so this calls libjpeg.
pub fn read_jpeg(path: &Path) -> Result<Tensor> {
    ensure!(fs::metadata(path)?.len() <= 1 << 28, "it is over 256 MiB");
    let bytes = fs::read(path)?;
    // The decoder reports a damaged file by unwinding.
    let decoded = panic::catch_unwind(|| {
        let mut end = End::default();
        let jpeg = mozjpeg::Decompress::new_reader(BufReader::new(bytes.chain(&mut end)))?;
        let (width, height) = jpeg.size();
        ensure!(
            width * height <= MOST_PIXELS,
            "it has over {MOST_PIXELS} pixels"
        );
        let pixels: Vec<u8> = jpeg.rgb()?.read_scanlines()?;
        ensure!(!end.was_reached, "it is cut short");
        Ok(Tensor::from_vec(pixels, [height, width, 3]).permute([2, 0, 1]))
    });
    let decoded = decoded.unwrap_or_else(|cause| {
        Err(anyhow!(
            "{}",
            cause.downcast_ref::<String>().map_or("", String::as_str)
        ))
    });
    decoded.context("it is not a JPEG that can be read")
}

/// What follows a file. libjpeg reads so far only if part of the picture is missing, and makes that grey.
#[derive(Default)]
struct End {
    was_reached: bool,
}

impl Read for End {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        self.was_reached = true;
        Ok(0)
    }
}

impl Preparation {
    /// Resizes the shorter side, cuts out the middle, and normalises each channel.
    pub fn apply(&self, pixels: &Tensor) -> Result<Tensor> {
        let [_, side, across] = self.input_size.map(usize::from);
        ensure!(
            self.interpolation == "bicubic"
                && side == across
                && (32..=1024).contains(&side)
                && (0.5..=1.0).contains(&self.crop_pct),
            "config.json must ask for a bicubic resize, and a square crop of 32 to 1024 pixels"
        );
        let sides = [pixels.shape()[1], pixels.shape()[2]];
        let (short, resized) = (
            sides[0].min(sides[1]),
            (side as f64 / self.crop_pct) as usize,
        );
        ensure!(
            sides[0].max(sides[1]) <= 100 * short,
            "the image is over 100 times as long as it is wide"
        );
        let size = sides.map(|length| length * resized / short);
        let image = pixels.interpolate(size, Interpolation::BicubicAntialiased);
        let [top, left] =
            size.map(|length| ((length - side) as f64 / 2.0).round_ties_even() as usize);
        let [mean, std] = [self.mean, self.std].map(|x| Tensor::new(x).reshape([3, 1, 1]));
        Ok((image.i((.., top..top + side, left..left + side)) / 255.0 - mean) / std)
    }
}
