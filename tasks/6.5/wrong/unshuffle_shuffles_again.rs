//! Mistake: takes the shuffle for its own inverse
//! Message: the other direction

pub fn unshuffle(shuffled: &[u8], width: usize) -> Vec<u8> {
    shuffle(shuffled, width)
}
