//! Mistake: lists a module's own parameters last
//! Message: order is wrong

pub trait Module<T: ParameterValue> {
    fn named_parameters(&self) -> Vec<(String, Parameter<T>)> {
        let mut found = Vec::new();
        for (prefix, child) in self.children() {
            for (path, parameter) in child.named_parameters() {
                found.push((format!("{prefix}.{path}"), parameter));
            }
        }
        found.extend(self.own_parameters());
        let mut seen = std::collections::HashSet::new();
        found.retain(|(_, parameter)| seen.insert(parameter.id()));
        found
    }
}
