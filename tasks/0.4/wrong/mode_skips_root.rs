//! Mistake: tells only the modules below
//! Message: on itself

pub trait Module<T: ParameterValue> {
    fn set_mode(&self, mode: Mode) {
        for (_, child) in self.children() {
            child.set_own_mode(mode);
            child.set_mode(mode);
        }
    }
}
