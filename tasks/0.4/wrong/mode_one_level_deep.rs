//! Mistake: tells each child alone
//! Message: does not pass the mode on

pub trait Module<T: ParameterValue> {
    fn set_mode(&self, mode: Mode) {
        self.set_own_mode(mode);
        for (_, child) in self.children() {
            child.set_own_mode(mode);
        }
    }
}
