//! Timing a piece of work.

use std::hint::black_box;
use std::time::{Duration, Instant};

const PATIENCE: Duration = Duration::from_millis(40);

/// The result of `work`, and its least time in seconds over a few runs. Noise only ever adds time.
pub fn fastest<R>(mut work: impl FnMut() -> R) -> (R, f64) {
    let (began, mut least) = (Instant::now(), Duration::MAX);
    loop {
        let start = Instant::now();
        let result = black_box(work());
        least = least.min(start.elapsed());
        if began.elapsed() > PATIENCE {
            return (result, least.as_secs_f64());
        }
    }
}
