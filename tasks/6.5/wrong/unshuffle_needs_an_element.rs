//! Mistake: shuffles by the count of elements, even when that is 0
//! Message: no whole element

pub fn unshuffle(shuffled: &[u8], width: usize) -> Vec<u8> {
    let count = shuffled.len() / width;
    let (planes, tail) = shuffled.split_at(count * width);
    [&shuffle(planes, count), tail].concat()
}
