//! Mistake: leaves the strip before in the padding
//! Message: zeros stand for lines

fn pack<T: Entry, const WIDTH: usize>(
    lines: usize,
    depth: usize,
    element: impl Fn(usize, usize) -> T,
) -> Vec<[T; WIDTH]> {
    let mut packed = Vec::with_capacity(lines.div_ceil(WIDTH) * depth);
    let mut across = [T::zero(); WIDTH];
    for first in (0..lines).step_by(WIDTH) {
        for step in 0..depth {
            for (slot, line) in across.iter_mut().zip(first..lines) {
                *slot = element(line, step);
            }
            packed.push(across);
        }
    }
    packed
}
