//! Changing the size of images. Each pixel of the result is a weighted sum of a few neighbours, its
//! *taps*, and the rows and the columns are done in turn.

use std::ops::Range;

use crate::profile;
use crate::tensor::arguments::to_shape;
use crate::tensor::{Operation, PerAxis, Tensor, unrecorded};
use crate::tensor_ops::{DType, Fusion, with_device};

/// How [`Tensor::interpolate`] finds a pixel. Each is PyTorch's with `align_corners=False`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Interpolation {
    /// A copy of one pixel.
    Nearest,
    /// A straight line between the two nearest pixels, on each axis.
    Bilinear,
    /// A cubic through the four nearest, widened when shrinking so that every pixel counts. This is
    /// `mode="bicubic", antialias=True`, and Pillow's bicubic filter.
    BicubicAntialiased,
}

const FIXED_POINT: f64 = (1 << 22) as f64;

/// The positions that one pixel reads along an axis, each with its weight.
type Taps = Vec<(usize, f64)>;

impl Tensor {
    /// `[batch, channels, height, width]`, whose batch axis may be left out, resized to `size`.
    ///
    /// An image of u8 stays u8, and is rounded after its columns and again after its rows, as in Pillow.
    ///
    /// ```
    /// # use matchstick::prelude::*;
    /// let wider = Tensor::new([[[0., 4.]]]).interpolate([1, 4], Interpolation::Bilinear);
    /// assert_eq!(wider.to_vec::<f32>(), [0., 1., 3., 4.]);
    /// ```
    #[track_caller]
    pub fn interpolate(&self, size: impl PerAxis<2>, mode: Interpolation) -> Tensor {
        let _name = profile::operation("interpolate");
        let mut x = self.clone();
        for (axis, from, to) in self.resizing("resize", size.per_axis()) {
            let scale = from as f64 / to as f64;
            let centre = |i: usize| (i as f64 + 0.5) * scale;
            x = match mode {
                Interpolation::Nearest => {
                    // In f32, as in PyTorch, whose rounding decides the pixel at a boundary.
                    let nearest = |i: usize| ((i as f32 * scale as f32) as usize).min(from - 1);
                    x.index_select(axis, &x.positions(to, nearest))
                }
                Interpolation::Bilinear => x.blend(axis, to, |i| linear(centre(i), from)),
                Interpolation::BicubicAntialiased => {
                    x.blend(axis, to, |i| cubic(centre(i), scale.max(1.0), from))
                }
            };
        }
        x
    }

    /// The means of a grid of `size` windows that cover `[batch, channels, height, width]`, whose
    /// batch axis may be left out. Where `size` does not divide a side, neighbours overlap.
    #[track_caller]
    pub fn adaptive_avg_pool2d(&self, size: impl PerAxis<2>) -> Tensor {
        let _name = profile::operation("adaptive_avg_pool2d");
        let mut x = self.floats();
        for (axis, from, to) in self.resizing("pool", size.per_axis()) {
            let (before, after) = (&x.shape()[..axis], &x.shape()[axis + 1..]);
            x = if from.is_multiple_of(to) {
                let windows = x.reshape([before, &[to, from / to], after].concat());
                windows.mean(axis + 1)
            } else {
                let window = |i: usize| i * from / to..((i + 1) * from).div_ceil(to);
                x.blend(axis, to, |i| weighted(window(i), |_| 1.0))
            };
        }
        x
    }

    /// Each axis whose length must change to give an image of `size`, with its two lengths.
    #[track_caller]
    fn resizing(&self, action: &str, size: [usize; 2]) -> Vec<(usize, usize, usize)> {
        let (shape, dims) = (self.shape(), self.dims());
        assert!(
            matches!(dims, 3 | 4) && !shape[dims - 2..].contains(&0) && !size.contains(&0),
            "cannot {action} {shape:?} to {size:?}: it needs 3 or 4 axes, and no side may be 0"
        );
        let result = to_shape("resize into", [&shape[..dims - 2], &size].concat());
        self.check_room(action, &result, self.dtype());
        // Pillow rounds bytes after their columns. Otherwise those are done where there are fewer rows.
        let rows_first = size[0] < shape[dims - 2] && self.dtype() != DType::U8;
        let axes = (if rows_first { [0, 1] } else { [1, 0] })
            .map(|a| (dims - 2 + a, shape[dims - 2 + a], size[a]));
        (axes.into_iter().filter(|(_, from, to)| from != to)).collect()
    }

