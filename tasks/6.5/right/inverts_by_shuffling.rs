//! Keeps a list for each plane, undoes a shuffle with another, and gives the usual NaN.

pub fn shuffle(bytes: &[u8], width: usize) -> Vec<u8> {
    let (mut planes, elements) = (vec![Vec::new(); width], bytes.chunks_exact(width));
    planes.push(elements.remainder().to_vec());
    for element in elements {
        for (plane, &byte) in planes.iter_mut().zip(element) {
            plane.push(byte);
        }
    }
    planes.concat()
}

pub fn unshuffle(shuffled: &[u8], width: usize) -> Vec<u8> {
    let count = shuffled.len() / width;
    let (planes, tail) = shuffled.split_at(count * width);
    [&shuffle(planes, count.max(1)), tail].concat()
}

pub fn truncate(x: f32, kept: u32) -> f32 {
    match kept {
        _ if x.is_nan() => f32::NAN,
        23.. => x,
        _ => f32::from_bits(x.to_bits() - x.to_bits() % (1 << (23 - kept))),
    }
}
