//! Mistake: composes a sigmoid whose tangent overflows
//! Message: take more care

impl Dual {
    pub fn sigmoid(self) -> Dual {
        (Dual::constant(1.0) + (-self).exp()).inv()
    }
}