    /// This tensor with `axis` made `length` long, by the `taps` of each new position.
    fn blend(&self, axis: usize, length: usize, taps: impl Fn(usize) -> Taps) -> Tensor {
        let (is_bytes, mut taps) = (
            self.dtype() == DType::U8,
            Vec::from_iter((0..length).map(taps)),
        );
        // Pillow's weights have 22 bits, and its sums are exact. With the same, no byte rounds otherwise.
        for (_, weight) in taps.iter_mut().flatten().filter(|_| is_bytes) {
            *weight = (*weight * FIXED_POINT).round() / FIXED_POINT;
        }
        if let Some(blended) = self.fused_blend(axis, &taps) {
            return blended;
        }
        let floats = |x: Tensor| match is_bytes && !x.device.is_gpu() {
            true => x.to_dtype(DType::F64),
            false => x.floats(),
        };
        let along = [&[length][..], &vec![1; self.dims() - 1 - axis]].concat();
        let term = |tap: usize| {
            let positions = self.positions(length, |i| taps[i].get(tap).unwrap_or(&taps[i][0]).0);
            let weights =
                Vec::from_iter(taps.iter().map(|own| own.get(tap).map_or(0.0, |it| it.1)));
            let weights = with_device(self.device.host(), || Tensor::from_vec(weights, &along));
            let read = floats(self.index_select(axis, &positions));
            let weights = weights.to_dtype(read.dtype()).to_device(self.device);
            // A tap that is not used must not make NaN of an infinity.
            read.masked_fill(&weights.eq(0), 0) * weights
        };
        let most = taps.iter().map(Vec::len).max().unwrap_or(1);
        let sum = (1..most).fold(term(0), |sum, tap| sum + term(tap));
        match is_bytes {
            true => (sum + 0.5).clamp(0, 255).to_dtype(DType::U8),
            false => sum,
        }
    }

    /// Its gradient is a blend too, in which each position reads those that read it.
    fn fused_blend(&self, axis: usize, taps: &[Taps]) -> Option<Tensor> {
        let most = taps.iter().map(Vec::len).max()?;
        let tap = |i: usize| taps[i / most].get(i % most).copied().unwrap_or_default();
        let (x, shape) = (self.detach(), [taps.len(), most]);
        let positions = x.positions(taps.len() * most, |i| tap(i).0).reshape(shape);
        let weights = with_device(x.device, || Tensor::from_fn(shape, |i| tap(i).1 as f32));
        let [value] = unrecorded(Fusion::Blend { axis }, &[&x, &positions, &weights])?;
        let mut readers = vec![Taps::new(); self.length(axis)];
        for (reader, own) in taps.iter().enumerate() {
            own.iter()
                .for_each(|&(position, weight)| readers[position].push((reader, weight)));
        }
        let unread = readers.iter_mut().filter(|own| own.is_empty());
        unread.for_each(|own| own.push((0, 0.0)));
        let rule = move |grad: &Tensor| grad.blend(axis, readers.len(), |i| readers[i].clone());
        Some(Operation::new("blend", value).rule(self, rule).finish())
    }
}

/// The taps at `positions`, with `weight` scaled so that they add up to 1.
fn weighted(positions: Range<usize>, weight: impl Fn(usize) -> f64) -> Taps {
    let total: f64 = positions.clone().map(&weight).sum();
    positions.map(|i| (i, weight(i) / total)).collect()
}

/// Pixel `i` covers `i..i + 1`, and `centre` is in the same units.
fn linear(centre: f64, length: usize) -> Taps {
    let place = (centre - 0.5).clamp(0.0, (length - 1) as f64);
    let neighbours = place as usize..length.min(place as usize + 2);
    weighted(neighbours, |i| 1.0 - (i as f64 - place).abs())
}

/// Keys's cubic with a = −1/2, stretched `width` times.
fn cubic(centre: f64, width: f64, length: usize) -> Taps {
    let [start, end] = [-2.0, 2.0].map(|reach| (centre + reach * width + 0.5) as usize);
    weighted(start..end.min(length), |i| {
        match ((i as f64 + 0.5 - centre) / width).abs() {
            d @ ..1.0 => (1.5 * d - 2.5) * d * d + 1.0,
            d @ ..2.0 => ((2.5 - 0.5 * d) * d - 4.0) * d + 2.0,
            _ => 0.0,
        }
    })
}
