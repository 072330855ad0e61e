//! Mistake: gives the last rank all that does not divide
//! Message: when the length does not divide

pub fn shard(length: usize, rank: usize, ranks: usize) -> Range<usize> {
    let size = length / ranks;
    rank * size..if rank + 1 == ranks {
        length
    } else {
        (rank + 1) * size
    }
}
