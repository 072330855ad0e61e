//! Making arrays, and reading and writing their slices.

use std::fs;
use std::ops::Range;

use matchstick::prelude::*;
use matchstick::store::blosc2::{Array, Backing, Storage};
use matchstick::store::chunks::{ChunkError, indices_in, shape_of};
use matchstick::store::{load_b2nd, save_b2nd};
use proptest::collection::vec;
use proptest::prelude::*;

use super::{assert_says, pattern};
use crate::store::{assert_refused, exact, sample, scratch};

const DTYPES: [DType; 5] = [DType::F32, DType::F64, DType::I64, DType::U8, DType::Bool];

fn part(tensor: &Tensor, region: &[Range<usize>]) -> Tensor {
    let axes = region.iter().enumerate();
    axes.fold(tensor.clone(), |part, (axis, range)| {
        part.narrow(axis, range.start, range.len())
    })
}

#[test]
fn the_sample_from_python_is_read() {
    let expected = pattern(&[13, 9], DType::F32);
    assert_eq!(
        exact(&load_b2nd(sample("zstd.b2nd")).unwrap()),
        exact(&expected)
    );
    let array = Array::open(sample("zstd.b2nd")).unwrap();
    let partition = array.partition().unwrap();
    assert_eq!(
        [partition.chunk_shape, partition.block_shape],
        [[8, 4], [3, 2]]
    );
    let region = [5..13, 3..9];
    assert_eq!(
        exact(&array.read(&region).unwrap()),
        exact(&part(&expected, &region))
    );
}

#[test]
fn every_type_rank_and_layout_is_saved_and_loaded() {
    let (_folder, path) = scratch("a.b2nd");
    let shapes: [&[usize]; 6] = [&[], &[0], &[3, 0, 2], &[1], &[50, 7], &[1; 16]];
    for dtype in DTYPES {
        let transposed = pattern(&[9, 31], dtype).transpose(0, 1);
        for tensor in shapes
            .map(|shape| pattern(shape, dtype))
            .into_iter()
            .chain([transposed])
        {
            save_b2nd(&path, &tensor).unwrap();
            assert_eq!(exact(&load_b2nd(&path).unwrap()), exact(&tensor));
        }
    }
    assert_refused(
        save_b2nd(&path, &Tensor::zeros([1; 17])),
        &path,
        "rank of 17",
    );
}

#[test]
fn a_slice_decompresses_only_what_it_touches() {
    let (_folder, path) = scratch("a.b2nd");
    let tensor = pattern(&[100, 60], DType::F64);
    Array::from_tensor(&tensor, &Storage::file(&path).shapes([20, 30], [10, 10])).unwrap();
    for (region, chunks, blocks) in [
        ([0..0, 0..60], 0, 0),
        ([25..26, 41..42], 1, 1),
        ([20..40, 30..60], 1, 6),
        ([19..21, 29..31], 4, 4),
        ([0..100, 5..6], 5, 10),
        ([0..100, 0..60], 10, 60),
    ] {
        let array = Array::open(&path).unwrap();
        assert_eq!(
            exact(&array.read(&region).unwrap()),
            exact(&part(&tensor, &region))
        );
        assert_eq!(
            (array.chunks_read(), array.blocks_read()),
            (chunks, blocks),
            "{region:?}"
        );
    }

    // A proof that needs no counter: the first chunk follows the header, and is now unreadable.
    let mut bytes = fs::read(&path).unwrap();
    let header = usize::from(bytes[14]);
    bytes[header..][..32].fill(0xff);
    fs::write(&path, bytes).unwrap();
    let array = Array::open(&path).unwrap();
    assert!(array.read(&[20..100, 0..60]).is_ok() && array.read(&[0..100, 30..60]).is_ok());
    assert_says(array.read(&[19..21, 29..31]), "chunk 0");
}

