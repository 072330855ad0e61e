//! A stack in place of recursion, and a search in place of a set.

pub trait Module<T: ParameterValue> {
    fn named_parameters(&self) -> Vec<(String, Parameter<T>)> {
        let mut all = self.own_parameters();
        let mut stack = self.children();
        stack.reverse();
        while let Some((path, module)) = stack.pop() {
            for (name, parameter) in module.own_parameters() {
                all.push((path.clone() + "." + &name, parameter));
            }
            for (name, child) in module.children().into_iter().rev() {
                stack.push((path.clone() + "." + &name, child));
            }
        }
        let mut result: Vec<(String, Parameter<T>)> = Vec::new();
        for entry in all {
            if !result.iter().any(|earlier| earlier.1.id() == entry.1.id()) {
                result.push(entry);
            }
        }
        result
    }

    fn parameters(&self) -> Vec<Parameter<T>> {
        let mut result = Vec::new();
        for entry in self.named_parameters() {
            result.push(entry.1.clone());
        }
        result
    }

    fn set_mode(&self, mode: Mode) {
        for (_, child) in self.children() {
            match mode {
                Mode::Train => child.train(),
                Mode::Eval => child.eval(),
            }
        }
        self.set_own_mode(mode);
    }
}
