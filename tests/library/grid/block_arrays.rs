//! Block arrays against single tensors, for random shapes, grids and placements.

use std::path::Path;

use matchstick::grid::{
    ArrayGrid, BlockArray, BlockLayout, Communicator, DeviceGrid, GridError, Placement, RankError,
    on_threads,
};
use matchstick::prelude::*;
use matchstick::random::permutation;
use matchstick::store::save_arrays;

use super::{assert_close, assert_error, on_1_to_4_threads};

fn below(count: usize) -> usize {
    permutation(count)[0]
}

/// One axis in about twelve is empty.
fn random_shape(dims: usize) -> Vec<usize> {
    (0..dims).map(|_| below(12).div_ceil(2)).collect()
}

fn random_layout(ranks: usize, tensor: &Tensor) -> Result<BlockLayout, GridError> {
    let sides: Vec<usize> = tensor.shape().iter().map(|_| 1 + below(4)).collect();
    let mut shape = vec![1; 1 + below(3)];
    for factor in if ranks == 4 { [2, 2] } else { [ranks, 1] } {
        let axis = below(shape.len());
        shape[axis] *= factor;
    }
    let devices = DeviceGrid::local(shape, [Placement::Cyclic, Placement::Packed][below(2)])?;
    BlockLayout::new(
        ArrayGrid::new(tensor.shape(), sides, tensor.dtype())?,
        devices,
    )
}

/// Random numbers, whole and scattered. Every rank draws the same.
fn random<'a>(
    world: &'a dyn Communicator,
    shape: &[usize],
    dtype: DType,
) -> Result<(Tensor, BlockArray<'a>), GridError> {
    let tensor = Tensor::randint(-9..10, shape).to_dtype(dtype);
    let layout = random_layout(world.ranks(), &tensor)?;
    let array = BlockArray::scatter(world, &layout, (world.rank() == 0).then_some(&tensor))?;
    Ok((tensor, array))
}

#[track_caller]
fn assert_holds(array: Result<BlockArray, GridError>, expected: &Tensor) {
    let array = array.unwrap();
    let (rank, layout) = (array.world().rank(), array.layout());
    let held = array.blocks().map(|(_, x)| x.size() * x.dtype().bytes());
    assert_eq!(
        held.sum::<usize>(),
        layout.devices().loads(layout.grid())[rank]
    );
    let whole = array.gather().unwrap();
    assert_eq!(whole.is_some(), rank == 0);
    if let Some(whole) = whole {
        assert_close(&whole, expected, 1e-6);
    }
}

pub fn operations_match(world: &dyn Communicator, _: &Path) -> Result<(), RankError> {
    manual_seed(0);
    for case in 0..120 {
        let dtype = [DType::F32, DType::F64, DType::I64][case % 3];
        let shape = random_shape(below(4));
        let (x, a) = random(world, &shape, dtype)?;
        assert_holds(a.redistribute(&random_layout(world.ranks(), &x)?), &x);
        assert_holds(a.map(|x| x.gt(0.0)), &x.gt(0.0));
        assert_holds(a.map(|x| x.gt(0.0))?.map(Tensor::clone), &x.gt(0.0));
        assert_close(&a.sum_all()?, &x.sum_all(), 0.0);
        let order = permutation(shape.len());
        assert_holds(a.permute(&order), &x.permute(&order));

        let [left, right] = [0; 2].map(|_| {
            let kept = shape[below(shape.len() + 1)..].iter();
            kept.map(|&n| if below(3) == 0 { 1 } else { n })
                .collect::<Vec<_>>()
        });
        let ((y, b), (z, c)) = (random(world, &left, dtype)?, random(world, &right, dtype)?);
        assert_holds(b.zip(&c, |y, z| y - z), &(&y - &z));
        assert_holds(a.zip(&b, |x, y| x.lt(y)), &x.lt(&y));

        for axis in -(shape.len() as isize)..0 {
            assert_holds(a.sum(axis), &x.sum(axis));
            assert_holds(a.map(|x| x.gt(0.0))?.sum(axis), &x.gt(0.0).sum(axis));
            if dtype.is_float() {
                assert_holds(a.mean(axis), &x.mean(axis));
            }
            if shape[(axis + shape.len() as isize) as usize] == 0 {
                assert_error(a.amax(axis), "it is empty");
            } else {
                assert_holds(a.amax(axis), &x.amax(axis));
                assert_holds(a.amin(axis), &x.amin(axis));
            }
        }

        let sides = random_shape(3);
        let (x, a) = random(world, &sides[..2], DType::F32)?;
        let (y, b) = random(world, &sides[1..], DType::F32)?;
        assert_holds(a.matmul(&b), &x.matmul(&y));
        assert_holds(a.transpose(-1, 0), &x.transpose(0, 1));
    }
    Ok(())
}

