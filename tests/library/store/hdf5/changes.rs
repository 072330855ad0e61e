//! Groups, replacing, conversions and attributes, and the requests that are refused.

use std::fs;

use matchstick::prelude::*;
use matchstick::store::hdf5::{Complex, File};
use matchstick::store::hyperslab::SlabAxis;
use matchstick::store::{load_hdf5, save_hdf5};
use matchstick::tensor_data::TensorData;

use super::super::{all_exact, assert_refused, named, scratch};
use super::{counting, plain};
use crate::process::within_memory;

#[test]
fn tensors_of_every_type_come_back_by_name() {
    let (_folder, path) = scratch("a.h5");
    let tensors = named([
        (
            "a/b/f32",
            Tensor::new([[1., f32::NAN], [-0., 4.]]).transpose(0, 1),
        ),
        ("a/f64", Tensor::from_vec(vec![0.1_f64], [1; 0])),
        ("0.weight", Tensor::from_vec(vec![i64::MIN, i64::MAX], [2])),
        ("0.weight.partial", Tensor::from_vec(vec![255_u8], [1])),
        ("größe", Tensor::from_vec(vec![true, false], [2, 1])),
        ("empty", Tensor::zeros([3, 0])),
    ]);
    save_hdf5(&path, &tensors).unwrap();
    assert_eq!(all_exact(&load_hdf5(&path).unwrap()), all_exact(&tensors));
    assert_eq!(
        File::open(&path).unwrap().members("a").unwrap(),
        ["b", "f64"]
    );
}

