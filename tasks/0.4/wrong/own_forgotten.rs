//! Mistake: lists only what the children hold
//! Message: `own_parameters`

pub trait Module<T: ParameterValue> {
    fn named_parameters(&self) -> Vec<(String, Parameter<T>)> {
        let mut found = Vec::<(String, Parameter<T>)>::new();
        for (prefix, child) in self.children() {
            for (path, parameter) in child.named_parameters() {
                found.push((format!("{prefix}.{path}"), parameter));
            }
        }
        let mut seen = std::collections::HashSet::new();
        found.retain(|(_, parameter)| seen.insert(parameter.id()));
        found
    }
}
