//! A step of Adam, fused into one pass where the composed version takes a dozen.

use super::strided::dense;
use super::{GRAIN, buffers, thread_pool, vectorized};
use crate::tensor_data::TensorData;
use crate::tensor_ops::{AdamStep, Results};

pub fn step(inputs: [&TensorData<f32>; 4], step: AdamStep) -> Results {
    let (shape, size, inputs) = (inputs[0].shape(), inputs[0].size(), inputs.map(dense));
    let mut results = [(); 3].map(|()| buffers::take(size));
    let [values, means, squares] = results
        .each_mut()
        .map(|result| result.chunks_mut(GRAIN / 2));
    thread_pool::each(
        values.zip(means).zip(squares).enumerate(),
        |(job, ((values, means), squares))| {
            let inputs = inputs.each_ref().map(|input| &input[job * (GRAIN / 2)..]);
            vectorized!(update(inputs, step, values, means, squares));
        },
    );
    results.map(|result| buffers::finish(result, shape)).into()
}

#[inline(always)]
fn update(
    inputs: [&[f32]; 4],
    step: AdamStep,
    values: &mut [f32],
    means: &mut [f32],
    squares: &mut [f32],
) {
    let count = values.len();
    let [value, grad, mean, square] = inputs;
    let (value, grad, mean, square) = (
        &value[..count],
        &grad[..count],
        &mean[..count],
        &square[..count],
    );
    let (means, squares) = (&mut means[..count], &mut squares[..count]);
    let [first, second] = step.betas.map(|beta| (beta as f32, (1.0 - beta) as f32));
    let [shrink, rate, root, epsilon] =
        [step.shrink, step.rate, step.root, step.epsilon].map(|x| x as f32);
    for i in 0..count {
        means[i] = mean[i].mul_add(first.0, grad[i] * first.1);
        squares[i] = square[i].mul_add(second.0, grad[i] * grad[i] * second.1);
        let spread = squares[i].sqrt().mul_add(root.recip(), epsilon);
        values[i] = value[i].mul_add(shrink, -rate * means[i] / spread);
    }
}
