//! `Config` and `Storage`, and the random arrays that they govern.

use std::{panic, thread};

use matchstick::prelude::*;
use matchstick::store::blosc2::{
    Array, Backing, Codec, Config, Filter, Generator, Storage, with_config,
};
use matchstick::store::chunks::Evaluation;

use super::{assert_says, config, frame, pattern};
use crate::process::{given_folder, this_test_again};
use crate::store::exact;

pub(super) const CODECS: [Codec; 5] = [
    Codec::BloscLz,
    Codec::Lz4,
    Codec::Lz4Hc,
    Codec::Zlib,
    Codec::Zstd,
];
pub(super) const FILTERS: [&[Filter]; 6] = [
    &[],
    &[Filter::ByteShuffle],
    &[Filter::BitShuffle],
    &[Filter::Delta],
    &[Filter::Delta, Filter::ByteShuffle],
    &[Filter::Delta, Filter::BitShuffle],
];

#[test]
fn the_defaults_are_zstd_at_level_one_with_the_bit_shuffle() {
    let config = Config::default();
    assert_eq!(
        (config.codec, config.level, config.dictionary),
        (Codec::Zstd, 1, false)
    );
    assert_eq!(config.filters, [Filter::BitShuffle]);
    let array = Array::zeros([10], DType::F32, &Storage::default()).unwrap();
    assert!(array.partition().is_some() && array.as_frame().is_none());
}

#[test]
fn every_codec_and_filter_is_lossless_and_is_used() {
    let (tensor, mut frames) = (pattern(&[40, 100], DType::F32), Vec::new());
    for (codec, filters) in CODECS
        .into_iter()
        .flat_map(|codec| FILTERS.map(|filters| (codec, filters)))
    {
        let config = config(|c| (c.codec, c.level, c.filters) = (codec, 5, filters.to_vec()));
        let array = frame(config, &tensor, &[30, 100], &[10, 100]);
        assert_eq!(
            exact(&array.to_tensor().unwrap()),
            exact(&tensor),
            "{codec:?} {filters:?}"
        );
        assert!(array.stored_bytes() < 16_000, "{codec:?} {filters:?}");
        // The first chunk's own record of its filters and its codec.
        let bytes = array.as_frame().unwrap();
        frames.push(bytes[usize::from(bytes[14]) + 16..][..7].to_vec());
    }
    frames.sort();
    frames.dedup();
    assert_eq!(frames.len(), CODECS.len() * FILTERS.len());
    let copied = frame(config(|c| c.level = 0), &tensor, &[40, 100], &[10, 100]);
    assert_eq!(copied.stored_bytes(), 16_000 + 32);
}

#[test]
fn dictionaries_round_trip_even_where_none_can_be_trained() {
    manual_seed(0);
    let noise = Tensor::randint(0..256, [200, 300]).to_dtype(DType::U8);
    let smooth = Tensor::from_vec(
        Vec::from_iter((0..60_000).map(|i| i as f32 / 7.0)),
        [200, 300],
    );
    let cases = [
        (smooth, true),
        (noise, false),
        (Tensor::ones([1, 3]), false),
    ];
    for (tensor, trained) in cases {
        let array = frame(
            config(|c| c.dictionary = true),
            &tensor,
            tensor.shape(),
            &[1, tensor.shape()[1]],
        );
        assert_eq!(exact(&array.to_tensor().unwrap()), exact(&tensor));
        let bytes = array.as_frame().unwrap();
        assert_eq!(
            bytes[usize::from(bytes[14]) + 31] & 1 == 1,
            trained,
            "{array:?}"
        );
    }
}

#[test]
fn a_dictionary_needs_small_chunks() {
    let make = |storage| {
        let make = || Array::zeros([1000, 1000], DType::F32, &storage);
        with_config(config(|c| c.dictionary = true), make).unwrap()
    };
    assert!(make(Storage::default()).is_ok());
    let large = Storage::default().shapes([200, 1000], [10, 1000]);
    assert_says(
        make(large),
        "dictionary needs chunks of at most 655360 bytes",
    );
}

