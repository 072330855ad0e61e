//! Random damage to good files.
//!
//! `MATCHSTICK_FUZZ=100000 cargo test --test library fuzzed` tries that many versions of each.

use std::panic::{self, RefUnwindSafe};
use std::path::Path;
use std::{env, fs};

use matchstick::store::StoreError;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use super::{load, sample};
use crate::process::within_memory;

/// Has `read` read damaged versions of `whole`, at `path`. It may accept some, but must not panic.
pub fn fuzz<T>(
    path: &Path,
    whole: &[u8],
    read: impl Fn(&Path) -> Result<T, StoreError> + RefUnwindSafe,
) {
    let rounds = env::var("MATCHSTICK_FUZZ").map_or(200, |text| text.parse().unwrap());
    // Padding is not worth damaging, so aim near bytes that are not zero.
    let targets = Vec::from_iter((0..whole.len()).filter(|&at| whole[at] != 0));
    let mut refused = 0;
    for seed in 0..rounds {
        let (mut rng, mut bytes) = (StdRng::seed_from_u64(seed), whole.to_vec());
        for _ in 0..rng.random_range(1..=3) {
            let target = targets[rng.random_range(0..targets.len())];
            damage(&mut bytes, target + rng.random_range(0..4), &mut rng);
        }
        fs::write(path, bytes).unwrap();
        let result = panic::catch_unwind(|| read(path).map(drop));
        // Some file systems wait for the disk when a file is overwritten.
        fs::remove_file(path).unwrap();
        if let Err(error) = result.unwrap_or_else(|_| panic!("the seed was {seed}")) {
            assert_eq!(error.path, path);
            assert!(!error.cause.to_string().contains("memory"), "{error}");
            refused += 1;
        }
    }
    assert!(refused > 0, "no damage was noticed");
}

fn damage(bytes: &mut Vec<u8>, at: usize, rng: &mut StdRng) {
    if at >= bytes.len() {
        return;
    }
    let end = bytes.len().min(at + rng.random_range(1..=8));
    match rng.random_range(0..12) {
        0 => bytes.truncate(at),
        1 => drop(bytes.drain(at..end)),
        2 => drop(bytes.splice(at..at, *b"9999999999")),
        3 => bytes[at..end].fill(0),
        4 => bytes[at..end].fill(0xff),
        5 => bytes.copy_within(at..end, rng.random_range(0..=at)),
        6 | 7 => bytes[at] = rng.random(),
        _ => bytes[at] ^= 1 << rng.random_range(0..8),
    }
}

#[test]
fn fuzzed_files_of_tensors_cause_no_panic_and_no_large_allocation() {
    within_memory(16, |folder| {
        for name in [
            "fortran_f64.npy",
            "version3.npy",
            "pair.npz",
            "corners.npz",
            "corners.safetensors",
            "types.safetensors",
        ] {
            fuzz(&folder.join(name), &fs::read(sample(name)).unwrap(), load);
        }
    });
}
