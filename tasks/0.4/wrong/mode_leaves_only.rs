//! Mistake: tells only the modules with no children
//! Message: whether or not it has children

pub trait Module<T: ParameterValue> {
    fn set_mode(&self, mode: Mode) {
        if self.children().is_empty() {
            self.set_own_mode(mode);
        }
        for (_, child) in self.children() {
            child.set_mode(mode);
        }
    }
}
