//! What `record.py` recorded from timm and transformers, and the inputs that it gave them.

use std::path::{Path, PathBuf};

use matchstick::store::load_npy;

pub fn input(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/projects/pretrained");
    folder.join(name)
}

/// Checks that each number in the `.npy` at `path` is within 0.001 of the recorded one.
#[track_caller]
pub fn assert_as_recorded(path: &Path, name: &str) {
    let all: serde_json::Value = serde_json::from_str(include_str!("recorded.json")).unwrap();
    let expected: Vec<f64> = serde_json::from_value(all[name].clone()).unwrap();
    let got = load_npy(path).unwrap().to_vec::<f64>();
    assert_eq!(got.len(), expected.len());
    for (i, (got, expected)) in got.into_iter().zip(expected).enumerate() {
        assert!(
            (got - expected).abs() <= 1e-3,
            "number {i} is {got}, not {expected}"
        );
    }
}
