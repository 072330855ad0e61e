//! Mistake: leaves out what the children hold
//! Message: just what `named_parameters`

pub trait Module<T: ParameterValue> {
    fn parameters(&self) -> Vec<Parameter<T>> {
        self.own_parameters()
            .into_iter()
            .map(|(_, parameter)| parameter)
            .collect()
    }
}
