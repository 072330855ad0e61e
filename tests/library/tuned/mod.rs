//! The tuned kernels against `Naive`, at sizes on both sides of each vector, tile and job.
//!
//! Set `MATCHSTICK_SIMD=avx2` to try narrower vectors than the CPU's own.

mod arrays;
mod llama;
mod networks;
mod products;
mod sweep;
mod ulps;

use std::sync::LazyLock;

use matchstick::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// Sizes around the vectors of 4, 8 and 16, and the tiles of up to four of them.
const WIDTHS: [usize; 17] = [1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 48, 64, 65];

const SPECIAL: [f32; 4] = [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, -0.0];

type Function<'a> = &'a (dyn Fn(&[Tensor]) -> Tensor + Sync);

/// Checks the value and the gradients of `function`, on random inputs of `shapes`.
///
/// They must be close to those of `Naive`, and the same to the bit on 1, 2 and 7 threads. It then
/// checks again with NaN or an infinity planted in one input.
#[track_caller]
fn agrees(shapes: &[&[usize]], function: Function) {
    let seed = shapes
        .iter()
        .flat_map(|shape| shape.iter())
        .fold(0, |seed: usize, size| (seed * 31 + size) % 10_007);
    manual_seed(seed as u64);
    let mut inputs: Vec<Tensor> = shapes.iter().map(Tensor::randn).collect();
    agrees_on(&inputs, function);

    let victim = &mut inputs[seed % shapes.len()];
    let mut elements = victim.to_vec::<f32>();
    elements[seed % victim.size()] = SPECIAL[seed / 3 % SPECIAL.len()];
    *victim = Tensor::from_vec(elements, victim.shape());
    agrees_on(&inputs, function);
}

static POOLS: LazyLock<[ThreadPool; 3]> = LazyLock::new(|| {
    [1, 2, 7].map(|threads| {
        ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap()
    })
});

#[track_caller]
fn agrees_on(inputs: &[Tensor], function: Function) {
    let shapes: Vec<_> = inputs.iter().map(Tensor::shape).collect();
    let expected = results(Device::Naive, inputs, function);
    let found = POOLS
        .each_ref()
        .map(|pool| pool.install(|| results(Device::Cpu, inputs, function)));
    assert_close(&found, &expected, 5e-5, &format!("{shapes:?}"));
}

/// The results from each of [`POOLS`] must be the same to the bit, and close to those `expected`.
#[track_caller]
fn assert_close(
    [alone, two, seven]: &[Vec<Vec<f64>>; 3],
    expected: &[Vec<f64>],
    tolerance: f64,
    shapes: &str,
) {
    // Tests are not optimised, so comparing bytes is far quicker than a loop.
    fn bits(all: &[Vec<f64>]) -> Vec<&[u8]> {
        Vec::from_iter(all.iter().map(|it| bytemuck::cast_slice(it)))
    }
    assert!(
        bits(alone) == bits(two) && bits(alone) == bits(seven),
        "threads matter on {shapes}"
    );
    assert_eq!(alone.len(), expected.len(), "on {shapes}");
    for (number, (got, expected)) in alone.iter().zip(expected).enumerate() {
        assert_eq!(got.len(), expected.len(), "result {number} on {shapes}");
        if got == expected {
            continue;
        }
        let largest = expected
            .iter()
            .filter(|x| x.is_finite())
            .fold(1.0, |top, x| x.abs().max(top));
        for (i, (&got, &expected)) in got.iter().zip(expected).enumerate() {
            let close = got == expected || (got - expected).abs() <= tolerance * largest;
            // Once a value is lost, the formula decides whether its gradient is NaN or infinite.
            let both_lost = match number {
                0 => got.is_nan() && expected.is_nan(),
                _ => !got.is_finite() && !expected.is_finite(),
            };
            assert!(
                close || both_lost,
                "result {number} on {shapes}: element {i} is {got}, not {expected}"
            );
        }
    }
}

/// The value, and then each input's gradient.
fn results(device: Device, inputs: &[Tensor], function: Function) -> Vec<Vec<f64>> {
    with_device(device, || {
        let leaves: Vec<_> = inputs
            .iter()
            .map(|x| x.to_device(device).requires_grad())
            .collect();
        let value = function(&leaves);
        manual_seed(0);
        let grads = value.backward_from(&Tensor::randn(value.shape()));
        let grads = leaves.iter().map(|leaf| &grads[leaf]);
        [&value]
            .into_iter()
            .chain(grads)
            .map(Tensor::to_vec)
            .collect()
    })
}
