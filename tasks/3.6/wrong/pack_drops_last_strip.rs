//! Mistake: packs only whole strips
//! Message: lines.div_ceil(WIDTH)

fn pack<T: Entry, const WIDTH: usize>(
    lines: usize,
    depth: usize,
    element: impl Fn(usize, usize) -> T,
) -> Vec<[T; WIDTH]> {
    let mut packed = Vec::with_capacity(lines.div_ceil(WIDTH) * depth);
    for first in (0..lines / WIDTH * WIDTH).step_by(WIDTH) {
        for step in 0..depth {
            let mut across = [T::zero(); WIDTH];
            for (slot, line) in across.iter_mut().zip(first..lines) {
                *slot = element(line, step);
            }
            packed.push(across);
        }
    }
    packed
}
