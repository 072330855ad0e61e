//! Written by a model from the book alone, with no sight of the reference.

impl Module {
    fn named_parameters(&self) -> Vec<(String, Parameter<T>)> {
        use std::collections::HashSet;
        let mut all = self.own_parameters();
        for (child_name, child) in self.children() {
            for (name, parameter) in child.named_parameters() {
                all.push((format!("{child_name}.{name}"), parameter));
            }
        }
        let mut seen = HashSet::new();
        all.retain(|(_, parameter)| seen.insert(parameter.id()));
        all
    }

    fn parameters(&self) -> Vec<Parameter<T>> {
        self.named_parameters()
            .into_iter()
            .map(|(_, p)| p)
            .collect()
    }
}
