//! Boxes, maps and tuples as the fields of a module.

use std::any::Any;
use std::collections::{BTreeMap, HashMap};
use std::fmt::Display;
use std::hash::{BuildHasher, Hash};

use super::copy::copied_box;
use super::{Field, Parts, boxed};
use crate::module::{Buffer, Mode, Module, Parameter};
use crate::tensor::Tensor;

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
        #[diagnostic::do_not_recommend]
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
