//! A save replaces a file whole or not at all.

use std::fs;
use std::io::Read;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use matchstick::nn::StateDict;
use matchstick::prelude::*;

use super::{FILE_NAMES, assert_refused, load, named, save, scratch};
use crate::process::{given_folder, this_test_again, within_memory};

fn holding(value: f32) -> StateDict {
    named([("array", Tensor::new(value))])
}

fn value_in(path: &Path) -> f64 {
    load(path).unwrap()["array"].item()
}

fn file_lengths(folder: &Path) -> Vec<u64> {
    let length = |entry: fs::DirEntry| fs::metadata(entry.path()).map_or(0, |file| file.len());
    fs::read_dir(folder)
        .unwrap()
        .flatten()
        .map(length)
        .collect()
}

#[test]
fn a_save_that_is_killed_leaves_the_earlier_file_whole() {
    if let Some(folder) = given_folder() {
        // Four gigabytes, which cannot all be written before the kill.
        let block = Tensor::ones(1 << 20);
        let tensors = (0..1000).map(|i| (i.to_string(), block.clone())).collect();
        return save(&folder.join("a.safetensors"), &tensors).unwrap();
    }
    let (folder, path) = scratch("a.safetensors");
    save(&path, &holding(1.0)).unwrap();
    let mut saver = this_test_again(folder.path())
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    while file_lengths(folder.path()).iter().sum::<u64>() < 1 << 20 {
        assert_eq!(saver.try_wait().unwrap(), None, "the save never began");
        std::thread::sleep(Duration::from_millis(1));
    }
    saver.kill().unwrap();
    assert!(!saver.wait().unwrap().success());
    assert_eq!(value_in(&path), 1.0);
    save(&path, &holding(2.0)).unwrap();
    assert_eq!(value_in(&path), 2.0);
}

#[test]
fn a_save_that_fails_midway_leaves_the_earlier_file_and_nothing_else() {
    within_memory(8, |folder| {
        let vast = named([("array", Tensor::new(2.0).expand([1 << 20, 1 << 10]))]);
        for (earlier, name) in FILE_NAMES.iter().enumerate() {
            let path = folder.join(name);
            save(&path, &holding(1.0)).unwrap();
            assert_refused(save(&path, &vast), &path, "not enough memory");
            assert_eq!(value_in(&path), 1.0);
            assert_eq!(file_lengths(folder).len(), earlier + 1);
        }
    });
}

#[test]
fn a_save_needs_its_folder_and_replaces_only_a_file_that_may_be_written() {
    let (folder, path) = scratch("a.npy");
    let astray = folder.path().join("absent/a.npy");
    assert_refused(
        save(&astray, &holding(1.0)),
        &astray,
        "folder does not exist",
    );
    assert_refused(
        save(folder.path(), &holding(1.0)),
        folder.path(),
        "not a regular file",
    );
    save(&path, &holding(1.0)).unwrap();
    let mut permissions = fs::metadata(&path).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(&path, permissions).unwrap();
    assert_refused(save(&path, &holding(2.0)), &path, "read-only");
    assert_eq!(value_in(&path), 1.0);
}

#[test]
fn a_reader_keeps_the_earlier_file() {
    let (_folder, path) = scratch("a.npy");
    save(&path, &holding(1.0)).unwrap();
    let (earlier, mut read) = (fs::read(&path).unwrap(), Vec::new());
    let mut reader = fs::File::open(&path).unwrap();
    save(&path, &holding(2.0)).unwrap();
    reader.read_to_end(&mut read).unwrap();
    assert_eq!((read, value_in(&path)), (earlier, 2.0));
}

#[test]
fn a_bare_file_name_is_saved_in_the_current_folder() {
    within_memory(8, |folder| {
        std::env::set_current_dir(folder).unwrap();
        for value in [1.0, 2.0] {
            save(Path::new("a.npy"), &holding(value)).unwrap();
            assert_eq!(value_in(&folder.join("a.npy")), f64::from(value));
        }
    });
}

#[test]
#[cfg(unix)]
fn a_new_file_has_the_usual_permissions_and_an_old_one_keeps_its_own() {
    use std::os::unix::fs::PermissionsExt;

    let mode = |path: &Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    let (folder, path) = scratch("a.npy");
    let usual = folder.path().join("usual");
    fs::write(&usual, "").unwrap();
    save(&path, &holding(1.0)).unwrap();
    assert_eq!(mode(&path), mode(&usual));
    fs::set_permissions(&path, fs::Permissions::from_mode(0o640)).unwrap();
    save(&path, &holding(2.0)).unwrap();
    assert_eq!((mode(&path), value_in(&path)), (0o640, 2.0));
}

#[test]
#[cfg(unix)]
fn a_link_stays_a_link() {
    let [(_first, target), (_second, link)] = ["a.npy"; 2].map(scratch);
    save(&target, &holding(1.0)).unwrap();
    std::os::unix::fs::symlink(&target, &link).unwrap();
    save(&link, &holding(2.0)).unwrap();
    assert!(link.is_symlink());
    assert_eq!(value_in(&target), 2.0);
}
