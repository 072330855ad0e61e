//! Random arrays, drawn a chunk at a time.

use std::ops::Range;

use bytemuck::Pod;
use rand::rngs::StdRng;
use rand::{Rng, RngExt, SeedableRng};
use rand_distr::{Distribution, Normal, Uniform};
use rand_mt::Mt64;

use super::array::Array;
use super::config::{Config, Generator};
use super::storage::Storage;
use crate::random::with_generator;
use crate::store::chunks::ChunkError;
use crate::tensor_ops::{DType, Element};

/// These take their seed and their generator from the [current](Config::current) settings. Given the
/// same shape and chunk shape, a seed gives the same array on any number of threads.
///
/// # Errors
///
/// As for [`zeros`](Self::zeros), or if `dtype` is not a float, or there is no such distribution.
impl Array {
    /// Numbers drawn evenly from `range`.
    pub fn uniform(
        shape: impl AsRef<[usize]>,
        dtype: DType,
        range: Range<f64>,
        storage: &Storage,
    ) -> Result<Self, ChunkError> {
        let (shape, Range { start, end }) = (shape.as_ref(), range);
        let drawn = match dtype {
            DType::F32 => Uniform::new(start as f32, end as f32)
                .ok()
                .map(|law| draw(shape, law, storage)),
            DType::F64 => Uniform::new(start, end)
                .ok()
                .map(|law| draw(shape, law, storage)),
            _ => None,
        };
        drawn.ok_or_else(|| {
            ChunkError::Invalid(format!(
                "uniform needs floats and a finite range that is not empty, and not {dtype} in {start}..{end}"
            ))
        })?
    }

    /// Numbers drawn from the normal distribution with this mean and standard deviation.
    pub fn normal(
        shape: impl AsRef<[usize]>,
        dtype: DType,
        mean: f64,
        deviation: f64,
        storage: &Storage,
    ) -> Result<Self, ChunkError> {
        let shape = shape.as_ref();
        let law = Normal::new(mean, deviation).ok();
        match (dtype, law.filter(|_| mean.is_finite() && deviation >= 0.0)) {
            (DType::F32, Some(law)) => draw(shape, law.map(|x| x as f32), storage),
            (DType::F64, Some(law)) => draw(shape, law, storage),
            _ => Err(ChunkError::Invalid(format!(
                "normal needs floats, a finite mean and a finite deviation from 0 up, and not \
                 {dtype}, {mean} and {deviation}"
            ))),
        }
    }
}

fn draw<T: Element + Pod>(
    shape: &[usize],
    law: impl Distribution<T>,
    storage: &Storage,
) -> Result<Array, ChunkError> {
    let config = Config::current();
    let seed = (config.seed).unwrap_or_else(|| with_generator(|generator| generator.random()));
    let mut generator: Box<dyn Rng> = match config.generator {
        Generator::MersenneTwister => Box::new(Mt64::new(seed)),
        Generator::Standard => Box::new(StdRng::seed_from_u64(seed)),
    };
    Array::generate(shape, T::DTYPE, storage, |region, bytes| {
        for _ in 0..region.iter().map(Range::len).product() {
            bytes.extend_from_slice(bytemuck::bytes_of(&law.sample(&mut generator)));
        }
        Ok(())
    })
}
