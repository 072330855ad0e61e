//! `.beton` files that are cut short or that lie.

use super::*;
use crate::process::within_memory;
use crate::store::fuzzing::fuzz;
use crate::store::{assert_refused, scratch};

/// Reads every value in every way that it can be read, and returns the first error.
fn read_all(path: &Path) -> Result<(), StoreError> {
    fn each<F: Field>(records: &Records, name: &str) -> Result<(), StoreError> {
        let Ok(column) = records.column::<F>(name) else {
            return Ok(());
        };
        (0..records.len()).try_for_each(|sample| column.get(sample).map(drop))
    }
    let records = Records::open(path)?;
    let results = records.names().flat_map(|name| {
        let by_decoder = match decoded(&records, name, records.len().saturating_sub(1)) {
            Err(error) if error.to_string().contains("not a tensor") => Ok(()),
            result => result.map(drop),
        };
        [
            each::<ImageField>(&records, name),
            each::<ArrayField>(&records, name),
            each::<BytesField>(&records, name),
            each::<JsonField>(&records, name),
            each::<Word>(&records, name),
            by_decoder,
        ]
    });
    Vec::from_iter(results).into_iter().collect()
}

fn small_file(path: &Path) -> Vec<u8> {
    of_every_type(3).page_size(2048).write(path).unwrap();
    read_all(path).unwrap();
    fs::read(path).unwrap()
}

#[test]
fn a_beton_file_cut_anywhere_is_refused() {
    let (_folder, path) = scratch("a.beton");
    let whole = small_file(&path);
    let file = File::options().write(true).open(&path).unwrap();
    // The last lines of the table may be a custom field's, which nothing else counts.
    for length in (0..whole.len() - 3 * 24).rev() {
        file.set_len(length as u64).unwrap();
        assert_refused(Records::open(&path), &path, "cut short");
    }
}

#[test]
fn each_lie_is_named() {
    within_memory(8, |folder| {
        let path = folder.join("a.beton");
        let whole = small_file(&path);
        let number = |at: usize| u64::from_le_bytes(whole[at..][..8].try_into().unwrap());
        let description = |field: usize| 24 + 1041 * field;
        let (row, table) = (description(8), number(16) as usize);
        let (raw, blob, jpeg, doc, array) = (row, row + 48, row + 64, row + 77, row + 96);
        let (shape, huge) = (description(7) + 17, &u64::MAX.to_le_bytes()[..]);
        for (at, bytes, cause) in [
            (0, &[1][..], "it begins with version 1"),
            (2, &[0], "it has 0 fields"),
            (2, &[255, 255], "descriptions of its 65535 fields"),
            (4, &[1], "page size of 2049"),
            (8, huge, "does not list the blobs of"),
            (8, &[2], "a blob for sample 2, of 2"),
            (16, huge, "cut short or unfinished"),
            (16, &[0; 8], "cut short or unfinished"),
            (description(1), &[9], r#""label": its type 9 is unknown"#),
            (description(1) + 1, b"raw\0", r#"two fields called "raw""#),
            (description(3) - 2, &[0], r#""word": a slot has"#),
            (
                description(3) - 4,
                &[0, 4],
                "its pages are not where the rows",
            ),
            (shape, &[0, 0, 0, 1], "outside the file's pages"),
            (shape, huge, "too many elements"),
            (shape + 256, huge, "is damaged"),
            (raw, &[2], r#""raw" of sample 0: the image mode 2"#),
            (raw + 1, &[255; 4], "outside the file's pages"),
            (blob + 8, huge, r#""blob" of sample 0: the blob of"#),
            (jpeg + 1, &[255; 4], "cannot hold 65535 by 65535 pixels"),
            (jpeg + 1, &[16], "its JPEG is not of 9 by 16 pixels"),
            (jpeg + 5, &[1], "the allocation table has no blob"),
            (number(jpeg + 5) as usize, &[0], "its JPEG is damaged"),
            (number(doc) as usize, b"}", "not valid JSON"),
            (
                array,
                &[0; 8],
                r#""array" of sample 0: the blob of 24 bytes at 0"#,
            ),
            (array, huge, "outside the file's pages"),
            (table + 16, huge, "outside the file's pages"),
        ] {
            let mut changed = whole.clone();
            changed[at..][..bytes.len()].copy_from_slice(bytes);
            fs::write(&path, changed).unwrap();
            assert_refused(read_all(&path), &path, cause);
        }
    });
}

#[test]
fn samples_cannot_all_claim_one_large_blob() {
    let (_folder, path) = scratch("a.beton");
    let field = ArrayField::new(DType::F32, [2, 3]);
    let writer = RecordWriter::new(10).field("x", field, |i| Ok(array(i)));
    writer.page_size(4096).write(&path).unwrap();
    let mut file = fs::read(&path).unwrap();
    file[24 + 17] = 100;
    fs::write(&path, file).unwrap();
    let records = Records::open(&path).unwrap();
    assert_refused(records.decoder("x"), &path, "its blobs overlap");
}

#[test]
fn fuzzed_beton_files_cause_no_panic_and_no_large_allocation() {
    within_memory(16, |folder| {
        let mut files = vec![small_file(&folder.join("a.beton"))];
        for name in ["scalars", "custom", "custom_scalars"] {
            files.push(fs::read(unzipped(folder, name)).unwrap());
        }
        let jpeg = ImageField::Jpeg { quality: 50 };
        let writer = RecordWriter::new(1).field("jpeg", jpeg, |_| Ok(picture(20, 33, 0)));
        writer
            .page_size(1024)
            .write(folder.join("a.beton"))
            .unwrap();
        files.push(fs::read(folder.join("a.beton")).unwrap());
        for whole in files {
            fuzz(&folder.join("a.beton"), &whole, read_all);
        }
    });
}
