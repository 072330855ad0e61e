//! Mistake: stores the exponent without its bias
//! Message: holds n + 127

fn power_of_two(n: i32) -> f32 {
    f32::from_bits(n.cast_unsigned() << 23)
}
