//! Mistake: takes the larger size, whatever the other is
//! Message: only a size of 1 stretches

pub fn shape_broadcast(left: &[usize], right: &[usize]) -> Result<Vec<usize>, IndexingError> {
    let (mut a, mut b) = (left.to_vec(), right.to_vec());
    while a.len() < b.len() {
        a.insert(0, 1);
    }
    while b.len() < a.len() {
        b.insert(0, 1);
    }
    Ok(a.iter().zip(&b).map(|(&a, &b)| a.max(b)).collect())
}
