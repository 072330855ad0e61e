//! Mistake: checks the range of the exponent
//! Message: which is a branch

fn power_of_two(n: i32) -> f32 {
    assert!((-126..=127).contains(&n));
    f32::from_bits(n.wrapping_add(127).cast_unsigned() << 23)
}
