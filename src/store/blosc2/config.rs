//! How arrays are compressed and computed: for the program, or for a while on one thread.

use std::num::NonZero;
use std::sync::{LazyLock, PoisonError, RwLock};
use std::thread::available_parallelism;

use crate::scoped::{self, Setting};
use crate::store::Cause;
use crate::store::chunks::{ChunkError, EvalOptions, Evaluation};
use crate::store::error::require;
use crate::tensor_ops::DType;

static DEFAULTS: LazyLock<RwLock<Config>> = LazyLock::new(RwLock::default);

thread_local! {
    static OVERRIDE: Setting<Config> = const { Setting::new(None) };
}

/// What compresses each block.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Codec {
    /// Blosc's own, made for speed.
    BloscLz,
    /// Fast in both directions.
    Lz4,
    /// LZ4's format, made smaller by a slower search.
    Lz4Hc,
    /// The deflate of zip and gzip.
    Zlib,
    /// Zstandard.
    #[default]
    Zstd,
}

/// A lossless rewriting of a block, which makes it easier to compress.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Filter {
    /// Keeps how each block differs from its chunk's first. It must come before a shuffle.
    Delta,
    /// Groups the elements' first bytes, then their second bytes, and so on.
    ByteShuffle,
    /// The same, bit by bit.
    BitShuffle,
}

/// What draws the numbers of a random array.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Generator {
    /// The 64-bit Mersenne Twister.
    #[default]
    MersenneTwister,
    /// rand's `StdRng`, which may change between its releases.
    Standard,
}

/// The settings of an array, which keeps those that were [current](Self::current) when it was made
/// or opened. Start from the default, and set fields.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Config {
    /// The codec: zstd by default.
    pub codec: Codec,
    /// How hard the codec tries, from 0, which only copies, to 9. The default is 1.
    pub level: u8,
    /// The filters, in the order that they are applied. The default is the bit shuffle.
    pub filters: Vec<Filter>,
    /// Whether zstd trains a dictionary for each chunk, which its blocks share. A chunk goes without
    /// if it is too small or too uniform to train on, or does not compress. Chunks must be
    /// of at most 640 KiB, and are made so if no shapes are given.
    pub dictionary: bool,
    /// How many bits of a float's mantissa to keep, if not all. The rest become 0. NaN stays NaN.
    pub mantissa_bits: Option<u32>,
    /// How many threads to ask for. See [`thread_count`](Self::thread_count).
    pub threads: usize,
    /// Whether expressions run by chunk, by block or automatically.
    pub evaluation: Evaluation,
    /// The seed of random arrays. If unset, each draws a fresh one from [`crate::random`].
    pub seed: Option<u64>,
    /// The generator of random arrays.
    pub generator: Generator,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            codec: Codec::default(),
            level: 1,
            filters: vec![Filter::BitShuffle],
            dictionary: false,
            mantissa_bits: None,
            threads: 0,
            evaluation: Evaluation::default(),
            seed: None,
            generator: Generator::default(),
        }
    }
}

impl Config {
    /// That of this thread's innermost [`with_config`], or else the global defaults.
    pub fn current() -> Self {
        scoped::get(&OVERRIDE).unwrap_or_else(Self::defaults)
    }

    /// The global defaults.
    pub fn defaults() -> Self {
        let defaults = DEFAULTS.read().unwrap_or_else(PoisonError::into_inner);
        defaults.clone()
    }

    /// Makes `config` the defaults of every thread.
    ///
    /// # Errors
    ///
    /// If its settings do not go together. The message names them, and nothing changes.
    pub fn set_defaults(config: Self) -> Result<(), ChunkError> {
        config.check().map_err(invalid)?;
        *DEFAULTS.write().unwrap_or_else(PoisonError::into_inner) = config;
        Ok(())
    }

    /// Takes the global defaults back to [`Config::default`].
    pub fn reset_defaults() {
        *DEFAULTS.write().unwrap_or_else(PoisonError::into_inner) = Self::default();
    }

    /// How many threads are used: `threads`, up to the number of logical cores, or all of those for 0.
    pub fn thread_count(&self) -> usize {
        let cores = available_parallelism().map_or(1, NonZero::get);
        NonZero::new(self.threads).map_or(cores, |asked| asked.get().min(cores))
    }

    /// The threads and the evaluation, as an expression takes them.
    pub fn eval_options(&self) -> EvalOptions {
        EvalOptions {
            threads: self.thread_count(),
            evaluation: self.evaluation,
            ..EvalOptions::default()
        }
    }

    fn check(&self) -> Result<(), Cause> {
        use Filter::{BitShuffle, ByteShuffle, Delta};
        let (codec, level, filters) = (self.codec, self.level, &self.filters[..]);
        require!(level <= 9, "level is {level}, but must be from 0 to 9");
        require!(
            matches!(filters, [] | [_] | [Delta, ByteShuffle | BitShuffle]),
            "filters is {filters:?}, but may hold at most one Delta and then one shuffle"
        );
        require!(
            !self.dictionary || codec == Codec::Zstd,
            "dictionary needs the codec Zstd, and not {codec:?}"
        );
        require!(
            !self.dictionary || level > 0,
            "dictionary needs a level above 0"
        );
        self.check_for(DType::F64)
    }

    /// Refuses settings that do not suit elements of `dtype`.
    pub(super) fn check_for(&self, dtype: DType) -> Result<(), Cause> {
        if let Some(kept) = self.mantissa_bits {
            require!(
                dtype.is_float(),
                "mantissa_bits needs floats, and not {dtype}"
            );
            let all = if dtype == DType::F32 { 23 } else { 52 };
            require!(
                kept <= all,
                "mantissa_bits is {kept}, but an {dtype} has only {all}"
            );
        }
        Ok(())
    }
}

/// Runs `work` with `config` as the calling thread's [current](Config::current) one, until it
/// returns or panics.
///
/// # Errors
///
/// If the settings do not go together. The message names them, and `work` does not run.
pub fn with_config<R>(config: Config, work: impl FnOnce() -> R) -> Result<R, ChunkError> {
    config.check().map_err(invalid)?;
    let _restore = scoped::set(&OVERRIDE, config);
    Ok(work())
}

/// An error that no file is to blame for.
pub(super) fn invalid(cause: Cause) -> ChunkError {
    ChunkError::Invalid(cause.to_string())
}
