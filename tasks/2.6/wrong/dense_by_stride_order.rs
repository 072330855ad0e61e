//! Mistake: judges by whether the strides fall
//! Message: falling strides

pub fn is_dense(shape: &[usize], strides: &[usize]) -> bool {
    strides.is_sorted_by(|outer, inner| outer >= inner)
}
