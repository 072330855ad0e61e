//! Batch normalisation and group normalisation, which differ only in what shares a mean.
//!
//! The input is `[batch, channels, pixels]`, and a *plane* is one channel of one sample. A job takes
//! the planes that share a mean and a variance, and makes all its passes over them while they are in
//! the cache. Composed, the same is seven passes through memory, and its gradient a dozen.

use super::order::{Order, around};
use super::strided::Elements;
use super::{GRAIN, buffers, reduce, thread_pool, vectorized};
use crate::tensor_data::TensorData;
use crate::tensor_ops::simd::{sum_of, sum_of_pairs};
use crate::tensor_ops::{Array, Results};

type Data = TensorData<f32>;

/// A plane with fewer pixels would leave the SIMD lanes idle.
const FEWEST_PIXELS: usize = 16;

/// What is known of one set of planes. The mean is held in two parts, since the rounding of a large
/// one could be more than the spread.
#[derive(Clone, Copy)]
struct Moments {
    mean: f32,
    rest_of_mean: f32,
    scale: f32,
}

impl Moments {
    fn new([mean, variance, rest_of_mean]: [f32; 3], epsilon: f32) -> Self {
        Self {
            mean,
            rest_of_mean,
            scale: (variance + epsilon).sqrt().recip(),
        }
    }

    #[inline(always)]
    fn normal(self, x: f32) -> f32 {
        (x - self.mean - self.rest_of_mean) * self.scale
    }
}

pub struct Norm {
    order: Order,
    /// `None` for a batch norm.
    groups: Option<usize>,
    sizes: [usize; 3],
    epsilon: f32,
}

impl Norm {
    /// `None` if the planes are too small.
    pub fn new(shape: &[usize], groups: Option<usize>, epsilon: f64) -> Option<Self> {
        let [batch, channels, pixels] = around(shape, 1);
        let (order, sizes) = match groups {
            _ if pixels >= FEWEST_PIXELS => (
                Order::starting_with(0, shape.len()),
                [batch, channels, pixels],
            ),
            // With the channels first, the whole batch is one sample.
            None => (
                Order::starting_with(1, shape.len()),
                [1, channels, batch * pixels],
            ),
            Some(_) => return None,
        };
        Some(Self {
            order,
            groups,
            sizes,
            epsilon: epsilon as f32,
        })
    }

    /// How many sets of planes there are.
    fn sets(&self) -> usize {
        self.groups
            .map_or(self.sizes[1], |groups| self.sizes[0] * groups)
    }

    /// Gives `work` each set: its number, its planes of `out` with their numbers, and its own `notes`.
    fn each_set<N: Send>(
        &self,
        out: &mut [f32],
        notes: &mut [N],
        work: impl Fn(usize, &mut [(usize, &mut [f32])], &mut [N]) + Sync,
    ) {
        let ([_, channels, pixels], sets) = (self.sizes, self.sets());
        let (size, mut planes) = (
            out.len() / sets,
            Vec::from_iter(out.chunks_mut(pixels).enumerate()),
        );
        if self.groups.is_none() {
            planes.sort_by_key(|(plane, _)| plane % channels);
        }
        let each = notes.len() / sets;
        let mut all = Vec::from_iter(planes.chunks_mut(size / pixels).zip(notes.chunks_mut(each)));
        thread_pool::pieces(&mut all, (GRAIN / 2).div_ceil(size), |first, sets| {
            (first..)
                .zip(sets)
                .for_each(|(set, (planes, notes))| work(set, planes, notes));
        });
    }

