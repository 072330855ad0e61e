//! The projects that read images, on IDX files of every kind, sound and damaged.

use std::fs;
use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;

use crate::run::{Run, run, run_with};

const TRAIN_IMAGES: &str = "train-images-idx3-ubyte";
const TRAIN_LABELS: &str = "train-labels-idx1-ubyte";
const TEST_IMAGES: &str = "t10k-images-idx3-ubyte";
const TEST_LABELS: &str = "t10k-labels-idx1-ubyte";

fn idx(shape: &[u32], elements: impl IntoIterator<Item = u8>) -> Vec<u8> {
    let sizes = shape.iter().flat_map(|size| size.to_be_bytes());
    [0, 0, 8, shape.len() as u8]
        .into_iter()
        .chain(sizes)
        .chain(elements)
        .collect()
}

/// Images three rows high, in which the bright row is the label.
fn images(count: u32, width: u32) -> Vec<u8> {
    let row = |image: u32, row| vec![if row == image % 3 { 255 } else { 0 }; width as usize];
    let pixels = (0..count).flat_map(|image| (0..3).flat_map(move |number| row(image, number)));
    idx(&[count, 3, width], pixels)
}

fn labels(count: u32) -> Vec<u8> {
    idx(&[count], (0..count).map(|image| (image % 3) as u8))
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn sound_files() -> [(&'static str, Vec<u8>); 4] {
    [
        (TRAIN_IMAGES, images(60, 4)),
        (TRAIN_LABELS, labels(60)),
        (TEST_IMAGES, images(9, 4)),
        (TEST_LABELS, labels(9)),
    ]
}

fn train_on(files: impl IntoIterator<Item = (impl AsRef<str>, Vec<u8>)>) -> Run {
    run_on("images --batch-size 8", files)
}

fn run_on(line: &str, files: impl IntoIterator<Item = (impl AsRef<str>, Vec<u8>)>) -> Run {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        fs::write(folder.path().join(name.as_ref()), bytes).unwrap();
    }
    run_with(line, &[("--data", folder.path())])
}

/// With `bytes` in place of the file `name`, the error names that file and gives `reason`.
#[track_caller]
fn assert_blamed(name: &str, bytes: &[u8], reason: &str) {
    let files = sound_files().into_iter().chain([(name, bytes.to_vec())]);
    train_on(files).assert_fails(&[name, reason]);
}

#[test]
fn files_may_be_gzipped_and_have_dotted_names() {
    let plain = train_on(sound_files());
    assert_eq!(plain.value("test_accuracy"), 1.0);
    for (gap, ending, zipped) in [
        ("-", ".gz", true),
        (".", "", false),
        (".", ".gz", true),
        ("-", "", true),
        ("-", ".gz", false),
    ] {
        let run = train_on(sound_files().map(|(name, bytes)| {
            let name = name.replace("-idx", &format!("{gap}idx")) + ending;
            (name, if zipped { gzip(&bytes) } else { bytes })
        }));
        assert_eq!(run.summary()[..2], plain.summary()[..2]);
    }
}

#[test]
fn a_missing_file_or_folder_is_named() {
    for (missing, _) in sound_files() {
        let others = sound_files()
            .into_iter()
            .filter(|&(name, _)| name != missing);
        train_on(others).assert_fails(&[missing, "no such file"]);
    }
    run("images --data nowhere").assert_fails(&["nowhere", "no such folder"]);
}

#[test]
fn a_truncated_file_is_named() {
    for (name, bytes) in sound_files() {
        for whole in [gzip(&bytes), bytes] {
            for kept in [0, 6, whole.len() / 2, whole.len() - 1] {
                assert_blamed(name, &whole[..kept], "cut short");
            }
        }
    }
}

#[test]
fn a_corrupt_archive_is_named() {
    let sound = gzip(&images(60, 4));
    // The method of compression, the first block, and the checksum.
    for (place, reason) in [(2, "gzip"), (10, "corrupt"), (sound.len() - 6, "checksum")] {
        let mut damaged = sound.clone();
        damaged[place] |= 0x06;
        damaged[place] ^= 0x80;
        assert_blamed(TRAIN_IMAGES, &damaged, reason);
    }
}

#[test]
fn trailing_bytes_are_refused() {
    let long = [labels(9), vec![0]].concat();
    assert_blamed(TEST_LABELS, &long, "holds more");
    assert_blamed(TEST_LABELS, &gzip(&long), "holds more");
}

#[test]
fn a_web_page_saved_under_the_name_is_refused() {
    assert_blamed(
        TRAIN_IMAGES,
        b"<!DOCTYPE html><title>Not found</title>",
        "not an IDX file",
    );
}

#[test]
fn files_that_do_not_match_are_named() {
    let swapped = [(TRAIN_IMAGES, labels(60)), (TRAIN_LABELS, images(60, 4))];
    train_on(sound_files().into_iter().chain(swapped)).assert_fails(&[TRAIN_IMAGES, "[60]"]);
    assert_blamed(TEST_LABELS, &images(9, 4), "[9, 3, 4]");
    assert_blamed(TRAIN_LABELS, &labels(59), "60 images");
    assert_blamed(TEST_IMAGES, &images(9, 5), "[3, 5]");
    assert_blamed(TEST_IMAGES, &images(0, 4), "[0, 3, 4]");
}

#[test]
fn a_header_that_claims_terabytes_is_refused() {
    assert_blamed(TRAIN_IMAGES, &idx(&[4_000_000, 1000, 1000], [0]), "limit");
    assert_blamed(TRAIN_IMAGES, &idx(&[u32::MAX; 3], [0]), "4294967295");
}

#[test]
fn images_too_small_for_a_network_are_refused() {
    run_on("images --model lenet", sound_files()).assert_fails(&["12 pixels a side", "3 × 4"]);
    run_on("images --model resnet --batch-size 59", sound_files())
        .assert_fails(&["--batch-size 59", "one image"]);
    run_on("images --model resnet --batch-size 58", sound_files()).summary();
}

#[test]
fn a_run_is_not_resumed_on_other_images_with_the_same_labels() {
    for project in ["images", "parallel"] {
        let folder = tempfile::tempdir().unwrap();
        let saved = folder.path().join("run");
        let with_shade = |shade: u8, option| {
            let pixels = idx(&[6, 12, 12], vec![shade; 6 * 12 * 12]);
            for name in [TRAIN_IMAGES, TEST_IMAGES] {
                fs::write(folder.path().join(name), &pixels).unwrap();
            }
            for name in [TRAIN_LABELS, TEST_LABELS] {
                fs::write(folder.path().join(name), labels(6)).unwrap();
            }
            run_with(project, &[("--data", folder.path()), (option, &saved)])
        };
        with_shade(10, "--save").summary();
        with_shade(10, "--resume").summary();
        with_shade(20, "--resume").assert_fails(&["same --data"]);
    }
}

#[test]
fn with_no_mistakes_the_picture_says_so() {
    let run = train_on(sound_files());
    assert!(run.picture("images-mistakes").contains("No mistakes"));
    assert!(run.picture("images-confusion").contains("9 of 9 right"));
}

#[test]
fn classes_have_names_only_if_the_labels_are_those_of_fashion_mnist() {
    let confusion = |first_labels: [u8; 10]| {
        let labels = idx(&[60], first_labels.into_iter().cycle().take(60));
        let run = train_on(sound_files().into_iter().chain([(TRAIN_LABELS, labels)]));
        run.picture("images-confusion")
    };
    assert!(confusion([9, 0, 0, 3, 0, 2, 7, 2, 5, 5]).contains("Ankle boot"));
    assert!(!confusion([5, 0, 4, 1, 9, 2, 1, 3, 1, 4]).contains("Ankle boot"));
}
