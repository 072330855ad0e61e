//! An LSTM over a whole sequence, and its gradients.
//!
//! Composed, each step is a dozen small kernels, and adds a whole matrix to the weight's gradient.
//! Here a step is one product and one pass over the gates. The backward pass keeps the gates' gradients
//! for every step, so the weight's is one large product at the end.

use super::math::{sigmoid, tanh};
use super::product::multiply;
use super::strided::dense;
use super::tile::Start;
use super::{GRAIN, buffers, thread_pool, vectorized};
use crate::tensor_data::TensorData;
use crate::tensor_ops::cpu::Matrix;
use crate::tensor_ops::{Array, Results};

type Data = TensorData<f32>;

/// How many rows of the batch make a job.
fn job(hidden: usize) -> usize {
    (GRAIN / 16).div_ceil(hidden)
}

/// The states, and for the backward pass those again, the gates and the cells.
pub fn forward([terms, weight, first_hidden, first_cell]: [&Data; 4]) -> Results {
    let (steps, batch, hidden) = (terms.shape()[0], terms.shape()[1], weight.shape()[1]);
    let (size, rows) = (batch * hidden, job(hidden));
    let (all_terms, weight) = (dense(terms), dense(weight));
    let weight = Matrix::dense(&weight, hidden).transposed();
    let [mut states, mut gates, mut cells] =
        [steps + 2, 4 * steps, steps + 1].map(|count| buffers::take(count * size));
    states[..size].copy_from_slice(&dense(first_hidden));
    cells[..size].copy_from_slice(&dense(first_cell));
    for (step, gates) in gates.chunks_mut(4 * size).enumerate() {
        let (state, next_state) = states[step * size..][..2 * size].split_at_mut(size);
        let (cell, next_cell) = cells[step * size..][..2 * size].split_at_mut(size);
        multiply(Matrix::dense(state, hidden), weight, Start::Zero, gates);
        let outputs = next_state
            .chunks_mut(rows * hidden)
            .zip(next_cell.chunks_mut(rows * hidden));
        thread_pool::each(
            gates.chunks_mut(4 * rows * hidden).zip(outputs).enumerate(),
            |(job, (gates, (states, cells)))| {
                let outputs = states.chunks_mut(hidden).zip(cells.chunks_mut(hidden));
                vectorized!(for (row, (gates, (state, next_cell))) in
                    (job * rows..).zip(gates.chunks_mut(4 * hidden).zip(outputs))
                {
                    let terms = &all_terms[4 * (step * size + row * hidden)..];
                    take_step(terms, &cell[row * hidden..], gates, state, next_cell);
                })
            },
        );
    }
    states[(steps + 1) * size..].copy_from_slice(&cells[steps * size..]);
    let states = buffers::finish(states, &[steps + 2, batch, hidden]);
    let cells = buffers::finish(cells, &[steps + 1, batch, hidden]);
    [
        states.clone(),
        states,
        buffers::finish(gates, terms.shape()),
        cells,
    ]
    .into_iter()
    .collect()
}

/// The four gates of one row, each `hidden` long: input, forget, candidate and output.
#[inline(always)]
fn quarters(gates: &[f32], hidden: usize) -> [&[f32]; 4] {
    [
        &gates[..hidden],
        &gates[hidden..][..hidden],
        &gates[2 * hidden..][..hidden],
        &gates[3 * hidden..][..hidden],
    ]
}

/// One row's step. `gates` comes with the hidden state's terms, and is left with the gates' values.
#[inline(always)]
fn take_step(
    terms: &[f32],
    cell: &[f32],
    gates: &mut [f32],
    state: &mut [f32],
    next_cell: &mut [f32],
) {
    let hidden = state.len();
    for (number, (gate, terms)) in gates
        .chunks_mut(hidden)
        .zip(terms.chunks(hidden))
        .enumerate()
    {
        if number == 2 {
            for (gate, term) in gate.iter_mut().zip(terms) {
                *gate = tanh(*gate + term);
            }
        } else {
            for (gate, term) in gate.iter_mut().zip(terms) {
                *gate = sigmoid(*gate + term);
            }
        }
    }
    let ([input, forget, candidate, output], cell) = (quarters(gates, hidden), &cell[..hidden]);
    let next_cell = &mut next_cell[..hidden];
    for j in 0..hidden {
        next_cell[j] = forget[j].mul_add(cell[j], input[j] * candidate[j]);
        state[j] = output[j] * tanh(next_cell[j]);
    }
}

