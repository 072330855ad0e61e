//! Mistake: slices from a place past the end when there is no whole element
//! Message: no whole element

pub fn shuffle(bytes: &[u8], width: usize) -> Vec<u8> {
    let (count, mut out) = (bytes.len() / width, Vec::new());
    for place in 0..width {
        out.extend(bytes[place..].iter().step_by(width).take(count));
    }
    out.extend(&bytes[count * width..]);
    out
}
