//! Mistake: finishes each sum before it begins the next
//! Message: must be the outermost

fn tile<T: Entry>(left: &[[T; ROWS]], right: &[[T; COLUMNS]]) -> [[T; COLUMNS]; ROWS] {
    let mut sums = [[T::zero(); COLUMNS]; ROWS];
    for i in 0..ROWS {
        for j in 0..COLUMNS {
            for step in 0..left.len() {
                sums[i][j] += left[step][i] * right[step][j];
            }
        }
    }
    sums
}
