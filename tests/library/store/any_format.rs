//! `ArrayFile` and `save_arrays`.

use matchstick::prelude::*;
use matchstick::store::{ArrayFile, save_arrays};
use ndarray::{Array, IxDyn, Slice};
use proptest::prelude::*;

use super::{assert_refused, exact, named, sample, scratch};

const FILE_NAMES: &[&str] = &[
    "a.npy",
    "a.NPZ",
    "a.safetensors",
    "a.beton",
    #[cfg(feature = "hdf5")]
    "a.h5",
    #[cfg(feature = "blosc2")]
    "a.b2nd",
];

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, ..crate::seeded() })]

    #[test]
    fn a_region_is_that_part_of_the_array(axes in prop::collection::vec((0..3_usize, 0..4_usize, 0..2_usize), 1..5)) {
        let shape = Vec::from_iter(axes.iter().map(|(before, size, after)| (before + size + after).max(1)));
        let region = Vec::from_iter(axes.iter().map(|&(before, size, _)| before..before + size));
        let values = Vec::from_iter(0..shape.iter().product::<usize>() as i64);
        let whole = Array::from_shape_vec(IxDyn(&shape), values.clone()).unwrap();
        let part = whole.slice_each_axis(|axis| Slice::from(region[axis.axis.index()].clone()));
        for name in FILE_NAMES {
            let (_folder, path) = scratch(name);
            save_arrays(&path, &named([("array", Tensor::from_vec(values.clone(), &shape[..]))])).unwrap();
            let got = ArrayFile::open(&path).unwrap().read_region("array", &region).unwrap();
            prop_assert_eq!(got.shape(), part.shape(), "{}", name);
            prop_assert_eq!(got.to_vec::<i64>(), Vec::from_iter(part.iter().copied()), "{}", name);
        }
    }
}

#[test]
fn an_npz_is_unpacked_once_for_many_parts_and_none_keeps_the_whole_alive() {
    let (_folder, path) = scratch("a.npz");
    let whole = Tensor::from_vec(Vec::from_iter(0..12_i64), [4, 3]);
    save_arrays(&path, &named([("x", whole.clone()), ("y", whole)])).unwrap();
    let file = ArrayFile::open(&path).unwrap();
    let stored = |name, row: usize| {
        let part = file.read_region(name, &[row..row + 1, 0..3]);
        part.map(|part| part.to_data::<i64>().storage().to_vec())
    };
    assert_eq!(stored("x", 0).unwrap(), [0, 1, 2]);
    std::fs::write(&path, "").unwrap();
    assert_eq!(stored("x", 2).unwrap(), [6, 7, 8]);
    assert!(stored("y", 2).is_err());
}

#[test]
fn a_region_in_fortran_order_is_read() {
    let file = ArrayFile::open(sample("fortran_f64.npy")).unwrap();
    let part = file.read_region("array", &[1..2, 0..2, 2..4]).unwrap();
    assert_eq!(part.shape(), [1, 2, 2]);
    assert_eq!(part.to_vec::<i64>(), [14, 15, 18, 19].map(|i| 7 * i % 23));
}

#[test]
fn complex_numbers_gain_an_axis_and_other_types_are_only_listed() {
    let path = sample("mixed.npz");
    let file = ArrayFile::open(&path).unwrap();
    let listed = file
        .arrays()
        .iter()
        .map(|it| format!("{} {} {:?}", it.name, it.stored_type, it.shape));
    assert_eq!(
        Vec::from_iter(listed),
        [
            "c complex f32 [2, 3, 2]",
            "fortran complex f64 [2, 3, 2]",
            "table structured [3]",
            "text <U2 [2]"
        ]
    );
    let expected = Tensor::from_vec(
        Vec::from_iter((0..12).map(|i| f64::from(7 * i % 23))),
        [2, 3, 2],
    );
    assert_eq!(exact(&file.read("fortran").unwrap()), exact(&expected));
    assert_eq!(
        exact(&file.read("c").unwrap()),
        exact(&expected.to_dtype(DType::F32))
    );
    assert_refused(file.read("text"), &path, "(text) is not supported");
    assert_refused(file.read("table"), &path, "structured arrays");
    let loaded = matchstick::store::load_npz(&path).unwrap();
    assert_eq!(Vec::from_iter(loaded.keys()), ["c", "fortran"]);
}

#[test]
fn bad_names_and_regions_are_refused() {
    let path = sample("f32.npy");
    let file = ArrayFile::open(&path).unwrap();
    assert_refused(file.read("x"), &path, r#"no array called "x""#);
    let backward = std::ops::Range { start: 2, end: 1 };
    for region in [&[0..2, 0..4][..], &[0..2, backward], &[]] {
        assert_refused(
            file.read_region("array", region),
            &path,
            "does not lie within",
        );
    }
    for (name, cause) in [
        ("a.txt", "does not end in .npy"),
        ("a.beton.gz", "unpack it first"),
        #[cfg(not(feature = "hdf5"))]
        ("a.h5", "feature `hdf5`"),
        #[cfg(not(feature = "blosc2"))]
        ("a.b2nd", "feature `blosc2`"),
    ] {
        let (_folder, path) = scratch(name);
        assert_refused(ArrayFile::open(&path), &path, cause);
        assert_refused(save_arrays(&path, &named([])), &path, cause);
    }
    let (_folder, path) = scratch("a.npy");
    assert_refused(
        save_arrays(&path, &named([])),
        &path,
        "holds one array, not 0",
    );
}
