//! Mistake: closes an empty run before an oversized first tensor
//! Message: no run is empty

pub fn buckets(sizes: &[usize], limit: usize) -> Vec<Range<usize>> {
    let (mut runs, mut start, mut total) = (Vec::new(), 0, 0);
    for (position, &size) in sizes.iter().enumerate() {
        if total + size > limit {
            runs.push(start..position);
            (start, total) = (position, 0);
        }
        total += size;
    }
    if start < sizes.len() {
        runs.push(start..sizes.len());
    }
    runs
}
