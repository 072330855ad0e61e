//! An image laid out so that each tap of a window reads one contiguous stretch of it.
//!
//! A *place* is an output position. Pad an image, and number the places as if a row of them were as
//! long as a row of pixels, which is `pitch`. Then at place `p`, the tap that is `r` rows down and `c`
//! across reads pixel `p + r × pitch + c`. So the rows that im2col would write out already exist,
//! overlapping, in the image itself. The price is a few spare places at the end of each row, whose
//! results are thrown away.
//!
//! A stride of `s` deals the pixels into `s` *planes* along that axis, as one deals cards (a polyphase
//! decomposition). Each tap then finds all its pixels in one plane, contiguous again.

use std::ops::Range;

use crate::tensor_ops::{Sliding, Window};

/// The layout of the pixels of one channel.
pub struct Planes {
    window: Window,
    /// How many planes it is dealt into, along each axis.
    dealt: [usize; 2],
    /// The rows of each plane.
    height: usize,
    /// The length of a row of a plane.
    pub pitch: usize,
    /// The rows and columns of places, not counting the spare ones.
    places: [usize; 2],
    /// Each stretch of a plane's row that is not padding, and its first pixel.
    rows: Vec<(Range<usize>, usize)>,
}

impl Planes {
    /// `None` if the stride or dilation is so large that the planes would be mostly waste.
    pub fn new(sliding: Sliding, image: [usize; 2]) -> Option<Self> {
        let (Sliding { window, padding }, places) = (sliding, sliding.places(image));
        let (stride, reach) = (
            window.stride,
            [0, 1].map(|a| (window.size[a] - 1) * window.dilation[a]),
        );
        let dealt = [0, 1].map(|a| stride[a].min(reach[a] + 1));
        let sides = [0, 1].map(|a| places[a] + reach[a] / stride[a]);
        let is_compact = |a: usize| {
            stride[a] <= image[a] + 2 * padding[a]
                && dealt[a] * sides[a] <= 4 * window.size[a] * places[a]
        };
        if !(0..2).all(is_compact) {
            return None;
        }
        let mut rows = Vec::new();
        for plane in 0..dealt[0] * dealt[1] {
            let shift = [plane / dealt[1], plane % dealt[1]];
            // Element `i` along an axis is pixel `shift + i × stride − padding`, if there is one.
            let pixel = |a: usize, i: usize| shift[a] + i * stride[a] - padding[a];
            let [down, across] = [0, 1].map(|a| {
                let first_past = |edge: usize| edge.saturating_sub(shift[a]).div_ceil(stride[a]);
                first_past(padding[a])..first_past(padding[a] + image[a]).min(sides[a])
            });
            for i in down.filter(|_| !across.is_empty()) {
                let row = (plane * sides[0] + i) * sides[1];
                rows.push((
                    row + across.start..row + across.end,
                    pixel(0, i) * image[1] + pixel(1, across.start),
                ));
            }
        }
        let [height, pitch] = sides;
        Some(Self {
            window,
            dealt,
            height,
            pitch,
            places,
            rows,
        })
    }

    /// The elements in one plane.
    pub fn plane(&self) -> usize {
        self.height * self.pitch
    }

    /// The elements in all.
    pub fn size(&self) -> usize {
        self.dealt[0] * self.dealt[1] * self.plane()
    }

    /// The places, the spare ones included.
    pub fn span(&self) -> usize {
        (self.places[0] - 1) * self.pitch + self.places[1]
    }

    /// Where the stretch begins that each tap reads, in the order of a kernel's weights.
    pub fn taps(&self) -> Vec<usize> {
        let Window {
            size,
            stride,
            dilation,
        } = self.window;
        let mut starts = Vec::with_capacity(size[0] * size[1]);
        for y in (0..size[0]).map(|tap| tap * dilation[0]) {
            for x in (0..size[1]).map(|tap| tap * dilation[1]) {
                let plane = y % stride[0] * self.dealt[1] + x % stride[1];
                starts.push((plane * self.height + y / stride[0]) * self.pitch + x / stride[1]);
            }
        }
        starts
    }

    /// Copies `image` into `planes`, whose padding is left as it is.
    pub fn deal<T: Copy>(&self, image: &[T], planes: &mut [T]) {
        for (row, first) in &self.rows {
            let (to, from) = (&mut planes[row.clone()], &image[*first..]);
            match self.window.stride[1] {
                1 => to.copy_from_slice(&from[..row.len()]),
                step => {
                    let (last, rest) = to.split_last_mut().expect("no stretch is empty");
                    *last = from[rest.len() * step];
                    match step {
                        2 => rest
                            .iter_mut()
                            .zip(from.as_chunks::<2>().0)
                            .for_each(|(to, pair)| *to = pair[0]),
                        _ => rest
                            .iter_mut()
                            .zip(from.chunks(step))
                            .for_each(|(to, run)| *to = run[0]),
                    }
                }
            }
        }
    }

    /// The reverse of dealing. A pixel that the planes leave out becomes 0.
    pub fn collect(&self, planes: &[f32], image: &mut [f32]) {
        if self.window.stride != [1, 1] {
            image.fill(0.0);
        }
        for (row, first) in &self.rows {
            let (to, from) = (&mut image[*first..], &planes[row.clone()]);
            match self.window.stride[1] {
                1 => to[..row.len()].copy_from_slice(from),
                step => (0..row.len()).for_each(|j| to[j * step] = from[j]),
            }
        }
    }
}
