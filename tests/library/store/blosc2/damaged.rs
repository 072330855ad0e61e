//! Truncated and corrupt files.

use std::{env, fs};

use matchstick::prelude::*;
use matchstick::store::blosc2::Array;
use matchstick::store::load_b2nd;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::settings::{CODECS, FILTERS};
use super::{assert_says, config, frame, pattern};
use crate::store::{assert_refused, sample, scratch};

/// Reads and writes `rounds` damaged copies of a frame, and says what percentage were refused.
///
/// The format has no checksum, so the rest may give wrong numbers. None may crash or panic.
/// `MATCHSTICK_FUZZ` sets another number of rounds.
pub(super) fn fuzz(sound: &[u8], rounds: usize) -> usize {
    let rounds = env::var("MATCHSTICK_FUZZ").map_or(rounds, |text| text.parse().unwrap());
    let mut random = Xoshiro256PlusPlus::seed_from_u64(sound.len() as u64);
    let refused = |_: &usize| {
        let mut bytes = sound.to_vec();
        for _ in 0..random.random_range(1..4) {
            // Half of the damage is near the start, where the headers are.
            let reach = if random.random() { 300 } else { usize::MAX };
            let at = random.random_range(0..bytes.len().min(reach));
            let choices = [
                0,
                1,
                0x7f,
                0xff,
                bytes[at] ^ 1 << random.random_range(0..8),
                random.random(),
            ];
            bytes[at] = choices[random.random_range(0..choices.len())];
        }
        let Ok(mut array) = Array::from_frame(bytes) else {
            return true;
        };
        let region = Vec::from_iter(array.shape().iter().map(|&length| 0..length.min(500)));
        let corner = Vec::from_iter(array.shape().iter().map(|&length| 0..length.min(1)));
        let rewritten = array
            .read(&corner)
            .map(|tensor| array.write(&corner, &tensor));
        rewritten.is_err() | array.read(&region).is_err()
    };
    100 * (0..rounds).filter(refused).count() / rounds
}

#[test]
fn damage_to_any_codec_or_filter_is_survived() {
    let tensor = pattern(&[30, 40], DType::F32);
    let mut frames = vec![fs::read(sample("zstd.b2nd")).unwrap()];
    for (codec, filters) in CODECS.into_iter().cycle().zip(FILTERS) {
        let config = config(|c| (c.codec, c.filters, c.threads) = (codec, filters.to_vec(), 1));
        frames.push(
            frame(config, &tensor, &[20, 40], &[8, 25])
                .as_frame()
                .unwrap()
                .to_vec(),
        );
    }
    for sound in frames {
        let refused = fuzz(&sound, 200);
        assert!((10..100).contains(&refused), "{refused}% were refused");
    }
}

#[test]
fn a_file_cut_anywhere_is_refused() {
    let ((_folder, path), sound) = (scratch("a.b2nd"), fs::read(sample("zstd.b2nd")).unwrap());
    for length in 0..sound.len() {
        let cause = if length < 10 {
            "does not begin"
        } else {
            "cut short"
        };
        assert_says(Array::from_frame(sound[..length].to_vec()), cause);
    }
    fs::write(&path, &sound[..700]).unwrap();
    assert_refused(
        load_b2nd(&path),
        &path,
        "claims 1264 bytes, but it holds 700",
    );
}

#[test]
fn each_false_claim_is_named() {
    let ((folder, path), sound) = (scratch("a.b2nd"), fs::read(sample("zstd.b2nd")).unwrap());
    // The metalayer is at 0x70, the first compressed chunk at 0x205, and the index at 0x47d.
    let cases: [(usize, &[u8], &str); 16] = [
        (0x0b, &[0x7f], "outside the limits"),
        (0x1a, &[1], "opened by its folder"),
        (0x27, &[0x7f], "past the end"),
        (0x33, &[8], "its shapes need 1728 bytes"),
        (0x62, b"x", "no b2nd metalayer"),
        (0x76, &[0x7f], "its shapes need"),
        (0x75, &[0x7f], "too many elements"),
        (0x88, &[0x7f], "limit of 2 GiB"),
        (0x8b, &[0], "cannot cover"),
        (0xa4, b"8", "cannot take 4 bytes"),
        (0x207, &[0xb5], "chunk 2: the codec Blizz is not supported"),
        (0x20c, &[0x7f], "chunk 2: it claims"),
        (0x20d, &[0], "chunk 2: it cannot have blocks of 0 bytes"),
        (0x215, &[200], "chunk 2: filter 200"),
        (0x4a0, &[0x7f], "chunk 0: it is cut short or damaged"),
        (0x4db, &[0x7f], "trailer is damaged"),
    ];
    for (at, damage, cause) in cases {
        let mut bytes = sound.clone();
        bytes[at..][..damage.len()].copy_from_slice(damage);
        fs::write(&path, bytes).unwrap();
        assert_refused(load_b2nd(&path), &path, cause);
    }
    assert_refused(load_b2nd(&folder), folder.path(), "no chunks.b2frame");
}
