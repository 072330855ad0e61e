//! Mistake: reads the lines that the last strip lacks
//! Message: is outside a matrix

fn pack<T: Entry, const WIDTH: usize>(
    lines: usize,
    depth: usize,
    element: impl Fn(usize, usize) -> T,
) -> Vec<[T; WIDTH]> {
    let mut packed = Vec::with_capacity(lines.div_ceil(WIDTH) * depth);
    for first in (0..lines).step_by(WIDTH) {
        for step in 0..depth {
            let mut across = [T::zero(); WIDTH];
            for (slot, line) in across.iter_mut().zip(first..) {
                *slot = element(line, step);
            }
            packed.push(across);
        }
    }
    packed
}
