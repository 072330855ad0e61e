//! A model as text.

use super::{Conv1d, Conv2d, Gru, Layer, Linear, Lstm, MultiheadAttention, Sequential};
use crate::module::{Module, Parameter};
use crate::tensor::Tensor;

pub(super) fn summary(model: &(impl Module<Tensor> + ?Sized)) -> String {
    let mut text = String::new();
    write_tree(model, "  ", &mut text);
    let count = |wanted: fn(&Parameter<Tensor>) -> bool| -> usize {
        let parameters = model.parameters().into_iter().filter(wanted);
        parameters.map(|it| it.value().size()).sum()
    };
    match (count(|_| true), count(Parameter::is_frozen)) {
        (1, 0) => text + "1 parameter",
        (all, 0) => format!("{text}{all} parameters"),
        (all, frozen) => format!("{text}{all} parameters, {frozen} frozen"),
    }
}

fn write_tree(module: &(impl Module<Tensor> + ?Sized), indent: &str, text: &mut String) {
    // Without the path before it, or the type arguments after.
    let path = module.type_name().split('<').next().unwrap_or_default();
    text.push_str(path.rsplit("::").next().unwrap_or_default());
    let describe = |(name, it): (_, Parameter<Tensor>)| format!("{name} {:?}", it.value().shape());
    let own = Vec::from_iter(module.own_parameters().into_iter().map(describe));
    if !own.is_empty() {
        text.push_str(&format!("({})", own.join(", ")));
    }
    text.push('\n');
    for (name, child) in module.children() {
        text.push_str(&format!("{indent}{name}: "));
        write_tree(child, &format!("{indent}  "), text);
    }
}

macro_rules! prints_summary {
    ($($module:ty),*) => {$(
        impl std::fmt::Display for $module {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(&super::Model::summary(self))
            }
        }
    )*};
}
pub(super) use prints_summary;

prints_summary!(
    Linear,
    Conv1d,
    Conv2d,
    MultiheadAttention,
    Lstm,
    Gru,
    Sequential
);
prints_summary!(dyn Layer + '_, dyn Module<Tensor> + '_);
