//! Written by a model from the book alone, with no sight of the reference.

fn pack<T: Entry, const WIDTH: usize>(
    lines: usize,
    depth: usize,
    element: impl Fn(usize, usize) -> T,
) -> Vec<[T; WIDTH]> {
    let mut packed = Vec::new();
    for first in (0..lines).step_by(WIDTH) {
        for step in 0..depth {
            let mut array = [T::zero(); WIDTH];
            for i in 0..WIDTH.min(lines - first) {
                array[i] = element(first + i, step);
            }
            packed.push(array);
        }
    }
    packed
}

fn multiply<T: Entry>(
    [m, k, n]: [usize; 3],
    [rows, depth, columns]: [usize; 3],
    left: impl Fn(usize, usize) -> T,
    right: impl Fn(usize, usize) -> T,
) -> Vec<T> {
    let mut result = vec![T::zero(); m * n];
    for c0 in (0..n).step_by(columns) {
        let width = columns.min(n - c0);
        for s0 in (0..k).step_by(depth) {
            let steps = depth.min(k - s0);
            let b = pack::<T, COLUMNS>(width, steps, |j, s| right(s0 + s, c0 + j));
            for r0 in (0..m).step_by(rows) {
                let a = pack::<T, ROWS>(rows.min(m - r0), steps, |i, s| left(r0 + i, s0 + s));
                for (p, a_strip) in a.chunks(steps).enumerate() {
                    for (q, b_strip) in b.chunks(steps).enumerate() {
                        let sums = tile(a_strip, b_strip);
                        for i in 0..ROWS {
                            for j in 0..COLUMNS {
                                let (r, c) = (r0 + p * ROWS + i, c0 + q * COLUMNS + j);
                                if r < m && c < n {
                                    result[r * n + c] += sums[i][j];
                                }
                            }
                        }
                    }
                }
            }
        }
    }
    result
}
