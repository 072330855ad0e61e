//! Mistake: lists new parameters with the same values
//! Message: separate parameter

pub trait Module<T: ParameterValue> {
    fn named_parameters(&self) -> Vec<(String, Parameter<T>)> {
        let mut found = self.own_parameters();
        for (prefix, child) in self.children() {
            for (path, parameter) in child.named_parameters() {
                found.push((
                    format!("{prefix}.{path}"),
                    Parameter::new(parameter.value()),
                ));
            }
        }
        let mut seen = std::collections::HashSet::new();
        found.retain(|(_, parameter)| seen.insert(parameter.id()));
        found
    }
}
