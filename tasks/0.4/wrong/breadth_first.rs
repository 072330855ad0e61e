//! Mistake: lists the tree level by level
//! Message: order is wrong

pub trait Module<T: ParameterValue> {
    fn named_parameters(&self) -> Vec<(String, Parameter<T>)> {
        let mut found = self.own_parameters();
        for (prefix, child) in self.children() {
            for (path, parameter) in child.named_parameters() {
                found.push((format!("{prefix}.{path}"), parameter));
            }
        }
        found.sort_by_key(|(path, _)| path.matches('.').count());
        let mut seen = std::collections::HashSet::new();
        found.retain(|(_, parameter)| seen.insert(parameter.id()));
        found
    }
}
