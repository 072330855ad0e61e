//! Mistake: negates the wrong operand
//! Message: operands are reversed

impl Scalar {
    pub fn subtract(&self, other: &Scalar) -> Scalar {
        -self + other
    }
}
