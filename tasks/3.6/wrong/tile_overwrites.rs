//! Mistake: keeps only the last product
//! Message: adds a product to every one

fn tile<T: Entry>(left: &[[T; ROWS]], right: &[[T; COLUMNS]]) -> [[T; COLUMNS]; ROWS] {
    let mut sums = [[T::zero(); COLUMNS]; ROWS];
    for (down, across) in left.iter().zip(right) {
        for i in 0..ROWS {
            for j in 0..COLUMNS {
                sums[i][j] = down[i] * across[j];
            }
        }
    }
    sums
}
