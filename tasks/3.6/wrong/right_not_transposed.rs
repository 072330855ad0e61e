//! Mistake: packs the rows of the right factor, not its columns
//! Message: those of the right are its columns

fn multiply<T: Entry>(
    [m, k, n]: [usize; 3],
    [rows, depth, columns]: [usize; 3],
    left: impl Fn(usize, usize) -> T,
    right: impl Fn(usize, usize) -> T,
) -> Vec<T> {
    let cut = |length: usize, most: usize| {
        let starts = (0..length).step_by(most);
        starts.map(move |start| (start, most.min(length - start)))
    };
    let mut product = vec![T::zero(); m * n];
    for (side, width) in cut(n, columns) {
        for (front, steps) in cut(k, depth) {
            let rights = pack(width, steps, |j, step| right(side + j, front + step));
            for (top, height) in cut(m, rows) {
                let lefts = pack(height, steps, |i, step| left(top + i, front + step));
                for ((j, wide), across) in cut(width, COLUMNS).zip(rights.chunks(steps)) {
                    for ((i, high), down) in cut(height, ROWS).zip(lefts.chunks(steps)) {
                        for (row, sums) in (top + i..).zip(&tile(down, across)[..high]) {
                            let totals = &mut product[row * n + side + j..][..wide];
                            for (total, &sum) in totals.iter_mut().zip(sums) {
                                *total += sum;
                            }
                        }
                    }
                }
            }
        }
    }
    product
}
