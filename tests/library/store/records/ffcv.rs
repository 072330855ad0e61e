//! Files that FFCV wrote. `../samples/README.md` says what each is for.

use std::fs;

use super::*;
use crate::store::assert_refused;

fn open(name: &str, test: impl FnOnce(&Records, &Path)) {
    let folder = tempfile::tempdir().unwrap();
    let path = unzipped(folder.path(), name);
    test(&Records::open(&path).unwrap(), &path);
}

fn sevens(count: usize) -> impl Iterator<Item = usize> {
    (0..count).map(|place| 7 * place % 23)
}

fn assert_labels(records: &Records, name: &str) {
    let labels = Vec::from_iter(-3..records.len() as i64 - 3);
    assert_eq!(values::<IntField>(records, name), labels);
}

#[test]
fn scalars_arrays_bytes_and_raw_images_are_read() {
    open("fields", |records, _| {
        assert_eq!(records.len(), 10);
        assert_labels(records, "label");
        assert_eq!(records.decoder("image").unwrap().shape(), [4, 5, 3]);
        let blobs = values::<BytesField>(records, "blob");
        for (i, blob) in blobs.into_iter().enumerate() {
            assert_eq!(blob, Vec::from_iter(sevens(i + 1).map(|x| x as u8)));
            assert_eq!(decoded(records, "label", i).unwrap(), [i as f64 - 3.0]);
            assert_eq!(decoded(records, "value", i).unwrap(), [i as f64 / 2.0]);
            for (name, size) in [("array", 6), ("image", 60)] {
                let expected = Vec::from_iter(sevens(size).map(|x| (x + i) as f64));
                assert_eq!(decoded(records, name, i).unwrap(), expected);
            }
        }
    });
}

#[test]
fn a_file_of_scalars_is_written_exactly_as_ffcv_writes_it() {
    open("scalars", |records, path| {
        assert_labels(records, "label");
        let (theirs, ours) = (fs::read(path).unwrap(), path.with_file_name("ours.beton"));
        RecordWriter::new(10)
            .page_size(1 << 21)
            .field("label", IntField, |i| Ok(i as i64 - 3))
            .field("value", FloatField, |i| Ok(i as f64 / 2.0))
            .write(&ours)
            .unwrap();
        assert_eq!(fs::read(ours).unwrap(), theirs);
    });
}

#[test]
fn jpeg_and_json_are_read() {
    open("jpeg_json", |records, _| {
        for (i, doc) in values::<JsonField>(records, "doc").into_iter().enumerate() {
            assert_eq!(doc, json!({ "i": i }));
            let pixels = decoded(records, "image", i).unwrap();
            assert_eq!(pixels.len(), 8 * 8 * 3);
            assert!(pixels.iter().all(|x| (x - 20.0 * i as f64).abs() <= 2.0));
        }
    });
}

#[test]
fn images_of_both_modes_and_many_sizes_are_read_one_by_one() {
    open("awkward", |records, path| {
        assert_labels(records, "a_name_longer_th");
        let images = values::<ImageField>(records, "mixed");
        let errors = images.iter().enumerate().map(|(i, image)| {
            assert_eq!(
                values::<BytesField>(records, "blob")[i],
                vec![i as u8; i % 3]
            );
            largest_difference(image, &picture(9 + i % 5, 16 + i % 7, i))
        });
        let errors = Vec::from_iter(errors);
        assert!(errors.contains(&0), "none is raw");
        assert!((1..=6).contains(errors.iter().max().unwrap()), "{errors:?}");
        let cause = r#""mixed": its images differ in size: sample 0 is [9, 16, 3]"#;
        assert_refused(records.decoder("mixed"), path, cause);
    });
}

#[test]
fn every_element_type_is_read_in_both_byte_orders() {
    open("awkward", |records, path| {
        let codes = Vec::from_iter(records.names().skip(5).chain(["torch"]));
        assert_eq!(codes.len(), 22);
        for code in codes {
            let (dtype, expected): (_, fn(f64) -> f64) = match code.trim_matches(['<', '>']) {
                "b1" => (DType::Bool, |x| x % 2.0),
                "u1" => (DType::U8, |x| x),
                "u2" | "u4" | "u8" => (DType::I64, |x| x),
                "f2" | "f4" => (DType::F32, |x| x - 3.0),
                "f8" => (DType::F64, |x| x - 3.0),
                _ => (DType::I64, |x| x - 3.0),
            };
            assert_eq!(records.decoder(code).unwrap().dtype(), dtype, "{code}");
            for (i, tensor) in values::<ArrayField>(records, code).iter().enumerate() {
                let expected = Vec::from_iter((i..i + 6).map(|x| expected(x as f64)));
                assert_eq!((tensor.dtype(), tensor.shape()), (dtype, &[2, 3][..]));
                assert_eq!(tensor.to_vec::<f64>(), expected, "{code}");
                assert_eq!(decoded(records, code, i).unwrap(), expected, "{code}");
            }
        }
        assert_refused(records.decoder("complex"), path, "(complex numbers)");
    });
}

#[test]
fn the_fields_beside_an_unknown_one_are_found() {
    open("custom", |records, path| {
        assert_labels(records, "label");
        assert_eq!(values::<FloatField>(records, "value")[23], 11.5);
        assert_eq!(
            decoded(records, "array", 23).unwrap(),
            [20., 21., 22., 23., 24., 25.]
        );
        // Any size from 9 to 16 would leave the others where they are.
        assert_refused(records.column::<Word>("word"), path, "open_with");
        let records = Records::open_with(path, &[("word", Word::SLOT)]).unwrap();
        assert_eq!(values::<Word>(&records, "word")[2], b"xxx");
    });
    open("custom_scalars", |records, _| {
        assert_labels(records, "label");
        assert_eq!(values::<IntField>(records, "index"), Vec::from_iter(0..24));
    });
}

#[test]
fn a_place_that_is_not_certain_is_never_guessed() {
    open("two_customs", |records, path| {
        assert_eq!(Vec::from_iter(records.names()), ["a", "label", "b"]);
        assert_refused(records.decoder("label"), path, "open_with");
        let short = Slot::new(2, 2);
        let records = Records::open_with(path, &[("a", short), ("b", short)]).unwrap();
        assert_labels(&records, "label");
        for (slots, cause) in [
            ([("a", short), ("label", short)], "not a custom field"),
            ([("a", short), ("b", Slot::new(2, 0))], "aligned to 1, 2"),
            (
                [("a", short), ("b", Slot::new(16, 8))],
                "no room for the rows",
            ),
            ([("a", short), ("c", short)], r#"no field "c""#),
        ] {
            assert_refused(Records::open_with(path, &slots), path, cause);
        }
    });
}
