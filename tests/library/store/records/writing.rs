//! What we write, and what we refuse to.

use std::collections::BTreeSet;

use matchstick::store::{ArrayFile, save_beton};

use super::*;
use crate::process::{with_no_memory, within_memory};
use crate::store::{assert_refused, exact, named, scratch};

#[test]
fn every_type_of_field_comes_back_from_many_pages() {
    let (_folder, path) = scratch("a.beton");
    of_every_type(30).page_size(2048).write(&path).unwrap();
    let records = Records::open(&path).unwrap();
    assert_eq!(records.column::<Word>("word").unwrap().field().prefix, 7);
    let [raw, jpeg] = ["raw", "jpeg"].map(|name| values::<ImageField>(&records, name));
    for i in 0..30 {
        assert_eq!(exact(&raw[i]), exact(&picture(2, 3, i)));
        assert!(largest_difference(&jpeg[i], &picture(9, 17, i)) <= 4);
        assert_eq!(
            decoded(&records, "jpeg", i).unwrap(),
            jpeg[i].to_vec::<f64>()
        );
        assert_eq!(values::<IntField>(&records, "label")[i], i as i64 - 3);
        assert_eq!(values::<Word>(&records, "word")[i], vec![b'x'; i % 5]);
        assert_eq!(values::<FloatField>(&records, "value")[i], i as f64 / 2.0);
        assert_eq!(
            values::<BytesField>(&records, "blob")[i],
            vec![i as u8; i % 3]
        );
        assert_eq!(
            values::<JsonField>(&records, "doc")[i],
            json!({"i": i, "é": [null]})
        );
        assert_eq!(
            decoded(&records, "array", i).unwrap(),
            array(i).to_vec::<f64>()
        );
    }
}

#[test]
fn a_sample_keeps_to_one_page_and_no_two_blobs_share_a_pointer() {
    let (_folder, path) = scratch("a.beton");
    of_every_type(30).page_size(2048).write(&path).unwrap();
    let file = fs::read(&path).unwrap();
    let number = |at: usize| u64::from_le_bytes(file[at..][..8].try_into().unwrap()) as usize;
    assert_eq!(number(16) % 2048, 0);
    let (mut pages, mut pointers) = (BTreeSet::new(), BTreeSet::new());
    for line in (number(16)..file.len()).step_by(24) {
        let [sample, pointer, size] = [line, line + 8, line + 16].map(number);
        pages.extend([pointer, pointer + size.max(1) - 1].map(|at| (at / 2048, sample)));
        pointers.insert(pointer);
    }
    assert_eq!((pages.len(), pointers.len()), (30, 30 * 6));
    assert!(pages.last().unwrap().0 > pages.first().unwrap().0 + 5);
}

#[test]
fn each_value_is_asked_for_once_and_is_not_kept() {
    within_memory(8, |folder| {
        let (path, mut asked) = (folder.join("a.beton"), Vec::new());
        let writer = RecordWriter::new(40).field("blob", BytesField, |i| {
            asked.push(i);
            Ok(vec![i as u8; 300_000])
        });
        writer.write(&path).unwrap();
        assert_eq!(asked, Vec::from_iter(0..40));
        let column = Records::open(&path).unwrap().column::<BytesField>("blob");
        assert!(column.unwrap().get(39).unwrap() == [39; 300_000]);
    });
}

#[test]
fn decoding_allocates_nothing() {
    within_memory(8, |folder| {
        let path = folder.join("a.beton");
        of_every_type(2).write(&path).unwrap();
        let records = Records::open(&path).unwrap();
        for (name, size) in [("label", 8), ("value", 8), ("array", 24), ("raw", 18)] {
            let (decoder, mut out) = (records.decoder(name).unwrap(), vec![0; size]);
            with_no_memory(|| decoder.decode_into(1, &mut out)).unwrap();
        }
    });
}

#[test]
fn tensors_of_any_type_and_layout_are_saved_by_their_first_axis() {
    let (_folder, path) = scratch("a.beton");
    let numbers = Tensor::from_vec(vec![3_i64, 0, 5, 1, 0, 2], [2, 3]).permute([1, 0]);
    for dtype in [DType::F32, DType::F64, DType::I64, DType::U8, DType::Bool] {
        let wide = numbers.to_dtype(dtype);
        let tensors = named([("sixteen_letters!", wide.select(1, 0)), ("wide", wide)]);
        save_beton(&path, &tensors).unwrap();
        let records = Records::open(&path).unwrap();
        for (name, tensor) in &tensors {
            let decoder = records.decoder(name).unwrap();
            assert_eq!(
                (decoder.dtype(), decoder.shape()),
                (dtype, &tensor.shape()[1..])
            );
            let all = (0..3).flat_map(|i| decoded(&records, name, i).unwrap());
            assert_eq!(Vec::from_iter(all), tensor.to_vec::<f64>());
        }
        let name = "sixteen_letters!";
        assert_eq!(
            records.column::<IntField>(name).is_ok(),
            dtype == DType::I64
        );
        assert_eq!(
            records.column::<FloatField>(name).is_ok(),
            dtype == DType::F64
        );
    }
}

#[test]
fn a_reader_keeps_the_mapped_file_that_a_save_replaces() {
    let (_folder, path) = scratch("a.beton");
    let save = |value: f64| {
        save_beton(
            &path,
            &named([("x", Tensor::from_vec(vec![value], [1, 1]))]),
        )
    };
    save(1.0).unwrap();
    let earlier = Records::open(&path).unwrap();
    let saved = save(2.0);
    // Windows may refuse.
    assert!(saved.is_ok() || cfg!(windows), "{saved:?}");
    let now = decoded(&Records::open(&path).unwrap(), "x", 0).unwrap();
    assert_eq!(now, [if saved.is_ok() { 2.0 } else { 1.0 }]);
    assert_eq!(decoded(&earlier, "x", 0).unwrap(), [1.0]);
}

