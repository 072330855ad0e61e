//! Mistake: forgets the size that opens a run
//! Message: starts a new run

pub fn buckets(sizes: &[usize], limit: usize) -> Vec<Range<usize>> {
    let (mut runs, mut total) = (Vec::<Range<usize>>::new(), 0);
    for (position, &size) in sizes.iter().enumerate() {
        total += size;
        match runs.last_mut() {
            Some(run) if total <= limit => run.end += 1,
            _ => {
                runs.push(position..position + 1);
                total = 0;
            }
        }
    }
    runs
}
