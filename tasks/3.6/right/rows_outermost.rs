//! Takes the blocks and the tiles in another order, and packs both blocks for every pair.

fn pack<T: Entry, const WIDTH: usize>(
    lines: usize,
    depth: usize,
    element: impl Fn(usize, usize) -> T,
) -> Vec<[T; WIDTH]> {
    let array = |at: usize| {
        std::array::from_fn(|lane| {
            let line = at / depth * WIDTH + lane;
            if line < lines {
                element(line, at % depth)
            } else {
                T::zero()
            }
        })
    };
    (0..lines.div_ceil(WIDTH) * depth).map(array).collect()
}

fn tile<T: Entry>(left: &[[T; ROWS]], right: &[[T; COLUMNS]]) -> [[T; COLUMNS]; ROWS] {
    let mut sums = [[T::zero(); COLUMNS]; ROWS];
    for step in 0..left.len() {
        for j in 0..COLUMNS {
            for i in 0..ROWS {
                sums[i][j] = right[step][j] * left[step][i] + sums[i][j];
            }
        }
    }
    sums
}

fn multiply<T: Entry>(
    [m, k, n]: [usize; 3],
    [rows, depth, columns]: [usize; 3],
    left: impl Fn(usize, usize) -> T,
    right: impl Fn(usize, usize) -> T,
) -> Vec<T> {
    let mut out = vec![T::zero(); m * n];
    for i0 in (0..m).step_by(rows) {
        for j0 in (0..n).step_by(columns) {
            for p0 in (0..k).step_by(depth) {
                let (h, w, d) = (rows.min(m - i0), columns.min(n - j0), depth.min(k - p0));
                let a = pack(h, d, |i, p| left(i0 + i, p0 + p));
                let b = pack(w, d, |j, p| right(p0 + p, j0 + j));
                for s in 0..h.div_ceil(ROWS) {
                    for t in 0..w.div_ceil(COLUMNS) {
                        let sums = tile(&a[s * d..(s + 1) * d], &b[t * d..(t + 1) * d]);
                        for i in 0..ROWS.min(h - s * ROWS) {
                            for j in 0..COLUMNS.min(w - t * COLUMNS) {
                                out[(i0 + s * ROWS + i) * n + j0 + t * COLUMNS + j] += sums[i][j];
                            }
                        }
                    }
                }
            }
        }
    }
    out
}
