//! The `inspect` project.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use flate2::read::GzDecoder;
use matchstick::prelude::*;
use matchstick::store::save_arrays;
use serde_json::{Value, json};
use tempfile::tempdir;

use crate::run::{Run, run, run_adjusted};

const SAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/library/store/samples");

/// A sample file, unpacked into `folder` if it is kept gzipped.
fn sample(name: &str, folder: &Path) -> PathBuf {
    let Ok(packed) = File::open(format!("{SAMPLES}/{name}.gz")) else {
        return Path::new(SAMPLES).join(name);
    };
    let path = folder.join(name);
    io::copy(
        &mut GzDecoder::new(packed),
        &mut File::create(&path).unwrap(),
    )
    .unwrap();
    path
}

/// Runs `inspect` with `paths` after the words of `options`, so the last option may take the first.
fn inspect(options: &str, paths: &[&Path]) -> Run {
    run_adjusted(&format!("inspect {options}"), |command| {
        command.args(paths);
    })
}

fn as_json(path: &Path) -> Value {
    let run = inspect("--json", &[path]);
    assert_eq!(run.keys(), ["arrays"]);
    serde_json::from_str(run.stdout.lines().next().unwrap()).unwrap()
}

fn missing_feature(name: &str) -> Option<&'static str> {
    let hdf5 = name.ends_with(".h5") && !cfg!(feature = "hdf5");
    let blosc2 = name.ends_with(".b2nd") && !cfg!(feature = "blosc2");
    (hdf5.then_some("--features hdf5")).or(blosc2.then_some("--features blosc2"))
}

#[test]
fn every_sample_reads_as_its_own_tool_reads_it() {
    let expected: Value =
        serde_json::from_slice(&fs::read(format!("{SAMPLES}/expected.json")).unwrap()).unwrap();
    let folder = tempdir().unwrap();
    for (name, arrays) in expected.as_object().unwrap() {
        let path = sample(name, folder.path());
        if let Some(advice) = missing_feature(name) {
            inspect("", &[&path]).assert_fails(&[name, advice]);
            continue;
        }
        let (got, arrays) = (as_json(&path), arrays.as_object().unwrap());
        assert!(
            got.as_object().unwrap().keys().eq(arrays.keys()),
            "{name}: {got}"
        );
        let tolerance = if name.contains("jpeg") { 2.0 } else { 0.0 };
        let data =
            |array: &Value| serde_json::from_value::<Vec<f64>>(array["data"].clone()).unwrap();
        for (key, array) in arrays {
            assert_eq!(got[key]["shape"], array["shape"], "{name}: {key}");
            let (got, wanted) = (data(&got[key]), data(array));
            assert_eq!(got.len(), wanted.len());
            let is_close = got
                .iter()
                .zip(&wanted)
                .all(|(a, b)| (a - b).abs() <= tolerance);
            assert!(is_close, "{name}: {key} is {got:?}, not {wanted:?}");
        }
    }
}

#[test]
fn an_array_survives_conversion_through_every_format() {
    let folder = tempdir().unwrap();
    let mut from = sample("fortran_f64.npy", folder.path());
    let expected = as_json(&from);
    let names = [
        "a.npz",
        "a.h5",
        "a.beton",
        "a.b2nd",
        "a.safetensors",
        "a.npy",
    ];
    for name in names
        .into_iter()
        .filter(|name| missing_feature(name).is_none())
    {
        let to = folder.path().join(name);
        assert_eq!(inspect("--convert", &[&to, &from]).value("arrays"), 1.0);
        assert_eq!(as_json(&to), expected, "{name}");
        from = to;
    }
}

#[test]
fn converting_loses_nothing_unasked() {
    let folder = tempdir().unwrap();
    let (pair, to) = (
        sample("pair.npz", folder.path()),
        folder.path().join("a.npy"),
    );
    inspect("--convert", &[&to, &pair]).assert_fails(&["holds one array, not 2", "--array"]);
    inspect("--array z --convert", &[&to, &pair]).assert_fails(&[r#"no array called "z""#]);
    fs::write(&to, "mine").unwrap();
    inspect("--array y --convert", &[&to, &pair]).assert_fails(&["exists already", "--force"]);
    assert_eq!(fs::read(&to).unwrap(), b"mine");
    inspect("--array y --force --convert", &[&to, &pair]).summary();
    assert_eq!(as_json(&to)["array"], as_json(&pair)["y"]);

    let mixed = inspect("--json", &[&sample("mixed.npz", folder.path())]);
    assert_eq!(mixed.value("arrays"), 2.0);
    assert!(mixed.stderr.contains(r#"left out "text""#), "{mixed:?}");
}

#[test]
fn the_list_has_stored_types_and_first_elements() {
    let run = inspect("", &[&Path::new(SAMPLES).join("weights.safetensors")]);
    let expected = "\
name  type  shape   first elements
full  f32   [2, 3]  0.0 7.0 14.0 21.0 5.0 12.0
half  f16   [4]     0.0 7.0 14.0 21.0
arrays=2
";
    assert_eq!(run.stdout, expected);
}

#[test]
fn odd_names_and_numbers_stay_valid() {
    let folder = tempdir().unwrap();
    let (path, name) = (folder.path().join("a.npz"), "\"\n\u{1b}[2J");
    let odd = Tensor::new([f32::NAN, f32::INFINITY, f32::NEG_INFINITY]);
    let large = Tensor::from_vec(vec![i64::MAX], 1);
    save_arrays(&path, &[(name.into(), odd), ("n".into(), large)].into()).unwrap();
    let got = as_json(&path);
    assert_eq!(got[name]["data"], json!(["NaN", "Infinity", "-Infinity"]));
    assert_eq!(got["n"]["data"], json!([i64::MAX]));
    let list = inspect("", &[&path]).stdout;
    assert!(
        list.lines().count() == 4 && !list.contains('\u{1b}'),
        "{list}"
    );
}

#[test]
fn with_no_file_it_lists_samples() {
    let optional = u8::from(cfg!(feature = "hdf5")) + u8::from(cfg!(feature = "blosc2"));
    let first = run("inspect");
    assert_eq!(first.value("files"), f64::from(4 + optional));
    assert_ne!(first.stdout, run("inspect --seed 1").stdout);
}
