//! Mistake: keeps the left term's tangent
//! Message: either term

impl Add for Dual {
    fn add(self, other: Dual) -> Dual {
        Dual::new(self.value + other.value, self.tangent)
    }
}
