//! Mistake: uses `dedup`, which compares only neighbours
//! Message: listed twice

pub trait Module<T: ParameterValue> {
    fn named_parameters(&self) -> Vec<(String, Parameter<T>)> {
        let mut found = self.own_parameters();
        for (prefix, child) in self.children() {
            for (path, parameter) in child.named_parameters() {
                found.push((format!("{prefix}.{path}"), parameter));
            }
        }
        found.dedup_by_key(|(_, parameter)| parameter.id());
        found
    }
}