#[test]
fn mantissas_are_truncated_and_nan_is_kept() {
    let values = vec![20.2, -1.875, f32::INFINITY, f32::from_bits(0x7f80_0001)];
    for dtype in [DType::F32, DType::F64] {
        let tensor = Tensor::from_vec(values.clone(), [4]).to_dtype(dtype);
        for (kept, expected) in [(7, [20.125, -1.875]), (0, [16.0, -1.0])] {
            let array = frame(
                config(|c| c.mantissa_bits = Some(kept)),
                &tensor,
                &[4],
                &[2],
            );
            let got = array.to_tensor().unwrap().to_vec::<f64>();
            assert_eq!(
                (&got[..2], got[2], got[3].is_nan()),
                (&expected[..], f64::INFINITY, true)
            );
        }
    }
}

#[test]
fn invalid_settings_are_refused_by_name() {
    use Filter::{BitShuffle, ByteShuffle, Delta};
    for (config, cause) in [
        (config(|c| c.level = 10), "level is 10"),
        (
            config(|c| c.filters = vec![ByteShuffle, BitShuffle]),
            "filters is",
        ),
        (
            config(|c| c.filters = vec![ByteShuffle, Delta]),
            "filters is",
        ),
        (
            config(|c| (c.dictionary, c.codec) = (true, Codec::Lz4)),
            "dictionary needs the codec Zstd",
        ),
        (
            config(|c| (c.dictionary, c.level) = (true, 0)),
            "dictionary needs a level",
        ),
        (
            config(|c| c.mantissa_bits = Some(53)),
            "mantissa_bits is 53",
        ),
    ] {
        assert_says(Config::set_defaults(config.clone()), cause);
        assert_says(with_config(config, || panic!("it ran")), cause);
    }
    for (dtype, backing, cause) in [
        (DType::F32, Backing::Sparse, "an f32 has only 23"),
        (DType::I64, Backing::Sparse, "mantissa_bits needs floats"),
        (
            DType::F64,
            Backing::Plain,
            "mantissa_bits cannot go with a Plain",
        ),
    ] {
        let make = || Array::zeros([3], dtype, &Storage::memory(backing));
        assert_says(
            with_config(config(|c| c.mantissa_bits = Some(30)), make).unwrap(),
            cause,
        );
    }
}

#[test]
fn invalid_storage_is_refused_by_name() {
    let (_folder, path) = crate::store::scratch("a.b2nd");
    let in_file = |backing| {
        let mut storage = Storage::file(&path);
        storage.backing = Some(backing);
        storage
    };
    let mut chunks_alone = Storage::default();
    chunks_alone.chunk_shape = Some(vec![2, 2]);
    for (storage, cause) in [
        (chunks_alone, "both chunk_shape and block_shape, or neither"),
        (in_file(Backing::Sparse), "a path implies a frame"),
        (in_file(Backing::Plain), "a path implies a frame"),
        (
            Storage::memory(Backing::Plain).shapes([2, 2], [1, 1]),
            "takes no chunk_shape",
        ),
        (Storage::default().shapes([2], [2]), "chunk_shape is [2]"),
        (
            Storage::default().shapes([2, 2], [0, 1]),
            "block_shape is [0, 1]",
        ),
        (
            Storage::default().shapes([2, 2], [1, 3]),
            "does not fit in chunk_shape",
        ),
        (
            Storage::default().shapes([usize::MAX; 2], [2, 2]),
            "limit of 2 GiB",
        ),
        (
            Storage::default().shapes([10_000; 2], [100; 2]),
            "for writing",
        ),
        (
            Storage::default().shapes([1, 1], [1, 1]),
            "chunks are past the limit",
        ),
    ] {
        assert_says(Array::zeros([5000, 5000], DType::F32, &storage), cause);
    }
    assert!(!path.exists());
}

#[test]
fn threads_are_at_least_one_and_at_most_the_cores() {
    let cores = thread::available_parallelism().unwrap().get();
    let count = |threads| config(|c| c.threads = threads).thread_count();
    assert_eq!([0, 1, usize::MAX].map(count), [cores, 1, cores]);
    let options = config(|c| (c.threads, c.evaluation) = (1, Evaluation::ByChunk)).eval_options();
    assert_eq!(
        (options.threads, options.evaluation),
        (1, Evaluation::ByChunk)
    );
}

