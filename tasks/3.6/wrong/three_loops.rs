//! Mistake: is the three plain loops
//! Message: no faster than three loops

fn multiply<T: Entry>(
    [m, k, n]: [usize; 3],
    [rows, depth, columns]: [usize; 3],
    left: impl Fn(usize, usize) -> T,
    right: impl Fn(usize, usize) -> T,
) -> Vec<T> {
    let mut product = vec![T::zero(); m * n];
    for i in 0..m {
        for j in 0..n {
            for step in 0..k {
                product[i * n + j] += left(i, step) * right(step, j);
            }
        }
    }
    product
}
