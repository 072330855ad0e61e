//! Mistake: puts the children in one mode, whichever was asked for
//! Message: that was asked for

pub trait Module<T: ParameterValue> {
    fn set_mode(&self, mode: Mode) {
        self.set_own_mode(mode);
        for (_, child) in self.children() {
            child.eval();
        }
    }
}
