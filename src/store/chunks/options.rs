//! How an expression is evaluated.

/// How much of an array goes through an expression at once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Evaluation {
    /// Each operation runs over a whole chunk before the next begins.
    ByChunk,
    /// A chunk is read block by block, and computed in strips that keep temporaries in the cache.
    ByBlock,
    /// By block where the sources' blocks line up. Elsewhere a chunk is read whole, so that no block
    /// is read more often than it must be, and is still computed in strips.
    #[default]
    Automatic,
}

/// The settings of one evaluation. Start from the default, and set fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct EvalOptions {
    /// The most threads that read and compute. The default, 0, means as many as rayon has.
    pub threads: usize,
    /// By chunk, by block or automatic.
    pub evaluation: Evaluation,
    /// The bytes that those threads may hold together: 128 MiB by default. Fewer threads run if more
    /// would not fit, but one always does.
    pub memory: usize,
}

impl Default for EvalOptions {
    fn default() -> Self {
        Self {
            threads: 0,
            evaluation: Evaluation::default(),
            memory: 128 << 20,
        }
    }
}