/// The gradients for the four inputs, given that for the states, and what [`forward`] kept.
pub fn backward(grad: &Data, weight: &Data, [states, gates, cells]: [&Data; 3]) -> [Array; 4] {
    let (shape, hidden) = (gates.shape(), weight.shape()[1]);
    let (steps, size, rows) = (shape[0], shape[1] * hidden, job(hidden));
    let [grads, states, gates, cells] = [grad, states, gates, cells].map(dense);
    // Transposed once, the weight is read at each step as it is in the forward pass.
    let mut turned = buffers::take(weight.size());
    Matrix::of_stack(weight, 0)
        .transposed()
        .copy_to(&mut turned, 4 * hidden);
    let turned = Matrix::dense(&turned, 4 * hidden).transposed();
    let [mut for_gates, mut for_state, mut for_cell] =
        [4 * steps, 1, 1].map(|count| buffers::take(count * size));
    for_state.fill(0.0);
    for_cell.copy_from_slice(&grads[(steps + 1) * size..]);
    for (step, for_gates) in for_gates.chunks_mut(4 * size).enumerate().rev() {
        let jobs = for_gates
            .chunks_mut(4 * rows * hidden)
            .zip(for_cell.chunks_mut(rows * hidden));
        thread_pool::each(jobs.enumerate(), |(job, (for_gates, for_cells))| {
            let pairs = for_gates
                .chunks_mut(4 * hidden)
                .zip(for_cells.chunks_mut(hidden));
            vectorized!(
                for (row, (for_gates, for_cell)) in (job * rows..).zip(pairs) {
                    let at = step * size + row * hidden;
                    let upstream = [&grads[at + size..], &for_state[row * hidden..]];
                    step_back(
                        upstream,
                        &gates[4 * at..],
                        [&cells[at..], &cells[at + size..]],
                        for_gates,
                        for_cell,
                    );
                }
            )
        });
        multiply(
            Matrix::dense(for_gates, 4 * hidden),
            turned,
            Start::Zero,
            &mut for_state,
        );
    }
    for_state
        .iter_mut()
        .zip(&*grads)
        .for_each(|(total, grad)| *total += grad);
    let for_weight = buffers::array(weight.shape(), |out| {
        let before = Matrix::dense(&states[..steps * size], hidden);
        multiply(
            Matrix::dense(&for_gates, 4 * hidden).transposed(),
            before,
            Start::Zero,
            out,
        );
    });
    let [for_state, for_cell] =
        [for_state, for_cell].map(|x| buffers::finish(x, &[shape[1], hidden]));
    [
        buffers::finish(for_gates, shape),
        for_weight,
        for_state,
        for_cell,
    ]
}

/// One row's step back. The state's gradient is the sum of the two in `upstream`, and `for_cell` goes
/// from that of the cell after the step to that of the cell before.
#[inline(always)]
fn step_back(
    upstream: [&[f32]; 2],
    gates: &[f32],
    cells: [&[f32]; 2],
    for_gates: &mut [f32],
    for_cell: &mut [f32],
) {
    let hidden = for_cell.len();
    let [input, forget, candidate, output] = quarters(gates, hidden);
    let (own, later) = (&upstream[0][..hidden], &upstream[1][..hidden]);
    let (before, after) = (&cells[0][..hidden], &cells[1][..hidden]);
    let (for_input, rest) = for_gates.split_at_mut(hidden);
    let (for_forget, rest) = rest.split_at_mut(hidden);
    let (for_candidate, for_output) = rest.split_at_mut(hidden);
    let for_output = &mut for_output[..hidden];
    let slope = |gate: f32| gate * (1.0 - gate);
    for j in 0..hidden {
        let (grad, squashed) = (own[j] + later[j], tanh(after[j]));
        let total = (grad * output[j]).mul_add(1.0 - squashed * squashed, for_cell[j]);
        for_input[j] = total * candidate[j] * slope(input[j]);
        for_forget[j] = total * before[j] * slope(forget[j]);
        for_candidate[j] = total * input[j] * (1.0 - candidate[j] * candidate[j]);
        for_output[j] = grad * squashed * slope(output[j]);
        for_cell[j] = total * forget[j];
    }
}
