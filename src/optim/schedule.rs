//! Learning rates that change as training goes on.

use super::checked;

/// The learning rate for each step, counted from 0. It holds no state, so resuming needs only that count.
///
/// Each rate or factor given to it panics if it is negative or not finite.
///
/// ```
/// # use matchstick::prelude::*;
/// let schedule = RateSchedule::linear(1.0, 6).warmup(2);
/// assert_eq!([0, 1, 2, 3, 6, 9].map(|step| schedule.rate(step)), [0.5, 1., 1., 0.75, 0., 0.]);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct RateSchedule {
    peak: f64,
    floor: f64,
    warmup: usize,
    fall: Fall,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fall {
    Linear { end: usize },
    Cosine { end: usize },
    Stepped { every: usize, factor: f64 },
}

impl RateSchedule {
    /// Always `rate`.
    #[track_caller]
    pub fn constant(rate: f64) -> Self {
        Self::stepped(rate, 1, 1.0)
    }

    /// Falls in a straight line from `peak` to the floor, which it reaches at step `end`.
    #[track_caller]
    pub fn linear(peak: f64, end: usize) -> Self {
        Self::new(peak, Fall::Linear { end })
    }

    /// Falls along half a cosine from `peak` to the floor, which it reaches at step `end`.
    #[track_caller]
    pub fn cosine(peak: f64, end: usize) -> Self {
        Self::new(peak, Fall::Cosine { end })
    }

    /// Starts at `peak`, and is multiplied by `factor` after `every` steps, again and again.
    ///
    /// # Panics
    ///
    /// If `every` is 0.
    #[track_caller]
    pub fn stepped(peak: f64, every: usize, factor: f64) -> Self {
        assert!(every > 0, "cannot change a learning rate every 0 steps");
        let factor = checked("factor", factor);
        Self::new(peak, Fall::Stepped { every, factor })
    }

    #[track_caller]
    fn new(peak: f64, fall: Fall) -> Self {
        Self {
            peak: checked("learning rate", peak),
            floor: 0.0,
            warmup: 0,
            fall,
        }
    }

    /// Spends the first `steps` rising evenly to the peak. The fall starts after them.
    pub fn warmup(mut self, steps: usize) -> Self {
        self.warmup = steps;
        self
    }

    /// Sets the rate toward which it falls: 0 by default.
    #[track_caller]
    pub fn floor(mut self, rate: f64) -> Self {
        self.floor = checked("learning rate", rate);
        self
    }

    /// The rate for `step`.
    pub fn rate(&self, step: usize) -> f64 {
        let Some(since) = step.checked_sub(self.warmup) else {
            return self.peak * (step + 1) as f64 / self.warmup as f64;
        };
        let progress = |end: usize| match step < end {
            true => since as f64 / (end - self.warmup) as f64,
            false => 1.0,
        };
        let height = match self.fall {
            Fall::Linear { end } => 1.0 - progress(end),
            Fall::Cosine { end } => (1.0 + (progress(end) * std::f64::consts::PI).cos()) / 2.0,
            Fall::Stepped { every, factor } => factor.powf((since / every) as f64),
        };
        self.floor + (self.peak - self.floor) * height
    }
}
