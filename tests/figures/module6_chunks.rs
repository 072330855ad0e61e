//! The figures of chapters 6.4 and 6.6.

use matchstick::store::chunks::{Overlap, chunk_counts, indices_in, overlaps, whole};
use matchstick::tensor_data::TensorData;
use matchstick::viz::{self, Svg};

pub fn figures() -> Vec<(&'static str, Svg)> {
    vec![
        ("6-4-chunks", chunks_and_a_slice()),
        ("6-6-column-maxima", column_maxima()),
    ]
}

/// Which of `parts` of the whole array holds the element at `index`.
fn holder(parts: &[Overlap], index: &[usize]) -> Option<usize> {
    let holds = |part: &Overlap| indices_in(&part.in_slice).any(|other| other == index);
    parts.iter().position(holds)
}

fn chunks_and_a_slice() -> Svg {
    let (shape, chunk_shape, slice) = ([5, 7], [2, 4], [1..4, 2..6]);
    let array = TensorData::new((0..35).collect(), shape).unwrap();
    let (all, touched) = (
        overlaps(&chunk_shape, &whole(&shape)),
        overlaps(&chunk_shape, &slice),
    );
    let in_slice = |index: &[usize]| slice[0].contains(&index[0]) && slice[1].contains(&index[1]);
    let counts = chunk_counts(&shape, &chunk_shape);
    Svg::row([
        (
            format!("{counts:?} chunks of {chunk_shape:?}"),
            viz::grid(&array, |index| holder(&all, index)),
        ),
        (
            format!("The slice {slice:?} touches {}", touched.len()),
            viz::grid(&array, |index| {
                holder(&all, index).filter(|_| in_slice(index))
            }),
        ),
    ])
}

fn column_maxima() -> Svg {
    let values = vec![3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8, 0, 7, 2];
    let array = TensorData::new(values, [3, 5]).unwrap();
    let chunks = overlaps(&[2, 3], &whole(array.shape()));
    let (mut maxima, mut history) = ([f64::NEG_INFINITY; 5], Vec::new());
    for chunk in &chunks {
        for index in indices_in(&chunk.in_slice) {
            maxima[index[1]] = maxima[index[1]].max(array.get(&index).unwrap().into());
        }
        history.extend(maxima);
    }
    let history = TensorData::new(history, [chunks.len(), 5]).unwrap();
    let covered = |at: &[usize]| chunks[at[0]].in_slice[1].contains(&at[1]).then_some(at[0]);
    Svg::row([
        (
            "Four chunks",
            viz::grid(&array, |index| holder(&chunks, index)),
        ),
        ("The maxima after each chunk", viz::grid(&history, covered)),
    ])
}
