//! Sound files: reading Python's, and reading back our own.

use std::fs;

use matchstick::prelude::*;
use matchstick::store;
use proptest::prelude::*;

use super::{FILE_NAMES, all_exact, assert_refused, exact, load, named, sample, save, scratch};
use crate::process::within_memory;
use crate::sample::{Sample, layouts, shapes};

fn sevens(shape: &[usize], dtype: DType) -> Tensor {
    let count = shape.iter().product::<usize>() as i64;
    Tensor::from_vec((0..count).map(|i| 7 * i % 23).collect(), shape).to_dtype(dtype)
}

#[test]
fn plain_files_hold_what_python_put_there() {
    let f32s = || named([("array", sevens(&[2, 3], DType::F32))]);
    let pair = [
        ("x", sevens(&[3, 2], DType::F32)),
        ("y", sevens(&[3], DType::I64)),
    ];
    let weights = [
        ("full", sevens(&[2, 3], DType::F32)),
        ("half", sevens(&[4], DType::F32)),
    ];
    for (name, expected) in [
        ("f32.npy", f32s()),
        ("version2.npy", f32s()),
        ("version3.npy", f32s()),
        ("u8.npy", named([("array", sevens(&[5], DType::U8))])),
        (
            "fortran_f64.npy",
            named([("array", sevens(&[2, 3, 4], DType::F64))]),
        ),
        ("pair.npz", named(pair)),
        ("weights.safetensors", named(weights)),
    ] {
        assert_eq!(
            all_exact(&load(&sample(name)).unwrap()),
            all_exact(&expected),
            "{name}"
        );
    }
}

/// What the samples hold for the type that NumPy calls `code`, once it is widened.
fn extremes(code: &str) -> Tensor {
    let integers =
        |least: i64, most: i64| Tensor::from_vec(vec![least, 1, 2, 3, 100, most], [2, 3]);
    let floats = Tensor::new([[f32::NEG_INFINITY, -1.5, 0.], [1. / 16384., 3., 256.]]);
    match code {
        "b1" => Tensor::from_vec(vec![true, false, false, true, true, false], [2, 3]),
        "u1" => integers(0, 255).to_dtype(DType::U8),
        "u2" => integers(0, 65_535),
        "u4" => integers(0, u32::MAX.into()),
        "u8" => integers(0, i64::MAX),
        "i1" => integers(-128, 127),
        "i2" => integers(-32_768, 32_767),
        "i4" => integers(i32::MIN.into(), i32::MAX.into()),
        "i8" => integers(i64::MIN, i64::MAX),
        "f8" => floats.to_dtype(DType::F64),
        _ => floats,
    }
}

#[test]
fn every_type_is_read_in_either_byte_order_and_either_layout() {
    for (file, count) in [("types.npz", 12 * 2 * 2), ("types.safetensors", 13)] {
        let tensors = load(&sample(file)).unwrap();
        assert_eq!(tensors.len(), count);
        for (name, tensor) in tensors {
            let code = name.split(' ').next().unwrap();
            assert_eq!(exact(&tensor), exact(&extremes(code)), "{name} in {file}");
        }
    }
}

#[test]
fn corners_of_shape_and_name_are_read_and_written() {
    let expected = named([
        ("rank 0", Tensor::new(7.5)),
        ("rank 32", Tensor::full([1; 32], 7.5)),
        ("empty", Tensor::zeros([2, 0, 3])),
        ("größe/a.b", Tensor::new([7.5])),
    ]);
    for name in ["corners.npz", "corners.safetensors"] {
        assert_eq!(
            all_exact(&load(&sample(name)).unwrap()),
            all_exact(&expected)
        );
    }
    let odd_names = ["", "a.npy", "a", "../up", "back\\slash", "\"\n", "folder/"];
    let odd = odd_names.map(|name| (name, Tensor::new(name.len() as f32)));
    for tensors in [expected, named(odd), named([])] {
        for name in ["a.safetensors", "stored.npz", "deflated.npz"] {
            let (_folder, path) = scratch(name);
            save(&path, &tensors).unwrap();
            assert_eq!(
                all_exact(&load(&path).unwrap()),
                all_exact(&tensors),
                "{name}"
            );
        }
    }
}