#[test]
fn an_override_is_local_to_its_thread_and_ends_on_a_panic() {
    let (level, at) = (
        || Config::current().level,
        |level| config(|c| c.level = level),
    );
    with_config(at(4), || {
        assert_eq!(with_config(at(7), level).unwrap(), 7);
        assert_eq!(thread::spawn(level).join().unwrap(), 1);
        assert!(panic::catch_unwind(|| with_config(at(9), || panic!("on purpose"))).is_err());
        assert_eq!(level(), 4);
    })
    .unwrap();
    assert_eq!(level(), 1);
}

/// In a process of its own, since every other test reads the defaults.
#[test]
fn the_global_defaults_are_set_and_reset_and_nothing_is_printed() {
    if given_folder().is_none() {
        let mut again = this_test_again(&std::env::temp_dir());
        let stdout = String::from_utf8(again.arg("--nocapture").output().unwrap().stdout).unwrap();
        assert!(
            stdout.contains("<<>>") && stdout.contains(" 1 passed"),
            "{stdout}"
        );
        return;
    }
    print!("<<");
    let chosen = config(|c| (c.filters, c.mantissa_bits) = (FILTERS[4].to_vec(), Some(3)));
    Config::set_defaults(chosen.clone()).unwrap();
    let make = || Array::from_tensor(&Tensor::full([500], 20.2), &Storage::default()).unwrap();
    let array = thread::spawn(make).join().unwrap();
    assert_eq!(
        with_config(Config::default(), Config::defaults).unwrap(),
        chosen
    );
    Config::reset_defaults();
    assert_eq!(
        (Config::current(), array.config()),
        (Config::default(), &chosen)
    );
    assert_eq!(array.to_tensor().unwrap().to_vec::<f32>(), [20.0; 500]);
    println!(">>");
}

#[test]
fn a_seed_and_a_generator_decide_a_random_array() {
    let draw = |seed, generator, threads| {
        let storage = Storage::default().shapes([40], [8]);
        let make = || Array::uniform([100], DType::F64, 0.0..1.0, &storage).unwrap();
        let config = config(|c| (c.seed, c.generator, c.threads) = (seed, generator, threads));
        with_config(config, make)
            .unwrap()
            .to_tensor()
            .unwrap()
            .to_vec::<f64>()
    };
    let twister = Generator::MersenneTwister;
    for generator in [twister, Generator::Standard] {
        assert_eq!(draw(Some(1), generator, 1), draw(Some(1), generator, 2));
        assert_ne!(draw(Some(1), generator, 1), draw(Some(2), generator, 1));
        assert_ne!(draw(None, generator, 1), draw(None, generator, 1));
    }
    assert_ne!(
        draw(Some(1), twister, 1),
        draw(Some(1), Generator::Standard, 1)
    );
    // The first output of MT19937-64 from its standard seed.
    let first = 14_514_284_786_278_117_030_u64 as f64 / 2_f64.powi(64);
    assert!((draw(Some(5489), twister, 1)[0] - first).abs() < 1e-15);
}

#[test]
fn random_arrays_have_their_distributions() {
    manual_seed(0);
    let storage = Storage::default().shapes([70, 90], [16, 32]);
    let summary = |array: Array| {
        let values = array.to_tensor().unwrap().to_vec::<f64>();
        let mean = values.iter().sum::<f64>() / 20_000.0;
        let variance = values.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / 20_000.0;
        (
            mean,
            variance.sqrt(),
            values.iter().all(|x| (2.0..5.0).contains(x)),
        )
    };
    for dtype in [DType::F32, DType::F64] {
        let (mean, deviation, within) =
            summary(Array::uniform([100, 200], dtype, 2.0..5.0, &storage).unwrap());
        assert!(within && (mean - 3.5).abs() < 0.03 && (deviation - 0.866).abs() < 0.02);
        let (mean, deviation, _) =
            summary(Array::normal([100, 200], dtype, -1.0, 2.0, &storage).unwrap());
        assert!((mean + 1.0).abs() < 0.06 && (deviation - 2.0).abs() < 0.05);
    }
    assert_says(
        Array::uniform([2, 2], DType::F32, 1.0..1.0, &storage),
        "f32 in 1..1",
    );
    assert_says(
        Array::uniform([2, 2], DType::I64, 0.0..1.0, &storage),
        "needs floats",
    );
    assert_says(
        Array::normal([2, 2], DType::F32, 0.0, -1.0, &storage),
        "0 and -1",
    );
    assert_says(
        Array::normal([2, 2], DType::F32, f64::NAN, 1.0, &storage),
        "NaN and 1",
    );
}
