//! Files that are cut short, changed, or claim more than they hold.

use std::fs;
use std::io::ErrorKind;

use matchstick::prelude::*;
use matchstick::store::hdf5::File;
use matchstick::store::{Cause, load_hdf5, save_hdf5};

use super::super::{assert_refused, named, sample, scratch};
use super::{counting, plain};
use crate::process::{given_folder, this_test_again, within_memory};

#[test]
fn what_is_not_an_hdf5_file_is_said_not_to_be() {
    let (folder, path) = scratch("a.h5");
    let cause = load_hdf5(&path).unwrap_err().cause;
    assert!(matches!(cause, Cause::Io(cause) if cause.kind() == ErrorKind::NotFound));
    assert_refused(load_hdf5(&folder), folder.path(), "not a regular file");
    let other = sample("f32.npy");
    assert_refused(
        load_hdf5(&other),
        &other,
        "cannot be opened as an HDF5 file",
    );
}

#[test]
fn a_file_cut_short_is_refused_and_nothing_is_printed() {
    let Some(folder) = given_folder() else {
        let folder = tempfile::tempdir().unwrap();
        let output = this_test_again(folder.path()).output().unwrap();
        assert!(String::from_utf8_lossy(&output.stdout).contains(" 1 passed"));
        return assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    };
    let (path, whole) = (folder.join("a.h5"), fs::read(sample("gzip.h5")).unwrap());
    for length in (0..whole.len()).rev().step_by(211) {
        fs::write(&path, &whole[..length]).unwrap();
        assert_refused(load_hdf5(&path), &path, "cannot be opened as an HDF5 file");
    }
    // The C library keeps its wish to print for each thread.
    let file = File::open(sample("gzip.h5")).unwrap();
    let missing = std::thread::spawn(move || file.info("missing"));
    assert!(missing.join().unwrap().is_err());
}

#[test]
fn a_changed_byte_in_our_file_is_refused_or_changes_one_element_at_most() {
    within_memory(8, |folder| {
        let path = folder.join("a.h5");
        save_hdf5(&path, &named([("g/a", Tensor::ones([2, 3]))])).unwrap();
        let (whole, mut refused) = (fs::read(&path).unwrap(), 0);
        for position in (0..whole.len()).step_by(7) {
            let mut changed = whole.clone();
            changed[position] ^= 0x81;
            fs::write(&path, changed).unwrap();
            match load_hdf5(&path) {
                Ok(tensors) => {
                    let elements = tensors["g/a"].to_vec::<f32>();
                    assert_eq!(tensors["g/a"].shape(), [2, 3]);
                    assert!(elements.iter().filter(|&&x| x != 1.0).count() <= 1);
                }
                Err(_) => refused += 1,
            }
        }
        assert!(refused > 60, "{refused} of {}", whole.len());
    });
}

/// h5py's headers have no checksums, so each claim must be checked on its own.
#[test]
fn a_header_that_lies_spoils_only_its_own_data_set() {
    within_memory(8, |folder| {
        let (path, whole) = (folder.join("a.h5"), fs::read(sample("complex.h5")).unwrap());
        let words = |words: [u64; 4]| words.map(u64::to_le_bytes).concat();
        let shape = words([3, 2, 3, 2]);
        for (old, new, cause) in [
            (&shape, words([3000, 2, 3, 2]), "past its own maximum"),
            (&shape, words([3000, 2, 3000, 2]), "the file does not hold"),
            (&shape, words([1 << 62, 2, 1 << 62, 2]), "too many elements"),
        ] {
            let start = whole.windows(old.len()).position(|bytes| bytes == old);
            let mut changed = whole.clone();
            changed[start.unwrap()..][..new.len()].copy_from_slice(&new);
            fs::write(&path, changed).unwrap();
            assert_refused(load_hdf5(&path), &path, cause);
            let listed = File::open(&path).unwrap().list().unwrap();
            let faults = Vec::from_iter(listed.iter().map(|array| array.unreadable.is_some()));
            assert_eq!(faults, [false, true]);
        }
    });
}

#[test]
fn a_chunk_larger_than_its_data_set_is_refused() {
    let (_folder, path) = scratch("a.h5");
    let mut bytes = fs::read(sample("gzip.h5")).unwrap();
    // A chunk of 6 by 5 elements, of 4 bytes each.
    let chunk = [6_u32, 5, 4].map(u32::to_le_bytes).concat();
    let start = bytes.windows(chunk.len()).position(|bytes| bytes == chunk);
    bytes[start.unwrap() + 6] = 0xff;
    fs::write(&path, bytes).unwrap();
    assert_refused(load_hdf5(&path), &path, "do not suit its shape [6, 5]");
}

#[test]
fn a_changed_chunk_is_refused() {
    let (_folder, path) = scratch("a.h5");
    File::create(&path, |file| {
        file.write("a", &counting::<u8>(&[5000]), plain().deflate(6))
    })
    .unwrap();
    let mut bytes = fs::read(&path).unwrap();
    // These two bytes begin a zlib stream of level 6.
    let start = bytes.windows(2).rposition(|pair| pair == [0x78, 0x9c]);
    bytes[start.unwrap() + 100] ^= 1;
    let changed = path.with_file_name("b.h5");
    fs::write(&changed, bytes).unwrap();
    assert_refused(load_hdf5(&changed), &changed, r#""a": HDF5 reports"#);
}

#[test]
fn a_shape_far_larger_than_the_file_is_read_only_in_slices() {
    within_memory(8, |folder| {
        let path = folder.join("a.h5");
        for options in [plain(), plain().deflate(1)] {
            File::create(&path, |file| file.allocate::<f32>("a", &[1 << 40], options)).unwrap();
            assert_refused(load_hdf5(&path), &path, "would take 4398046511104 bytes");
            let file = File::open(&path).unwrap();
            assert_refused(file.read::<f32>("a"), &path, "the limit is 100 times");
            assert_eq!(
                file.read_slice::<f32>("a", &[(5..7).into()])
                    .unwrap()
                    .0
                    .to_vec(),
                [0.; 2]
            );
        }
        // The limit is on the sum.
        File::create(&path, |file| {
            file.allocate::<u8>("a", &[600_000_000], plain())?;
            file.allocate::<u8>("b", &[600_000_000], plain())
        })
        .unwrap();
        assert_refused(load_hdf5(&path), &path, "would take 1200000000 bytes");
    });
}
