//! Mistake: lengthens the first shards without moving the rest along
//! Message: each starts where the last ended

pub fn shard(length: usize, rank: usize, ranks: usize) -> Range<usize> {
    let size = length / ranks;
    rank * size..(rank + 1) * size + usize::from(rank < length % ranks)
}
