//! Mistake: packs, and then makes one sum at a time
//! Message: with `tile`

fn multiply<T: Entry>(
    [m, k, n]: [usize; 3],
    [rows, depth, columns]: [usize; 3],
    left: impl Fn(usize, usize) -> T,
    right: impl Fn(usize, usize) -> T,
) -> Vec<T> {
    let (lefts, rights) = (
        pack::<T, 1>(m, k, left),
        pack::<T, 1>(n, k, |j, step| right(step, j)),
    );
    let mut product = vec![T::zero(); m * n];
    for i in 0..m {
        for j in 0..n {
            for step in 0..k {
                product[i * n + j] += lefts[i * k + step][0] * rights[j * k + step][0];
            }
        }
    }
    product
}
