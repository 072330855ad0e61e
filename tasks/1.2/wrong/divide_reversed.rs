//! Mistake: inverts the wrong operand
//! Message: operands are reversed

impl Scalar {
    pub fn divide(&self, other: &Scalar) -> Scalar {
        self.inv() * other
    }
}