    #[inline(always)]
    fn plane<'a>(&self, all: &'a [f32], number: usize) -> &'a [f32] {
        &all[number * self.sizes[2]..][..self.sizes[2]]
    }

    /// The moments of a set, from the means, the variances and perhaps the rest of each mean.
    fn moments(&self, known: &[Elements], set: usize) -> Moments {
        let rest_of_mean = known.get(2).map_or(0.0, |rests| rests[set]);
        Moments::new([known[0][set], known[1][set], rest_of_mean], self.epsilon)
    }

    /// The output for an input, a weight and a bias. Unless the means and variances follow those, they
    /// are measured, and follow the output with the rest of each mean.
    ///
    /// `None` if a square overflowed or underflowed.
    pub fn forward(&self, inputs: &[&Data]) -> Option<Results> {
        let (x, numbers) = (self.order.dense(inputs[0]), all_dense(&inputs[1..]));
        let (weight, bias, given) = (&numbers[0], &numbers[1], &numbers[2..]);
        let mut measured = vec![[0.0; 3]; self.sets()];
        let output = self.order.data(inputs[0].shape(), |out| {
            self.each_set(out, &mut measured, |set, planes, measured| {
                vectorized!({
                    let moments = if given.is_empty() {
                        measured[0] = self.measure(&x, planes);
                        Moments::new(measured[0], self.epsilon)
                    } else {
                        self.moments(given, set)
                    };
                    for (plane, out) in planes {
                        let channel = *plane % self.sizes[1];
                        let (weight, bias) = (weight[channel], bias[channel]);
                        for (out, &x) in out.iter_mut().zip(self.plane(&x, *plane)) {
                            *out = moments.normal(x).mul_add(weight, bias);
                        }
                    }
                })
            });
        });
        let mut results = Results::from_iter([output.into()]);
        if given.is_empty() {
            if !measured
                .iter()
                .all(|[_, variance, _]| (variance + self.epsilon).is_normal())
            {
                return None;
            }
            let column = |i: usize| Vec::from_iter(measured.iter().map(|set| set[i]));
            results.extend((0..3).map(|i| buffers::finish(column(i).into(), &[measured.len()])));
        }
        Some(results)
    }

    /// The mean, the variance and the rest of the mean.
    #[inline(always)]
    fn measure(&self, x: &[f32], planes: &[(usize, &mut [f32])]) -> [f32; 3] {
        let (count, mut sums) = ((planes.len() * self.sizes[2]) as f64, [0.0; 3]);
        for (plane, _) in planes {
            sums[0] += f64::from(sum_of(self.plane(x, *plane), |x| x));
        }
        let mean = (sums[0] / count) as f32;
        for (plane, _) in planes {
            sums[1] += f64::from(sum_of(self.plane(x, *plane), |x| x - mean));
            sums[2] += f64::from(sum_of(self.plane(x, *plane), |x| (x - mean) * (x - mean)));
        }
        let rest = sums[1] / count;
        [
            mean,
            (sums[2] / count - rest * rest).abs() as f32,
            rest as f32,
        ]
    }

    /// The gradients for the input, the weight and the bias, which `inputs` has before the moments.
    pub fn backward(&self, grad: &Data, inputs: &[&Data]) -> [Array; 3] {
        let ([batch, channels, pixels], numbers) = (self.sizes, all_dense(&inputs[1..]));
        let [grads, x] = [grad, inputs[0]].map(|x| self.order.dense(x));
        let (weight, known) = (&numbers[0], &numbers[2..]);
        // Each plane's contributions to the gradients of the weight and the bias.
        let mut sums = vec![[0.0; 2]; batch * channels];
        let for_x = self.order.data(grad.shape(), |out| {
            self.each_set(out, &mut sums, |set, planes, sums| {
                let (moments, mut means) = (self.moments(known, set), [0.0; 2]);
                let count = (planes.len() * pixels) as f64;
                vectorized!({
                    for ((plane, _), sums) in planes.iter().zip(sums) {
                        let (grad, x) = (self.plane(&grads, *plane), self.plane(&x, *plane));
                        *sums = [
                            sum_of_pairs(grad, x, |grad, x| grad * moments.normal(x)),
                            sum_of(grad, |x| x),
                        ];
                        (0..2).for_each(|i| {
                            means[i] += f64::from(sums[i] * weight[plane % channels]) / count
                        });
                    }
                    // Moments that were given do not depend on the input.
                    let is_measured = known.len() == 3;
                    let [along, mean] = means.map(|x| x as f32);
                    for (plane, out) in planes {
                        let (grad, x) = (self.plane(&grads, *plane), self.plane(&x, *plane));
                        let weight = weight[*plane % channels];
                        for ((out, grad), &x) in out.iter_mut().zip(grad).zip(x) {
                            let shared = if is_measured {
                                moments.normal(x).mul_add(along, mean)
                            } else {
                                0.0
                            };
                            *out = grad.mul_add(weight, -shared) * moments.scale;
                        }
                    }
                })
            });
        });
        let total = |i: usize| {
            let terms = Vec::from_iter(sums.iter().map(|sums| sums[i]));
            let inner = if self.groups.is_some() { channels } else { 1 };
            buffers::array(&[channels], |out| reduce::sum(&terms, batch, inner, out))
        };
        [for_x.into(), total(0), total(1)]
    }
}

fn all_dense<'a>(arrays: &[&'a Data]) -> Vec<Elements<'a>> {
    arrays.iter().map(|x| super::strided::dense(x)).collect()
}
