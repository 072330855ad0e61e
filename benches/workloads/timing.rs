//! Timing a call, in the same way as PyTorch's side does.

use std::time::Instant;

/// The median time of `work`. After `warm_ups` calls, it is called at least `fewest` times, and for
/// at least so many `seconds`.
pub fn median_ms(work: &mut dyn FnMut(), [warm_ups, fewest]: [usize; 2], seconds: f64) -> f64 {
    (0..warm_ups).for_each(|_| work());
    let (mut times, start) = (Vec::new(), Instant::now());
    while times.len() < fewest || start.elapsed().as_secs_f64() < seconds {
        let call = Instant::now();
        work();
        times.push(call.elapsed().as_secs_f64());
    }
    times.sort_by(f64::total_cmp);
    1e3 * times[times.len() / 2]
}