#[test]
fn a_save_that_fails_leaves_the_old_file_and_no_other() {
    let (folder, path) = scratch("a.h5");
    save_hdf5(&path, &named([("old", Tensor::ones([2]))])).unwrap();
    let before = fs::read(&path).unwrap();
    for (name, cause) in [
        ("a/b", r#""a/b": "a": it is not a group"#),
        ("b//c", "can be empty"),
        ("b/", "can be empty"),
        ("", "can be empty"),
        ("./a", "can be empty"),
        ("/a", "cannot begin"),
        ("b\0", "NUL"),
        (&["g"; 258].join("/"), "the limit is 256"),
    ] {
        let tensors = named([("a", Tensor::ones([1])), (name, Tensor::ones([1]))]);
        assert_refused(save_hdf5(&path, &tensors), &path, cause);
    }
    assert_eq!(fs::read(&path).unwrap(), before);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    let deepest = named([(&["g"; 257].join("/"), Tensor::ones([1]))]);
    save_hdf5(&path, &deepest).unwrap();
    assert_eq!(all_exact(&load_hdf5(&path).unwrap()), all_exact(&deepest));
}

#[test]
fn a_data_set_is_replaced_whole_and_a_group_is_not() {
    within_memory(16, |folder| {
        let path = folder.join("a.h5");
        let (old, new) = (counting::<f32>(&[3, 2]), counting::<i16>(&[4]));
        File::create(&path, |file| {
            file.write("g/a", &old, plain().complex(Complex::LastAxis))?;
            file.write("g/a.partial", &old, plain())?;
            file.create_group("g/empty/inner")?;
            file.create_group("/g")
        })
        .unwrap();
        let refused = File::open(&path).unwrap().write("g/a", &new, plain());
        assert_refused(refused, &path, "open only to read");

        let mut file = File::edit(&path).unwrap();
        assert_refused(
            file.write("g/empty", &new, plain()),
            &path,
            "is not a data set",
        );
        assert_refused(file.write("/", &new, plain()), &path, "the root group");
        assert_refused(
            file.write("g/a", &new, plain().deflate(10)),
            &path,
            "level 10",
        );
        let complex = plain().complex(Complex::Compound);
        assert_refused(
            file.allocate::<f32>("g/a", &[2, 3], complex),
            &path,
            "last axis of 2",
        );
        assert_refused(
            file.allocate::<i32>("g/a", &[2], complex),
            &path,
            "need floats",
        );
        assert!(file.read::<f32>("g/a").unwrap().0 == old);
        file.write("g/a", &new, plain()).unwrap();
        drop(file);

        let file = File::open(&path).unwrap();
        assert!(file.read::<i16>("g/a").unwrap().0 == new);
        assert!(file.read::<f32>("g/a.partial").unwrap().0 == old);
        assert_eq!(file.attribute_names("g/a").unwrap(), [""; 0]);
        assert_eq!(file.members("g").unwrap(), ["a", "a.partial", "empty"]);
        assert_refused(file.info("g"), &path, "not a data set");
        assert_refused(file.members("g/a"), &path, "not a group");
        assert_refused(file.info("g/b"), &path, r#""g/b": "#);
    });
}

#[test]
fn an_allocated_array_is_zeros_and_its_chunks_are_legal_at_any_size() {
    let (_folder, path) = scratch("a.h5");
    File::create(&path, |file| {
        for options in [plain(), plain().deflate(1)] {
            // The room that these leave is used again.
            for _ in 0..3 {
                file.write("a", &counting::<u8>(&[9000]), plain())?;
            }
            file.allocate::<u8>("a", &[9000], options)?;
            file.write_slice("a", &[(0..3).into()], &counting::<u8>(&[3]))?;
            let (all, _) = file.read::<i64>("a")?;
            assert_eq!(all.storage().iter().sum::<i64>(), 3);
        }
        for (shape, chunk) in [
            ([1 << 20, 1 << 20], [1, 1 << 17]),
            ([1 << 30, 1000], [131, 1000]),
            ([3, 5], [3, 5]),
        ] {
            file.allocate::<f64>("a", &shape, plain().deflate(1))?;
            assert_eq!(file.info("a")?.chunk.unwrap(), chunk);
            let corner = shape.map(|size| SlabAxis::from(size - 2..size));
            file.write_slice("a", &corner, &counting::<f64>(&[2, 2]))?;
            assert_eq!(
                file.read_slice::<f64>("a", &corner)?.0.to_vec(),
                [0., 1., 2., 3.]
            );
        }
        Ok(())
    })
    .unwrap();
}

#[test]
fn reading_converts_only_within_a_class_and_says_so() {
    let (_folder, path) = scratch("a.h5");
    File::create(&path, |file| {
        file.write(
            "floats",
            &TensorData::new(vec![0.1, 1e300], [2]).unwrap(),
            plain(),
        )?;
        file.write(
            "integers",
            &TensorData::new(vec![-1_i32, 200], [2]).unwrap(),
            plain(),
        )?;
        file.write("bools", &TensorData::new(vec![true], [1]).unwrap(), plain())?;
        let (floats, transfer) = file.read::<f32>("floats")?;
        assert_eq!(
            (floats.to_vec(), transfer.converted),
            (vec![0.1, f32::INFINITY], true)
        );
        let (integers, transfer) = file.read::<i16>("integers")?;
        assert_eq!(
            (integers.to_vec(), transfer.converted),
            (vec![-1, 200], true)
        );
        assert!(!file.read::<i32>("integers")?.1.converted);

        assert_refused(file.read::<i8>("integers"), &path, "does not fit in i8");
        assert_refused(file.read::<u64>("integers"), &path, "does not fit in u64");
        assert_refused(file.read::<f64>("integers"), &path, "cannot be read as f64");
        assert_refused(file.read::<i64>("floats"), &path, "cannot be read as i64");
        assert_refused(file.read::<u8>("bools"), &path, "cannot be read as u8");
        let refused = file.read_into("floats", &mut counting::<f64>(&[1, 2]));
        assert_refused(refused, &path, "shape [2], but those in memory [1, 2]");
        Ok(())
    })
    .unwrap();
}

#[test]
fn a_slice_is_checked_before_anything_is_written() {
    let (_folder, path) = scratch("a.h5");
    File::create(&path, |file| {
        let (whole, part) = (counting::<f32>(&[4, 3]), counting::<f32>(&[2, 3]));
        file.write("a", &whole, plain())?;
        let columns = SlabAxis::from(0..3);
        for (slab, cause) in [
            (&[columns][..], "has 1 axes"),
            (&[(3..5).into(), columns], "does not fit axis 0 of [4, 3]"),
            (&[SlabAxis::stepped(1, 0, 2), columns], "does not fit"),
            (
                &[SlabAxis::stepped(1, usize::MAX, 2), columns],
                "does not fit",
            ),
            (
                &[columns, (0..2).into()],
                "shape [3, 2], but those in memory [2, 3]",
            ),
        ] {
            assert_refused(file.write_slice("a", slab, &part), &path, cause);
        }
        let refused = file.write_slice("a", &[(1..3).into(), columns], &counting::<f64>(&[2, 3]));
        assert_refused(refused, &path, "it holds f32, not f64");
        assert!(file.read::<f32>("a")?.0 == whole);
        Ok(())
    })
    .unwrap();
}

#[test]
fn an_attribute_is_written_once_and_read_exactly() {
    let (_folder, path) = scratch("a.h5");
    let turned = counting::<i32>(&[2, 3]).transpose(0, 1).unwrap();
    let arrays = [&[][..], &[0, 2], &[100_000]].map(counting::<f64>);
    File::create(&path, |file| {
        file.write("a", &turned, plain())?;
        file.write_attribute("a", "turned", &turned)?;
        file.write_text_attribute("a", "unit", "µm")?;
        for (array, name) in arrays.iter().zip(["scalar", "empty", "long"]) {
            file.write_attribute("/", name, array)?;
        }
        assert_refused(
            file.write_attribute("a", "unit", &turned),
            &path,
            "exists already",
        );
        assert_refused(
            file.write_text_attribute("a", "turned", ""),
            &path,
            "exists already",
        );
        assert_refused(file.write_text_attribute("a", "bad", "\0"), &path, "NUL");
        Ok(())
    })
    .unwrap();
    let file = File::open(&path).unwrap();
    assert_eq!(file.attribute_names("a").unwrap(), ["turned", "unit"]);
    assert!(file.read_attribute::<i32>("a", "turned", 2).unwrap() == turned);
    assert_eq!(file.read_text_attribute("a", "unit").unwrap(), "µm");
    for (array, name) in arrays.iter().zip(["scalar", "empty", "long"]) {
        assert!(file.read_attribute::<f64>("/", name, array.dims()).unwrap() == *array);
    }
    assert_refused(
        file.read_attribute::<i64>("a", "turned", 2),
        &path,
        "holds i32, not i64",
    );
    assert_refused(
        file.read_attribute::<i32>("a", "turned", 1),
        &path,
        "not rank 1",
    );
    assert_refused(
        file.read_attribute::<u8>("a", "unit", 0),
        &path,
        "of type text",
    );
    assert_refused(file.read_text_attribute("a", "turned"), &path, "not text");
    assert_refused(file.read_text_attribute("a", "none"), &path, "no attribute");
}

#[test]
fn no_write_is_lost_to_a_second_editor_or_to_a_save() {
    within_memory(16, |folder| {
        let (path, data) = (folder.join("a.h5"), counting::<f32>(&[2]));
        File::create(&path, |_| Ok(())).unwrap();
        // Within a process, HDF5 gives both handles the same open file.
        let (mut first, mut second) = (File::edit(&path).unwrap(), File::edit(&path).unwrap());
        let other = named([("other", Tensor::ones([3]))]);
        assert_refused(save_hdf5(&path, &other), &path, "it is open for writing");
        first.write("a", &data, plain()).unwrap();
        second.write("b", &data, plain()).unwrap();
        drop((first, second));

        let reader = File::open(&path).unwrap();
        for name in ["a", "b"] {
            assert!(reader.read::<f32>(name).unwrap().0 == data);
        }
        save_hdf5(&path, &other).unwrap();
        assert_eq!(all_exact(&load_hdf5(&path).unwrap()), all_exact(&other));
    });
}
