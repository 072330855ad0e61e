//! Mistake: never looks at the children
//! Message: every one of `children`

pub trait Module<T: ParameterValue> {
    fn named_parameters(&self) -> Vec<(String, Parameter<T>)> {
        self.own_parameters()
    }
}
