//! Declaring a module, without listing its parameters by hand.

use super::copy::{copied_buffer, copied_module, copied_parameter};
use super::{CrossEntropyLoss, RecurrentOptions};
use crate::module::{Buffer, ModeCell, Module, Parameter};
use crate::tensor::{ConvOptions, Interpolation, Mask, Tensor};
use crate::tensor_ops::{DType, Device};

/// Declares a struct, and makes it a [`Module`] of whatever its fields hold.
///
/// Parameters, buffers and modules are listed under their fields' names. Those in a `Vec`, an array
/// or a tuple are under `name.0`, `name.1` and so on, and those in a map under `name.key`. A
/// [`ModeCell`] follows `train` and `eval`. Each field's type must be a [`Field`]. A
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
                    use $crate::nn::Fallback as _;
                    $crate::nn::boxed($name {
                        $($field: {
                            let original = $crate::nn::Original(&self.$field);
                            original.copied(original.cloned())
                        }),*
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

/// What a module's [`Field`]s hold, with their names.
#[derive(Default)]
#[non_exhaustive]
pub struct Parts<'a> {
    /// What training changes.
    pub parameters: Vec<(String, Parameter<Tensor>)>,
    /// What is saved, and not trained.
    pub buffers: Vec<(String, Buffer<Tensor>)>,
    /// The modules directly below.
    pub children: Vec<(String, &'a dyn Module<Tensor>)>,
    /// What `train` and `eval` set.
    pub modes: Vec<&'a ModeCell>,
}

/// A type that a field of [`define_module!`](crate::define_module) may have.
///
/// For settings of your own that hold no parameters, write `impl Field for Settings {}`. That is
/// not assumed of every type, so that no parameter is left untrained in silence.
#[diagnostic::on_unimplemented(
    message = "a module does not know what a field of `{Self}` holds",
    note = "if it holds no parameters, write `impl matchstick::nn::Field for {Self} {{}}`"
)]
pub trait Field {
    /// Adds what this field holds to `parts`, under `name`. By default it holds nothing.
    fn add_to<'a>(&'a self, _name: &str, _parts: &mut Parts<'a>) {}

    /// This field for a [deep copy](super::Model::deep_copy), made of the duplicates of its parts.
    /// By default there is none, and a field that holds no parts is then cloned, if it can be.
    fn duplicate(&self) -> Option<Self>
    where
        Self: Sized + 'static,
    {
        None
    }
}

#[diagnostic::do_not_recommend]
impl<M: Module<Tensor>> Field for M {
    fn add_to<'a>(&'a self, name: &str, parts: &mut Parts<'a>) {
        parts.children.push((name.into(), self));
    }

    fn duplicate(&self) -> Option<Self>
    where
        Self: 'static,
    {
        Some(copied_module(self))
    }
}

impl Field for Parameter<Tensor> {
    fn add_to(&self, name: &str, parts: &mut Parts) {
        parts.parameters.push((name.into(), self.clone()));
    }

    fn duplicate(&self) -> Option<Self> {
        Some(copied_parameter(self))
    }
}

impl Field for Tensor {
    fn add_to(&self, name: &str, _parts: &mut Parts) {
        assert!(
            !self.is_tracked(),
            "cannot train the field `{name}`, a tensor that is tracked (`requires_grad`) and not a \
             parameter: make it a `Parameter<Tensor>`, or `detach` it if it is a constant"
        );
    }

    fn duplicate(&self) -> Option<Self> {
        Some(self.clone())
    }
}

impl Field for Buffer<Tensor> {
    fn add_to(&self, name: &str, parts: &mut Parts) {
        parts.buffers.push((name.into(), self.clone()));
    }

    fn duplicate(&self) -> Option<Self> {
        Some(copied_buffer(self))
    }
}

impl Field for ModeCell {
    fn add_to<'a>(&'a self, _name: &str, parts: &mut Parts<'a>) {
        parts.modes.push(self);
    }

    fn duplicate(&self) -> Option<Self> {
        let copy = Self::default();
        copy.set(self.get());
        Some(copy)
    }
}

impl<F: Field> Field for Option<F> {
    fn add_to<'a>(&'a self, name: &str, parts: &mut Parts<'a>) {
        self.iter().for_each(|field| field.add_to(name, parts));
    }

    fn duplicate(&self) -> Option<Self>
    where
        Self: 'static,
    {
        self.as_ref()
            .map_or(Some(None), |field| field.duplicate().map(Some))
    }
}

impl<F: Field> Field for [F] {
    fn add_to<'a>(&'a self, name: &str, parts: &mut Parts<'a>) {
        for (number, field) in self.iter().enumerate() {
            field.add_to(&format!("{name}.{number}"), parts);
        }
    }
}

impl<F: Field> Field for Vec<F> {
    fn add_to<'a>(&'a self, name: &str, parts: &mut Parts<'a>) {
        self[..].add_to(name, parts);
    }

    fn duplicate(&self) -> Option<Self>
    where
        Self: 'static,
    {
        self.iter().map(F::duplicate).collect()
    }
}

impl<F: Field, const N: usize> Field for [F; N] {
    fn add_to<'a>(&'a self, name: &str, parts: &mut Parts<'a>) {
        self[..].add_to(name, parts);
    }

    fn duplicate(&self) -> Option<Self>
    where
        Self: 'static,
    {
        let fields: Option<Vec<F>> = self.iter().map(F::duplicate).collect();
        fields?.try_into().ok()
    }
}

macro_rules! settings {
    ($($type:ty),*) => {$(
        impl Field for $type {
            fn duplicate(&self) -> Option<Self> {
                Some(self.to_owned())
            }
        }
    )*};
}

settings!(
    bool, u8, u32, u64, usize, i32, i64, isize, f32, f64, String, &str
);
settings!(
    Mask,
    Interpolation,
    RecurrentOptions,
    CrossEntropyLoss,
    DType,
    Device
);

impl Field for fn(&Tensor) -> Tensor {
    fn duplicate(&self) -> Option<Self> {
        Some(*self)
    }
}

impl<const N: usize> Field for ConvOptions<N> {
    fn duplicate(&self) -> Option<Self> {
        Some(*self)
    }
}
