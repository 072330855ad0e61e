//! Mistake: walks the tree again, and forgets ties
//! Message: just what `named_parameters`

pub trait Module<T: ParameterValue> {
    fn parameters(&self) -> Vec<Parameter<T>> {
        let mut found: Vec<_> = self
            .own_parameters()
            .into_iter()
            .map(|(_, parameter)| parameter)
            .collect();
        for (_, child) in self.children() {
            found.extend(child.parameters());
        }
        found
    }
}
