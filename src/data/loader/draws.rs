//! Random numbers that depend on what they are for, and not on which thread draws them, or when.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

/// A stream of random numbers, which a list of keys decides.
///
/// ```
/// # use matchstick::data::loader::Draws;
/// assert_eq!(Draws::new(&[7, 0]).uniform(), Draws::new(&[7, 0]).uniform());
/// assert_ne!(Draws::new(&[7, 0]).uniform(), Draws::new(&[0, 7]).uniform());
/// ```
#[derive(Clone, Debug)]
pub struct Draws(Xoshiro256PlusPlus);

impl Draws {
    /// The stream for `keys`. Lists that differ in any way give unrelated streams.
    pub fn new(keys: &[u64]) -> Self {
        let mix = |state: u64, key: &u64| Xoshiro256PlusPlus::seed_from_u64(state ^ key).random();
        Self(Xoshiro256PlusPlus::seed_from_u64(keys.iter().fold(0, mix)))
    }

    /// One of `0..count`, each as likely as the others.
    ///
    /// # Panics
    ///
    /// If `count` is 0.
    #[track_caller]
    pub fn below(&mut self, count: usize) -> usize {
        assert!(count > 0, "cannot draw a number below 0");
        self.0.random_range(0..count)
    }

    /// A number that is at least 0 and less than 1.
    pub fn uniform(&mut self) -> f64 {
        self.0.random()
    }
}
