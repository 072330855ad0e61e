//! Mistake: skips the products of a zero
//! Message: skip no product

fn tile<T: Entry>(left: &[[T; ROWS]], right: &[[T; COLUMNS]]) -> [[T; COLUMNS]; ROWS] {
    let mut sums = [[T::zero(); COLUMNS]; ROWS];
    for (down, across) in left.iter().zip(right) {
        for i in 0..ROWS {
            if down[i].is_zero() {
                continue;
            }
            for j in 0..COLUMNS {
                sums[i][j] += down[i] * across[j];
            }
        }
    }
    sums
}
