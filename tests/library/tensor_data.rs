//! `TensorData`, against ndarray and brute force.

use std::collections::HashSet;

use matchstick::random::manual_seed;
use matchstick::tensor_data::IndexingError::*;
use matchstick::tensor_data::*;
use ndarray::{ArrayD, Axis, Dimension, Slice};
use proptest::prelude::*;
use proptest::sample::Index;

use crate::sample::{Sample, layouts, shapes};
use crate::seeded;

/// A dense array in which each element is its own position.
fn counting(shape: &[usize]) -> TensorData<usize> {
    TensorData::new((0..shape.iter().product()).collect(), shape).unwrap()
}

/// Views of such storage: real layouts, and arbitrary strides that may overlap.
fn views() -> impl Strategy<Value = TensorData<usize>> {
    let real = (shapes(0..5), layouts()).prop_map(|(shape, layout)| {
        let data = Sample::new(&shape, layout, matchstick::prelude::DType::F64)
            .tensor
            .to_data::<f64>();
        counting(&[data.storage().len()])
            .restride(&shape, data.strides(), data.offset())
            .unwrap()
    });
    let arbitrary = (
        shapes(0..5),
        proptest::array::uniform4(0..7_usize),
        0..3_usize,
    )
        .prop_map(|(shape, strides, offset)| {
            counting(&[80])
                .restride(&shape, &strides[..shape.len()], offset)
                .unwrap()
        });
    prop_oneof![real, arbitrary]
}

/// What `data` should hold, worked out from its layout alone.
fn positions(data: &TensorData<usize>) -> ArrayD<usize> {
    ArrayD::from_shape_fn(data.shape(), |index| {
        (0..data.dims()).fold(data.offset(), |at, axis| {
            at + index[axis] * data.strides()[axis]
        })
    })
}

/// Every shape of `dims` axes that holds `size` elements.
fn factorings(size: usize, dims: usize) -> Vec<Vec<usize>> {
    if dims == 0 {
        return if size == 1 { vec![vec![]] } else { vec![] };
    }
    let ending_in = |last| {
        factorings(size / last, dims - 1)
            .into_iter()
            .map(move |rest| [rest, vec![last]].concat())
    };
    (1..=size)
        .filter(|&last| size.is_multiple_of(last))
        .flat_map(ending_in)
        .collect()
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn reading_follows_the_layout(data in views()) {
        let want = positions(&data);
        assert_eq!((data.size(), data.dims(), data.indices().len()), (want.len(), want.ndim(), want.len()));
        for (index, (same, &position)) in data.indices().zip(want.indexed_iter()) {
            assert_eq!(index, same.slice());
            assert_eq!((data.index(&index), data.get(&index)), (Ok(position), Ok(position)));
        }
        assert!(data.to_vec().iter().eq(&want));
        assert_eq!(data.to_ndarray(), want);
    }

    #[test]
    fn contiguous_means_consecutive(data in views()) {
        let elements: Vec<usize> = positions(&data).into_iter().collect();
        let consecutive = elements.windows(2).all(|pair| pair[1] == pair[0] + 1);
        assert_eq!(data.is_contiguous(), consecutive);
        assert_eq!(data.as_slice(), consecutive.then_some(&elements[..]));
    }

    #[test]
    fn a_view_is_found_whenever_strides_can_give_it(data in views()) {
        let elements = data.to_vec();
        for shape in (0..4).flat_map(|dims| factorings(data.size(), dims)) {
            // Only one stride can work for an axis: the distance of its first step.
            let first_step = |axis: usize| match shape[axis] {
                1 => Some(0),
                _ => elements[shape[axis + 1..].iter().product::<usize>()].checked_sub(elements[0]),
            };
            let possible = (0..shape.len()).map(first_step).collect::<Option<Vec<_>>>()
                .and_then(|strides| data.restride(&shape, &strides, elements[0]).ok())
                .is_some_and(|view| view.to_vec() == elements);
            assert_eq!(data.view(&shape).unwrap().is_some(), possible, "{shape:?}");
            let reshaped = data.reshape(&shape).unwrap();
            assert_eq!((reshaped.shape(), &reshaped.to_vec()), (&shape[..], &elements));
            assert_eq!(reshaped.shares_storage(&data), possible);
        }
    }

    #[test]
    fn views_match_ndarray_and_share_storage(data in views(), picks: [Index; 4], step in 1..4_usize) {
        prop_assume!(data.dims() > 0);
        let array = positions(&data);
        let same = |got: Result<TensorData<usize>, _>, want: ndarray::ArrayViewD<usize>| {
            let got: TensorData<usize> = got.unwrap();
            assert_eq!(got.to_ndarray(), want);
            assert!(got.shares_storage(&data));
        };
        let (axis, other) = (picks[0].index(data.dims()), picks[1].index(data.dims()));
        let mut swapped = array.view();
        swapped.swap_axes(axis, other);
        same(data.transpose(axis, other), swapped);

        let mut order: Vec<usize> = (0..data.dims()).collect();
        order.rotate_left(other);
        same(data.permute(&order), array.view().permuted_axes(order));

        let end = picks[2].index(data.shape()[axis] + 1);
        let start = picks[3].index(end + 1);
        let slice = Slice::from(start..end).step_by(step as isize);
        same(data.slice(axis, start..end, step), array.slice_axis(Axis(axis), slice));

        let grown = data.shape().iter().map(|&size| if size == 1 { start } else { size });
        let target: Vec<usize> = std::iter::once(2).chain(grown).collect();
        same(data.expand(&target), array.broadcast(target).unwrap());

        let windows = data.windows(axis, end, step).unwrap();
        assert_eq!(windows.shape()[axis], (0..=data.shape()[axis] - end).step_by(step).count());
        for mut index in windows.indices() {
            let got = windows.get(&index).unwrap();
            let inside = index.pop().unwrap();
            index[axis] = index[axis] * step + inside;
            assert_eq!(got, array[&index[..]]);
        }
    }

    #[test]
    fn set_changes_one_element_of_one_array(data in views(), shared: bool, pick: Index) {
        prop_assume!(data.size() > 0);
        let index = data.indices().nth(pick.index(data.size())).unwrap();
        let storage = data.storage().to_vec();
        let mut changed = TensorData::with_strides(storage, data.shape(), data.strides(), data.offset()).unwrap();
        let other = shared.then(|| changed.clone());
        changed.set(&index, usize::MAX).unwrap();
        let mut want = positions(&data);
        want[&index[..]] = usize::MAX;
        assert_eq!(changed.to_ndarray(), want);
        assert!(other.is_none_or(|other| other == data));
    }

    #[test]
    fn any_ndarray_layout_converts(
        shape in shapes(0..5), steps in proptest::array::uniform4(proptest::sample::select(&[1, -1, 2, -3][..])), transposed: bool,
    ) {
        let whole = positions(&counting(&shape));
        let view = whole.slice_each_axis(|each| Slice::new(0, None, steps[each.axis.index()]));
        let view = if transposed { view.reversed_axes() } else { view };
        for view in [view.view(), view.broadcast([&[2], view.shape()].concat()).unwrap()] {
            let data = TensorData::from_ndarray(&view).unwrap();
            assert!(data.is_contiguous() && data.storage().iter().eq(&view));
            assert_eq!(data.to_ndarray(), view);
        }
    }
}