/// An axis's length, its chunk's and its block's, and two ranges within it.
fn axis() -> impl Strategy<Value = ([usize; 3], [Range<usize>; 2])> {
    (1..12_usize, 1..14_usize).prop_flat_map(|(length, chunk)| {
        let range = || (0..length, 1..=length).prop_map(|(a, b)| a.min(b)..a.max(b));
        (1..=chunk, range(), range())
            .prop_map(move |(block, a, b)| ([length, chunk, block], [a, b]))
    })
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn slices_are_written_and_read_in_any_partition(axes in vec(axis(), 0..4), kind in 0..4, dtype in 0..5_usize) {
        let [shape, chunk, block] = [0, 1, 2].map(|i| Vec::from_iter(axes.iter().map(|axis| axis.0[i])));
        let [written, read] = [0, 1].map(|i| Vec::from_iter(axes.iter().map(|axis| axis.1[i].clone())));
        let ((_folder, path), dtype) = (scratch("a.b2nd"), DTYPES[dtype]);
        let storage = match kind {
            0 => Storage::memory(Backing::Plain),
            1 => Storage::default().shapes(chunk, block),
            2 => Storage::memory(Backing::Frame).shapes(chunk, block),
            _ => Storage::file(&path).shapes(chunk, block),
        };
        let (before, new) = (pattern(&shape, dtype), Tensor::randint(0..200, shape_of(&written)).to_dtype(dtype));
        let mut array = Array::from_tensor(&before, &storage).unwrap();
        array.write(&written, &new).unwrap();

        let mut expected = before.to_dtype(DType::I64).to_data::<i64>();
        for (index, value) in indices_in(&written).zip(new.to_vec::<i64>()) {
            expected.set(&index, value).unwrap();
        }
        let expected = Tensor::from(expected).to_dtype(dtype);
        prop_assert_eq!(exact(&array.read(&read).unwrap()), exact(&part(&expected, &read)));
        let reopened = match kind {
            2 => Array::from_frame(array.as_frame().unwrap().to_vec()).unwrap(),
            3 => Array::open(&path).unwrap(),
            _ => array,
        };
        prop_assert_eq!(exact(&reopened.to_tensor().unwrap()), exact(&expected));
    }
}

#[test]
fn a_wrong_slice_is_refused_and_changes_nothing() {
    let (_folder, path) = scratch("a.b2nd");
    save_b2nd(&path, &pattern(&[4, 6], DType::F32)).unwrap();
    let (before, ones) = (fs::read(&path).unwrap(), Tensor::ones([2, 2]));
    let mut array = Array::open_mut(&path).unwrap();
    assert_says(array.read(&[0..5, 0..6]), "not within the shape [4, 6]");
    assert_says(array.read(&[]), "not within");
    assert_says(array.write(&[3..5, 0..2], &ones), "not within");
    assert_says(
        array.write(&[0..1, 0..4], &ones),
        "a tensor of shape [2, 2]",
    );
    assert_says(
        array.write(&[0..2, 0..2], &ones.to_dtype(DType::F64)),
        "of f32 cannot take a tensor of f64",
    );
    let mut read_only = Array::open(&path).unwrap();
    assert_says(
        read_only.write(&[0..2, 0..2], &ones),
        "a.b2nd: it was opened only for reading",
    );
    assert_eq!(fs::read(&path).unwrap(), before);
}

#[test]
fn a_file_is_replaced_whole_or_not_at_all() {
    let (folder, path) = scratch("a.b2nd");
    save_b2nd(&path, &Tensor::ones([3])).unwrap();
    let storage = Storage::file(&path).shapes([1, 2], [1, 2]);
    let failed = Array::from_chunks([2, 2], DType::U8, &storage, |sink| {
        sink.write(&[0..1, 0..2], &[1, 2])?;
        Err(ChunkError::Invalid("the source ran dry".into()))
    });
    assert_eq!(failed.unwrap_err().to_string(), "the source ran dry");
    assert_eq!(load_b2nd(&path).unwrap().to_vec::<f32>(), [1.0; 3]);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    let lost = folder.path().join("missing/a.b2nd");
    assert_refused(
        save_b2nd(&lost, &Tensor::ones([3])),
        &lost,
        "folder does not exist",
    );
}

#[test]
fn an_array_may_be_far_larger_than_memory() {
    let (_folder, path) = scratch("a.b2nd");
    let storage = Storage::file(&path).shapes([2000, 2000], [100, 100]);
    let mut array = Array::zeros([1_000_000, 1_000_000], DType::U8, &storage).unwrap();
    let corner = [999_999..1_000_000, 999_998..1_000_000];
    array
        .write(&corner, &Tensor::from_vec(vec![3_u8, 4], [1, 2]))
        .unwrap();
    assert!(fs::metadata(&path).unwrap().len() < 100_000);
    let read = Array::open(&path)
        .unwrap()
        .read(&[999_998..1_000_000, 999_998..1_000_000]);
    assert_eq!(read.unwrap().to_vec::<u8>(), [0, 0, 3, 4]);
    assert_refused(load_b2nd(&path), &path, "too large to hold at once");
}
