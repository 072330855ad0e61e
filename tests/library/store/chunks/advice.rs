//! The shapes that `partition_advice` picks, and the bounds that it refuses.

use matchstick::store::chunks::{Bounds, Caches, PartitionOptions, partition_advice};
use proptest::collection::vec;
use proptest::prelude::*;

/// Options with a minimum and a maximum for chunks, and then for blocks. 0 stands for none.
fn bounded([chunk, block]: [[usize; 2]; 2]) -> PartitionOptions {
    let bounds = |limits: [usize; 2]| {
        let [min, max] = limits.map(|bytes| (bytes > 0).then_some(bytes));
        Bounds { min, max }
    };
    let mut options = PartitionOptions::default();
    (options.chunk_bytes, options.block_bytes) = (bounds(chunk), bounds(block));
    options.caches = Some(Caches::TYPICAL);
    options
}

fn shapes(shape: &[usize], options: &PartitionOptions) -> [Vec<usize>; 2] {
    let advice = partition_advice(shape, 4, options).unwrap();
    [advice.chunk_shape, advice.block_shape]
}

#[test]
fn advice_follows_the_caches_within_reason() {
    let mut options = PartitionOptions::default();
    for (l2, l3, rows) in [
        (1 << 19, 1 << 24, [1024, 32]),
        (0, 0, [256, 4]),
        (1 << 30, 1 << 30, [2048, 64]),
    ] {
        let caches = options.caches.insert(Caches::TYPICAL);
        (caches.l2, caches.l3) = (l2, l3);
        assert_eq!(
            shapes(&[8192, 1024], &options),
            rows.map(|rows| [rows, 1024])
        );
    }
    options.caches = None;
    let detected = shapes(&[8192, 1024], &options);
    options.caches = Some(Caches::detect());
    assert_eq!(detected, shapes(&[8192, 1024], &options));
}

#[test]
fn small_empty_and_axisless_arrays_are_taken_whole() {
    let options = bounded([[1000, 0], [1000, 0]]);
    assert_eq!(shapes(&[], &options), [[0; 0]; 2]);
    assert_eq!(shapes(&[3, 5], &options), [[3, 5]; 2]);
    assert_eq!(shapes(&[3, 0, 5], &options), [[3, 1, 5]; 2]);
}

#[test]
fn impossible_bounds_are_refused_by_name() {
    for (bounds, message) in [
        (
            [[0, 3], [0, 0]],
            "chunk_bytes.max (3 bytes) is less than the size of an element (4 bytes)",
        ),
        (
            [[0, 0], [0, 3]],
            "block_bytes.max (3 bytes) is less than the size of an element",
        ),
        (
            [[90, 80], [0, 0]],
            "chunk_bytes.max (80 bytes) is less than chunk_bytes.min (90 bytes)",
        ),
        (
            [[0, 0], [90, 80]],
            "block_bytes.max (80 bytes) is less than block_bytes.min (90 bytes)",
        ),
        (
            [[0, 80], [90, 0]],
            "chunk_bytes.max (80 bytes) is less than block_bytes.min (90 bytes)",
        ),
        (
            [[44, 76], [0, 0]],
            "between chunk_bytes.min (44 bytes) and chunk_bytes.max (76 bytes)",
        ),
        (
            [[0, 0], [5, 7]],
            "between block_bytes.min (5 bytes) and block_bytes.max (7 bytes)",
        ),
    ] {
        let error = partition_advice(&[100, 10], 4, &bounded(bounds)).unwrap_err();
        assert!(error.to_string().contains(message), "{error}");
    }
    let options = PartitionOptions::default();
    assert!(partition_advice(&[4], 0, &options).is_err());
    assert!(partition_advice(&[usize::MAX, 2], 4, &options).is_err());
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn bounds_a_factor_of_two_apart_are_always_met(
        shape in vec(1..3000_usize, 0..5),
        (block, growth) in (1..200_000_usize, 1..100_usize),
    ) {
        let [chunk_min, block_min] = [4 * block * growth, 4 * block];
        let options = bounded([[chunk_min, 2 * chunk_min], [block_min, 2 * block_min]]);
        let [chunk, block] = shapes(&shape, &options);
        let bytes = |shape: &[usize]| 4 * shape.iter().product::<usize>();
        for (part, outer, min) in [(&chunk, &shape, chunk_min), (&block, &chunk, block_min)] {
            prop_assert!((min.min(bytes(&shape))..=2 * min).contains(&bytes(part)));
            prop_assert!(part.len() == outer.len() && part.iter().zip(outer).all(|(a, b)| a <= b));
        }
    }
}