#[test]
fn a_page_grows_to_hold_a_sample_and_there_may_be_no_samples() {
    let (_folder, path) = scratch("a.beton");
    let large = Tensor::from_vec(vec![1.5_f64; 300_000], [1, 300_000]);
    save_beton(&path, &named([("x", large)])).unwrap();
    let read = decoded(&Records::open(&path).unwrap(), "x", 0);
    assert!(read.unwrap() == [1.5; 300_000]);
    of_every_type(0).write(&path).unwrap();
    let records = Records::open(&path).unwrap();
    assert!(records.is_empty());
    assert_eq!(records.decoder("array").unwrap().shape(), [2, 3]);
}

#[test]
fn what_cannot_be_written_leaves_the_old_file() {
    let (folder, path) = scratch("a.beton");
    fs::write(&path, "old").unwrap();
    let labels = |name| RecordWriter::new(3).field(name, IntField, |_| Ok(0));
    let failing = |i| match i {
        2 => Err(Cause::Contents("no such photograph".into())),
        _ => Ok(vec![0; 10]),
    };
    let image = |field, tensor: Tensor| labels("a").field("b", field, move |_| Ok(tensor.clone()));
    let arrays =
        |dtype, shape| labels("a").field("b", ArrayField::new(dtype, shape), |i| Ok(array(i)));
    for (writer, cause) in [
        (RecordWriter::new(3), "it has 0 fields"),
        (labels("seventeen_letters"), "not 1 to 16 characters"),
        (labels("é"), "of ASCII"),
        (labels("a\0"), "without a NUL"),
        (
            labels("a").field("a", FloatField, |_| Ok(0.0)),
            "two fields",
        ),
        (labels("a").page_size(1000), "not a power of two"),
        (labels("a").page_size(usize::MAX / 2 + 1), "up to 2 GiB"),
        (of_every_type(usize::MAX), "past 1 TiB"),
        (
            of_every_type(3).page_size(512),
            "needs a page size above 512",
        ),
        (
            labels("a").field("b", BytesField, failing),
            r#""b" of sample 2: no such photograph"#,
        ),
        (image(ImageField::Raw, array(0)), "not f32 [2, 3]"),
        (
            image(ImageField::Raw, picture(1, 65_536, 0)),
            "sides of 1 to 65535",
        ),
        (
            image(ImageField::Jpeg { quality: 0 }, picture(1, 1, 0)),
            "from 1 to 100",
        ),
        (
            arrays(DType::F32, [3, 2]),
            "holds f32 [3, 2], and was given f32 [2, 3]",
        ),
        (arrays(DType::F64, [2, 3]), "holds f64"),
    ] {
        assert_refused(writer.write(&path), &path, cause);
    }
    for (other, cause) in [
        (
            Tensor::ones([4, 2]),
            "it has 4 samples, and the first tensor has 3",
        ),
        (Tensor::ones([3, 2, 0]), "are empty"),
        (Tensor::ones([1]).select(0, 0), "no axis of samples"),
    ] {
        let tensors = named([("a", Tensor::ones([3])), ("b", other)]);
        assert_refused(save_beton(&path, &tensors), &path, cause);
    }
    assert_eq!(fs::read(&path).unwrap(), b"old");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn asking_for_what_is_not_there_names_it() {
    let (_folder, path) = scratch("a.beton");
    of_every_type(2).write(&path).unwrap();
    let records = Records::open(&path).unwrap();
    assert_refused(
        records.decoder("x"),
        &path,
        r#"no field "x", only ["raw", "#,
    );
    assert_refused(
        records.decoder("doc"),
        &path,
        "a json field is not a tensor",
    );
    assert_refused(
        records.decoder("word"),
        &path,
        "a custom field is not a tensor",
    );
    assert_refused(
        records.column::<IntField>("value"),
        &path,
        "is f64, not i64",
    );
    let labels = records.decoder("label").unwrap();
    assert_refused(
        labels.decode_into(2, &mut [0; 8]),
        &path,
        "no sample 2 of 2",
    );
    assert_refused(
        labels.decode_into(1, &mut [0; 9]),
        &path,
        "the buffer has 9",
    );
    assert_refused(
        Records::open(path.parent().unwrap()),
        path.parent().unwrap(),
        "not a regular file",
    );
}

#[test]
fn a_field_is_listed_and_read_as_one_array_of_all_the_samples() {
    let (_folder, path) = scratch("a.beton");
    let ragged = |i| Ok(picture(1 + i, 2, 0));
    let writer = of_every_type(4).field("ragged", ImageField::Raw, ragged);
    writer.write(&path).unwrap();
    let file = ArrayFile::open(&path).unwrap();
    let listed = file.arrays().iter().map(|array| {
        let is_readable = array.unreadable.is_none();
        (&array.stored_type[..], &array.shape[..], is_readable)
    });
    let expected: [(_, &[usize], _); 9] = [
        ("u8", &[4, 2, 3, 3], true),
        ("i64", &[4], true),
        ("custom", &[4], false),
        ("f64", &[4], true),
        ("bytes", &[4], false),
        ("jpeg", &[4, 9, 17, 3], true),
        ("json", &[4], false),
        ("f32", &[4, 2, 3], true),
        ("image", &[4], false),
    ];
    assert_eq!(Vec::from_iter(listed), expected);
    let part = file.read_region("array", &[2..4, 1..2, 1..3]).unwrap();
    assert_eq!(exact(&part), exact(&Tensor::new([[[6., 7.]], [[7., 8.]]])));
    let cause = r#""ragged": its images differ in size"#;
    assert_refused(file.read("ragged"), &path, cause);
}
