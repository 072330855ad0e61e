//! Mistake: uses the minus sign, which calls subtract
//! Message: calls `subtract` again

impl Scalar {
    pub fn subtract(&self, other: &Scalar) -> Scalar {
        self - other
    }
}
