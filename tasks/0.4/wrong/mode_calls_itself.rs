//! Mistake: recurses on `self` where it means the child
//! Message: never on `self`

pub trait Module<T: ParameterValue> {
    fn set_mode(&self, mode: Mode) {
        for _ in self.children() {
            self.set_mode(mode);
        }
        self.set_own_mode(mode);
    }
}
