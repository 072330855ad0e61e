//! Mistake: asks each child for its own parameters only
//! Message: children too

pub trait Module<T: ParameterValue> {
    fn named_parameters(&self) -> Vec<(String, Parameter<T>)> {
        let mut found = self.own_parameters();
        for (prefix, child) in self.children() {
            for (path, parameter) in child.own_parameters() {
                found.push((format!("{prefix}.{path}"), parameter));
            }
        }
        let mut seen = std::collections::HashSet::new();
        found.retain(|(_, parameter)| seen.insert(parameter.id()));
        found
    }
}
