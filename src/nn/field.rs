//! What the fields of a module may be, and what each holds.

use std::any::Any;
use std::collections::{BTreeMap, HashMap};
use std::fmt::Display;
use std::hash::{BuildHasher, Hash};

use super::copy::{copied_box, copied_buffer, copied_module, copied_parameter};
use super::{CrossEntropyLoss, RecurrentOptions, boxed};
use crate::module::{Buffer, Mode, ModeCell, Module, Parameter};
use crate::tensor::{ConvOptions, Interpolation, Mask, Tensor};
use crate::tensor_ops::{DType, Device};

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

/// A box is the module inside it, even one that is known only by a trait, such as `dyn Layer`.
impl<M: Module<Tensor> + ?Sized + 'static> Module<Tensor> for Box<M> {
    fn own_parameters(&self) -> Vec<(String, Parameter<Tensor>)> {
        M::own_parameters(self)
    }

    fn own_buffers(&self) -> Vec<(String, Buffer<Tensor>)> {
        M::own_buffers(self)
    }

    fn children(&self) -> Vec<(String, &dyn Module<Tensor>)> {
        M::children(self)
    }

    fn set_own_mode(&self, mode: Mode) {
        M::set_own_mode(self, mode);
    }

    fn type_name(&self) -> &'static str {
        M::type_name(self)
    }

    fn boxed_copy(&self) -> Option<Box<dyn Any>> {
        boxed(copied_box(self))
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

impl<F: Field> Field for Box<[F]> {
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

impl<K: Display + Ord + Clone, F: Field> Field for BTreeMap<K, F> {
    fn add_to<'a>(&'a self, name: &str, parts: &mut Parts<'a>) {
        for (key, field) in self {
            field.add_to(&format!("{name}.{key}"), parts);
        }
    }

    fn duplicate(&self) -> Option<Self>
    where
        Self: 'static,
    {
        self.iter()
            .map(|(key, field)| Some((key.clone(), field.duplicate()?)))
            .collect()
    }
}

impl<K: Display + Eq + Hash + Clone, F: Field, S: BuildHasher + Default> Field
    for HashMap<K, F, S>
{
    fn add_to<'a>(&'a self, name: &str, parts: &mut Parts<'a>) {
        // Its own order differs from run to run, and from rank to rank.
        let mut named = Vec::from_iter(self.iter().map(|(key, it)| (format!("{name}.{key}"), it)));
        named.sort_by(|(a, _), (b, _)| a.cmp(b));
        for (name, field) in named {
            field.add_to(&name, parts);
        }
    }

    fn duplicate(&self) -> Option<Self>
    where
        Self: 'static,
    {
        self.iter()
            .map(|(key, field)| Some((key.clone(), field.duplicate()?)))
            .collect()
    }
}

macro_rules! tuple {
    ($($type:ident $place:tt)*) => {
        impl<$($type: Field),*> Field for ($($type,)*) {
            fn add_to<'a>(&'a self, name: &str, parts: &mut Parts<'a>) {
                $(self.$place.add_to(&format!("{name}.{}", $place), parts);)*
            }

            fn duplicate(&self) -> Option<Self>
            where
                Self: 'static,
            {
                Some(($(self.$place.duplicate()?,)*))
            }
        }
    };
}

tuple!(A 0);
tuple!(A 0 B 1);
tuple!(A 0 B 1 C 2);
tuple!(A 0 B 1 C 2 D 3);
tuple!(A 0 B 1 C 2 D 3 E 4);
tuple!(A 0 B 1 C 2 D 3 E 4 F 5);

macro_rules! settings {
    ($($type:ty),*) => {$(
        impl Field for $type {
            fn duplicate(&self) -> Option<Self> {
                Some(self.to_owned())
            }
        }
    )*};
}

settings!(bool, u8, u32, u64, usize, i32, i64, isize, f32, f64, String);
settings!(
    Mask,
    Interpolation,
    RecurrentOptions,
    CrossEntropyLoss,
    DType,
    Device
);
settings!(&str, fn(&Tensor) -> Tensor);

impl<const N: usize> Field for ConvOptions<N> {
    fn duplicate(&self) -> Option<Self> {
        Some(*self)
    }
}
