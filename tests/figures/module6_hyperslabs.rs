//! The figures of task 6.3: a hyperslab, and a view seen as one.

use matchstick::store::hyperslab::{SlabAxis, memory_slab};
use matchstick::tensor_data::TensorData;
use matchstick::viz::{self, Svg};

pub fn figures() -> Vec<(&'static str, Svg)> {
    vec![("6-3-blocks", blocks()), ("6-3-parent", parent())]
}

/// The positions of a dense array, with those that `slab` picks in colour.
fn picked(shape: &[usize], slab: &[SlabAxis]) -> Svg {
    let positions = Vec::from_iter(0..shape.iter().product());
    let picks = |(axis, &index): (&SlabAxis, &usize)| {
        let mut starts = (0..axis.count).map(|i| axis.offset + i * axis.stride);
        starts.any(|start| (start..start + axis.block).contains(&index))
    };
    viz::grid::<usize>(&TensorData::new(positions, shape).unwrap(), |index| {
        slab.iter().zip(index).all(picks).then_some(0)
    })
}

fn blocks() -> Svg {
    let columns = SlabAxis {
        block: 2,
        ..SlabAxis::stepped(1, 4, 3)
    };
    picked(&[4, 11], &[SlabAxis::stepped(0, 2, 2), columns])
}

fn parent() -> Svg {
    let view = TensorData::with_strides((0..21).collect(), [3, 3], [8, 2], 0).unwrap();
    let slab = memory_slab(view.shape(), view.strides()).unwrap();
    Svg::row([
        ("The view", viz::grid::<usize>(&view, |_| Some(0))),
        ("Its parent", picked(&slab.parent, &slab.axes)),
    ])
}
