//! Declaring a module, without listing its parameters by hand.

/// Declares a struct, and makes it a [`Module`](crate::module::Module) of whatever its fields hold.
///
/// Parameters, buffers and modules are listed under their fields' names. Those in a `Vec`, an array
/// or a tuple are under `name.0`, `name.1` and so on, and those in a map under `name.key`. A
/// `ModeCell` follows `train` and `eval`. Each field's type must be a [`Field`](crate::nn::Field). A
/// plain `Tensor` is a constant, which is neither trained nor saved, so listing the parameters panics
/// if it is tracked. The struct has named fields, and no type parameters. It prints as its
/// [`summary`](crate::nn::Model::summary).
///
/// ```
/// use matchstick::prelude::*;
///
/// define_module! {
///     struct Gated {
///         gates: Vec<Linear>,
///         gain: Parameter<Tensor>,
///         width: usize,
///     }
/// }
///
/// let gain = Parameter::new(Tensor::ones([4]));
/// let gated = Gated { gates: vec![Linear::new(4, 4)], gain, width: 4 };
/// let names: Vec<_> = gated.named_parameters().into_iter().map(|(name, _)| name).collect();
/// assert_eq!(names, ["gain", "gates.0.weight", "gates.0.bias"]);
/// ```
#[macro_export]
macro_rules! define_module {
    (
        $(#[$attribute:meta])*
        $visibility:vis struct $name:ident {
            $($(#[$field_attribute:meta])* $field_visibility:vis $field:ident: $type:ty),* $(,)?
        }
    ) => {
        $(#[$attribute])*
        $visibility struct $name {
            $($(#[$field_attribute])* $field_visibility $field: $type),*
        }

        const _: () = {
            fn parts(_module: &$name) -> $crate::nn::Parts<'_> {
                #[allow(unused_mut)]
                let mut parts = $crate::nn::Parts::default();
                $(
                    let name = stringify!($field).trim_start_matches("r#");
                    $crate::nn::Field::add_to(&_module.$field, name, &mut parts);
                )*
                parts
            }

            impl $crate::module::Module<$crate::tensor::Tensor> for $name {
                fn own_parameters(
                    &self,
                ) -> Vec<(String, $crate::module::Parameter<$crate::tensor::Tensor>)> {
                    parts(self).parameters
                }

                fn own_buffers(
                    &self,
                ) -> Vec<(String, $crate::module::Buffer<$crate::tensor::Tensor>)> {
                    parts(self).buffers
                }

                fn children(
                    &self,
                ) -> Vec<(String, &dyn $crate::module::Module<$crate::tensor::Tensor>)> {
                    parts(self).children
                }

                fn set_own_mode(&self, mode: $crate::module::Mode) {
                    parts(self).modes.iter().for_each(|cell| cell.set(mode));
                }

                fn boxed_copy(&self) -> ::std::option::Option<::std::boxed::Box<dyn ::std::any::Any>> {
                    #[allow(unused_imports)]
                    use $crate::nn::{ByClone as _, ByField as _};
                    $crate::nn::boxed($name {
                        $($field: (&$crate::nn::Original(&self.$field)).copy()),*
                    })
                }
            }

            impl ::std::fmt::Display for $name {
                fn fmt(&self, f: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                    f.write_str(&$crate::nn::Model::summary(self))
                }
            }
        };
    };
}
