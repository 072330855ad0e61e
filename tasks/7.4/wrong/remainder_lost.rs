//! Mistake: drops what does not divide
//! Message: when the length does not divide

pub fn shard(length: usize, rank: usize, ranks: usize) -> Range<usize> {
    let size = length / ranks;
    rank * size..(rank + 1) * size
}