#[test]
fn a_name_that_a_format_cannot_keep_is_refused() {
    for (file, name, cause) in [
        ("a.safetensors", "__metadata__", "reserves"),
        ("stored.npz", "a\0b", "NUL"),
    ] {
        let (_folder, path) = scratch(file);
        assert_refused(
            save(&path, &named([(name, Tensor::new(1.0))])),
            &path,
            cause,
        );
    }
}

#[test]
fn our_npy_files_are_numpys_to_the_byte() {
    let (_folder, path) = scratch("a.npy");
    for (name, tensor) in [
        ("f32.npy", sevens(&[2, 3], DType::F32)),
        ("u8.npy", sevens(&[5], DType::U8)),
    ] {
        store::save_npy(&path, &tensor).unwrap();
        assert_eq!(fs::read(&path).unwrap(), fs::read(sample(name)).unwrap());
    }
}

#[test]
fn the_safetensors_crate_reads_ours_and_finds_each_tensor_aligned() {
    let (_folder, path) = scratch("a.safetensors");
    let tensors = named([
        ("a", Tensor::from_vec(vec![1_u8, 2, 3], 3)),
        ("b", Tensor::new([-2.0])),
        ("c", Tensor::from_vec(vec![258_i64], ())),
    ]);
    store::save_safetensors(&path, &tensors).unwrap();
    let bytes = fs::read(&path).unwrap();
    let file = safetensors::SafeTensors::deserialize(&bytes).unwrap();
    let expected: [&[u8]; 3] = [&[1, 2, 3], &[0, 0, 0, 0xc0], &[2, 1, 0, 0, 0, 0, 0, 0]];
    for (name, expected) in tensors.keys().zip(expected) {
        let view = file.tensor(name).unwrap();
        assert_eq!(view.data(), expected);
        let offset = view.data().as_ptr().addr() - bytes.as_ptr().addr();
        assert_eq!(offset % (view.dtype().bitsize() / 8), 0, "{name}");
    }
}

#[test]
fn long_tensors_and_strange_floats_come_back_to_the_bit() {
    // Every kind of float is among these: NaNs with payloads, subnormals and both signs.
    let floats = (0..100_003_u32).map(|i| f32::from_bits(i.wrapping_mul(0x9e37_79b9)));
    let tensors = named([("array", Tensor::from_vec(floats.collect(), 100_003))]);
    for name in FILE_NAMES {
        let (_folder, path) = scratch(name);
        save(&path, &tensors).unwrap();
        assert!(
            all_exact(&load(&path).unwrap()) == all_exact(&tensors),
            "{name}"
        );
    }
}

#[test]
fn only_a_deflated_archive_is_smaller_than_its_arrays() {
    let [stored, deflated] = ["stored.npz", "deflated.npz"].map(|name| {
        let (_folder, path) = scratch(name);
        save(&path, &named([("zeros", Tensor::zeros(10_000))])).unwrap();
        fs::metadata(path).unwrap().len()
    });
    assert!(
        stored > 40_000 && deflated < 1_000,
        "{stored} and {deflated}"
    );
}

#[test]
fn tensors_load_onto_the_current_device() {
    let tensor = with_device(Device::Naive, || store::load_npy(sample("fortran_f64.npy")));
    assert_eq!(tensor.unwrap().device(), Device::Naive);
}

#[test]
fn saving_and_loading_need_no_second_copy() {
    within_memory(20, |folder| {
        for name in FILE_NAMES {
            let (path, count) = (folder.join(name), 4 << 20);
            let tensors = named([("array", Tensor::from_vec(vec![1_f32; count], count))]);
            save(&path, &tensors).unwrap();
            drop(tensors);
            assert_eq!(load(&path).unwrap()["array"].size(), count);
        }
    });
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 100, ..crate::seeded() })]

    #[test]
    fn any_view_is_saved_in_row_major_order(
        shape in shapes(0..5),
        layout in layouts(),
        dtype in prop::sample::select(vec![DType::F32, DType::F64, DType::I64, DType::U8, DType::Bool]),
        name in prop::sample::select(FILE_NAMES.to_vec()),
    ) {
        let Sample { tensor, array } = Sample::new(&shape, layout, dtype);
        let (_folder, path) = scratch(name);
        save(&path, &named([("array", tensor)])).unwrap();
        let loaded = &load(&path).unwrap()["array"];
        prop_assert_eq!((loaded.dtype(), loaded.shape()), (dtype, &shape[..]));
        prop_assert_eq!(loaded.to_vec::<f64>(), Vec::from_iter(array.iter().copied()));
    }
}