pub fn loading_sends_nothing(world: &dyn Communicator, folder: &Path) -> Result<(), RankError> {
    manual_seed(0);
    let tensor = Tensor::randn([9, 7]);
    for name in ["x.safetensors", "x.npz"] {
        let path = folder.join(name);
        if world.rank() == 0 {
            save_arrays(&path, &[("x".into(), tensor.clone())].into())?;
        }
        let (doubles, before) = (tensor.to_dtype(DType::F64), world.bytes_sent());
        let layout = random_layout(world.ranks(), &doubles)?;
        let loaded = BlockArray::load(world, &layout, &path, "x");
        assert_eq!(world.bytes_sent(), before);
        assert_holds(loaded, &doubles);

        assert_error(BlockArray::load(world, &layout, &path, "y"), name);
        let other = random_layout(world.ranks(), &tensor.transpose(0, 1))?;
        assert_error(
            BlockArray::load(world, &other, &path, "x"),
            "which is [9, 7]",
        );
    }
    Ok(())
}

#[test]
fn block_arrays_equal_single_tensors() {
    on_1_to_4_threads(operations_match);
    on_1_to_4_threads(loading_sends_nothing);
}

fn rows(shape: [usize; 2], ranks: usize) -> BlockLayout {
    let grid = ArrayGrid::new(shape, [1, shape[1]], DType::F32).unwrap();
    BlockLayout::new(grid, DeviceGrid::local([ranks], Placement::Cyclic).unwrap()).unwrap()
}

#[test]
fn a_block_does_not_keep_the_whole_alive_and_a_stretched_one_is_sent_once() {
    let whole = Tensor::rand([6, 5]);
    let sent = on_threads(2, |world| {
        let a = BlockArray::scatter(world, &rows([6, 5], 2), Some(&whole))?;
        assert!(
            a.blocks()
                .all(|(_, x)| x.to_data::<f32>().storage().len() == 5)
        );
        let row = BlockArray::from_fn(world, &rows([1, 5], 2), |_| Tensor::ones([1, 5]))?;
        let before = world.bytes_sent();
        a.zip(&row, |x, y| x + y)?;
        Ok((before, world.bytes_sent() - before))
    });
    assert_eq!(sent.unwrap(), [(3 * 5 * 4, 5 * 4), (0, 0)]);
}

#[test]
fn misuse_is_named() {
    on_threads(1, |world| {
        let (layout, wrong) = (rows([2, 3], 1), Tensor::ones([3, 2]));
        let scatter = |layout, tensor| BlockArray::scatter(world, layout, tensor);
        assert_error(scatter(&layout, None), "no tensor to scatter");
        assert_error(scatter(&layout, Some(&wrong)), "cannot scatter f32 [3, 2]");
        let pair = rows([3, 2], 2);
        assert_error(
            scatter(&pair, Some(&wrong)),
            "takes 2 ranks, and the job has 1",
        );

        let a = scatter(&layout, Some(&Tensor::ones([2, 3])))?;
        assert_error(
            a.map(|x| x.transpose(0, 1)),
            "should be f32 [1, 3], but is f32 [3, 1]",
        );
        assert_error(a.matmul(&a), "the inner sizes 3 and 2 differ");
        assert_error(a.matmul(&a.sum(0)?), "both must have two axes");
        assert_error(a.zip(&a.transpose(0, 1)?, |x, y| x + y), "[3, 2]");
        assert_error(a.sum(2), "has no axis 2");
        assert_error(a.permute([0, 0]), "each axis once");
        assert_error(a.redistribute(&rows([3, 2], 1)), "the shape differs");
        assert_error(a.map(|x| x.gt(0.0))?.mean(0), "mean of bool");
        Ok(())
    })
    .unwrap();
    let unlike = on_threads(2, |world| {
        let layout = rows([2 + world.rank(), 3], 2);
        Ok(BlockArray::from_fn(world, &layout, |_| Tensor::ones([1, 3])).map(drop)?)
    });
    assert_error(unlike, "rank 1: make f32 [3, 3]");
}