#[test]
fn set_writes_in_place_when_nothing_else_can_see_it() {
    let mut data = counting(&[2, 3]).permute(&[1, 0]).unwrap();
    let address = data.storage().as_ptr();
    data.set(&[2, 0], 9).unwrap();
    assert_eq!(
        (data.storage(), data.storage().as_ptr()),
        (&[0, 1, 9, 3, 4, 5][..], address)
    );
}

#[test]
fn equality_ignores_layout_but_not_shape() {
    let transposed = counting(&[2, 2]).transpose(0, 1).unwrap();
    assert_eq!(
        transposed,
        TensorData::new(vec![0, 2, 1, 3], [2, 2]).unwrap()
    );
    assert_ne!(transposed, counting(&[2, 2]));
    assert_ne!(counting(&[4]), counting(&[2, 2]));
}

#[test]
fn sample_reaches_every_index_and_no_other() {
    manual_seed(0);
    let data = counting(&[2, 3]);
    let seen: HashSet<_> = (0..200).map(|_| data.sample().unwrap()).collect();
    assert_eq!(seen, data.indices().collect());
    assert_eq!(
        (counting(&[]).sample(), counting(&[2, 0]).sample()),
        (Some(vec![]), None)
    );
}

#[test]
fn each_mistake_has_its_error() {
    let data = counting(&[2, 3]);
    let says = |result: Result<TensorData<usize>, IndexingError>, text| {
        assert_eq!(result.unwrap_err().to_string(), text)
    };
    says(
        TensorData::new(vec![0; 5], [2, 3]),
        "shape [2, 3] does not hold exactly 5 elements",
    );
    says(
        data.reshape(&[4]),
        "shape [4] does not hold exactly 6 elements",
    );
    says(
        data.restride(&[2, 3], &[1], 0),
        "shape [2, 3] needs one stride for each axis, not [1]",
    );
    says(
        data.restride(&[6], &[1], 1),
        "shape [6] with strides [1] and offset 1 reaches past a storage of 6 elements",
    );
    says(data.transpose(2, 0), "shape [2, 3] has no axis 2");
    says(
        data.permute(&[0, 0]),
        "order [0, 0] does not name each of 2 axes once",
    );
    says(
        data.permute(&[0]),
        "order [0] does not name each of 2 axes once",
    );
    says(data.expand(&[3]), "shape [2, 3] does not expand to [3]");
    says(
        data.expand(&[4, 3]),
        "shape [2, 3] does not expand to [4, 3]",
    );
    says(
        data.slice(1, 1..4, 1),
        "range 1..4 is not inside an axis of size 3",
    );
    says(
        data.slice(1, std::ops::Range { start: 2, end: 1 }, 1),
        "range 2..1 is not inside an axis of size 3",
    );
    says(
        data.windows(0, 3, 1),
        "range 0..3 is not inside an axis of size 2",
    );
    says(data.slice(0, 0..2, 0), "a step must be at least 1");
    says(data.windows(0, 1, 0), "a step must be at least 1");
    let (left, right) = (vec![2, 3], vec![2]);
    assert_eq!(
        shape_broadcast(&left, &right),
        Err(CannotBroadcast { left, right })
    );
    for index in [vec![], vec![1], vec![2, 0], vec![0, 3], vec![0, 0, 0]] {
        let error = OutOfBounds {
            index: index.clone(),
            shape: vec![2, 3],
        };
        assert_eq!(data.get(&index), Err(error.clone()));
        assert_eq!(data.clone().set(&index, 0), Err(error));
    }
}

