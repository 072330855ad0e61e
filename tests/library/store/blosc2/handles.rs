//! Several handles on one file.

use std::fs;
use std::io::ErrorKind;

use matchstick::prelude::*;
use matchstick::store::blosc2::{Array, Storage};
use matchstick::store::{Cause, load_b2nd, save_b2nd};

use super::assert_says;
use crate::store::{assert_refused, scratch};

const BUSY: &str = "it is open for writing";
const CHANGED: &str = "has changed it since it was opened";

fn set(array: &mut Array, row: usize, value: f32) {
    let written = array.write(&[row..row + 1, 0..1], &Tensor::new([[value]]));
    written.unwrap();
}

#[test]
fn a_second_writer_is_refused_until_the_first_is_dropped() {
    let (folder, path) = scratch("a.b2nd");
    let storage = Storage::file(&path).shapes([1, 1], [1, 1]);
    let mut maker = Array::zeros([3, 1], DType::F32, &storage).unwrap();
    assert_refused(Array::open_mut(&path), &path, BUSY);
    set(&mut maker, 0, 1.0);
    drop(maker);

    let (mut first, link) = (Array::open_mut(&path).unwrap(), folder.path().join("b"));
    fs::hard_link(&path, &link).unwrap();
    assert_refused(Array::open_mut(&link), &link, BUSY);
    let cause = Array::open_mut(&path).unwrap_err().cause;
    assert!(matches!(cause, Cause::Io(error) if error.kind() == ErrorKind::ResourceBusy));
    set(&mut first, 1, 2.0);
    drop(first);

    set(&mut Array::open_mut(&path).unwrap(), 2, 3.0);
    assert_eq!(load_b2nd(&path).unwrap().to_vec::<f32>(), [1.0, 2.0, 3.0]);
}

#[test]
fn a_file_that_has_a_writer_is_not_replaced() {
    let (folder, path) = scratch("a.b2nd");
    save_b2nd(&path, &Tensor::zeros([2, 1])).unwrap();
    let mut writer = Array::open_mut(&path).unwrap();
    assert_refused(save_b2nd(&path, &Tensor::ones([5])), &path, BUSY);
    assert_says(Array::zeros([5], DType::U8, &Storage::file(&path)), BUSY);
    set(&mut writer, 1, 7.0);
    drop(writer);
    assert_eq!(load_b2nd(&path).unwrap().to_vec::<f32>(), [0.0, 7.0]);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
fn of_two_files_made_at_once_the_one_that_finishes_last_is_refused() {
    let (_folder, path) = scratch("a.b2nd");
    let (storage, mut other) = (Storage::file(&path), None);
    let last = Array::from_chunks([5], DType::U8, &storage, |_| {
        other = Some(Array::zeros([2, 1], DType::F32, &storage)?);
        Ok(())
    });
    assert_says(last, BUSY);
    set(&mut other.unwrap(), 0, 7.0);
    assert_eq!(load_b2nd(&path).unwrap().to_vec::<f32>(), [7.0, 0.0]);
}

#[test]
fn a_reader_gives_no_stale_elements() {
    let (_folder, path) = scratch("a.b2nd");
    save_b2nd(&path, &Tensor::zeros([2, 1])).unwrap();
    // All but the first of these leave the file as long as it was.
    for value in [1.0, 2.0, 3.0] {
        let reader = Array::open(&path).unwrap();
        set(&mut Array::open_mut(&path).unwrap(), 0, value);
        assert_says(reader.to_tensor(), CHANGED);
        assert_eq!(load_b2nd(&path).unwrap().to_vec::<f32>(), [value, 0.0]);
    }
}

#[test]
#[cfg(unix)]
fn a_reader_keeps_the_file_that_a_save_replaces() {
    let (_folder, path) = scratch("a.b2nd");
    save_b2nd(&path, &Tensor::zeros([2])).unwrap();
    let reader = Array::open(&path).unwrap();
    save_b2nd(&path, &Tensor::ones([3])).unwrap();
    assert_eq!(reader.to_tensor().unwrap().to_vec::<f32>(), [0.0; 2]);
}

#[test]
#[cfg(unix)]
fn a_writer_does_not_spoil_what_a_program_without_locks_wrote() {
    let (folder, path) = scratch("a.b2nd");
    let theirs = folder.path().join("b.b2nd");
    save_b2nd(&path, &Tensor::zeros([2, 1])).unwrap();
    save_b2nd(&theirs, &Tensor::ones([3])).unwrap();
    let mut writer = Array::open_mut(&path).unwrap();
    fs::copy(&theirs, &path).unwrap();
    assert_says(writer.write(&[0..2, 0..1], &Tensor::ones([2, 1])), CHANGED);
    assert_eq!(load_b2nd(&path).unwrap().to_vec::<f32>(), [1.0; 3]);
}