#[test]
fn the_highest_rank_is_max_dims() {
    let tallest = counting(&[1; MAX_DIMS]);
    assert_eq!(tallest.get(&[0; 32]), Ok(0));
    let error = Err(TooManyDims { dims: 33 });
    assert_eq!(TensorData::new(vec![0], [1; 33]), error);
    assert_eq!(tallest.expand(&[1; 33]), error);
    assert_eq!(tallest.reshape(&[1; 33]), error);
    assert_eq!(tallest.windows(0, 1, 1), error);
    assert_eq!(TensorData::from_ndarray(&ArrayD::zeros(vec![1; 33])), error);
}

#[test]
fn sizes_and_strides_that_overflow_are_refused() {
    let big = 1 << 32;
    for shape in [vec![big, big], vec![0, big, big], vec![usize::MAX]] {
        let error = Err(TooLarge {
            shape: shape.clone(),
        });
        assert_eq!(TensorData::new(vec![], &shape), error);
        assert_eq!(counting(&[]).expand(&shape), error);
    }
    for (stride, offset) in [(1 << 63, 0), (usize::MAX, 2), (1, usize::MAX)] {
        assert!(matches!(
            counting(&[4]).restride(&[3], &[stride], offset),
            Err(PastStorage { .. })
        ));
    }
    let one = counting(&[4, 2]).slice(0, 1..4, usize::MAX).unwrap();
    assert_eq!(one.to_vec(), [2, 3]);
    assert_eq!(one.slice(0, 1..1, 2).unwrap().size(), 0);
}

#[test]
fn a_copy_too_large_for_memory_is_an_error() {
    let shape = vec![1 << 55, 2];
    let mut huge = counting(&[2]).expand(&shape).unwrap();
    let error = OutOfMemory { shape };
    assert_eq!(huge.reshape(&[1 << 56]), Err(error.clone()));
    assert_eq!(huge.set(&[0, 0], 1), Err(error));
    assert_eq!(huge.get(&[1 << 54, 1]), Ok(1));
}

#[test]
fn arrays_print_as_nested_rows() {
    assert_eq!(counting(&[]).to_string(), "0");
    assert_eq!(counting(&[2, 0]).to_string(), "[]");
    assert_eq!(
        counting(&[2, 2, 3]).to_string(),
        "[[[ 0,  1,  2],\n  [ 3,  4,  5]],\n\n [[ 6,  7,  8],\n  [ 9, 10, 11]]]"
    );
    let view = counting(&[2, 3])
        .slice(1, 1..3, 1)
        .unwrap()
        .transpose(0, 1)
        .unwrap();
    assert_eq!(
        format!("{view:?}"),
        "shape [2, 2], strides [1, 3], offset 1\n[[1, 4],\n [2, 5]]"
    );
    let floats = TensorData::new(vec![0.126, -1.0, f64::NAN], [3]).unwrap();
    assert_eq!(format!("{floats:.2}"), "[ 0.13, -1.00,   NaN]");
    let truths = TensorData::new(vec![true, false], [2]).unwrap();
    assert_eq!(format!("{truths:.2}"), "[ true, false]");
}

#[test]
fn large_arrays_print_shortened() {
    assert!(!counting(&[1000]).to_string().contains("..."));
    assert_eq!(
        counting(&[1001]).to_string(),
        "[   0,    1,    2, ...,  998,  999, 1000]"
    );
    let tall = "[[   0,    1],\n [   2,    3],\n [   4,    5],\n ...,\n [ 996,  997],\n [ 998,  999],\n [1000, 1001]]";
    assert_eq!(counting(&[501, 2]).to_string(), tall);
    let many_short_axes = counting(&[]).expand(&[2; MAX_DIMS]).unwrap();
    assert_eq!(many_short_axes.to_string().matches('0').count(), 1000);
}
