//! Combining truth values: `!`, `&`, `|` and `^`, and `any` and `all`.

use std::borrow::Borrow;
use std::ops::{BitAnd, BitAndAssign, BitOr, BitOrAssign, BitXor, BitXorAssign, Not};

use crate::profile;
use crate::tensor::{Axes, Tensor};
use crate::tensor_ops::DType;

impl Tensor {
    /// Whether each element is NaN.
    #[track_caller]
    pub fn isnan(&self) -> Tensor {
        let _name = profile::operation("isnan");
        self.ne(self)
    }

    /// Whether any element along `axes` is true, or not 0.
    #[track_caller]
    pub fn any(&self, axes: impl Axes) -> Tensor {
        let _name = profile::operation("any");
        self.to_dtype(DType::Bool).floats().sum(axes).gt(0)
    }

    /// Whether all the elements along `axes` are true, or not 0.
    #[track_caller]
    pub fn all(&self, axes: impl Axes) -> Tensor {
        let _name = profile::operation("all");
        (!self.to_dtype(DType::Bool)).floats().sum(axes).eq(0)
    }

    #[track_caller]
    fn truths(&self, sign: &str) -> &Tensor {
        let dtype = self.dtype();
        assert!(
            dtype == DType::Bool,
            "cannot apply `{sign}` to a tensor of {dtype}: compare it first, as `ne(0)` does"
        );
        self
    }
}

// Arithmetic would convert truth values to i64 and back. Choosing between them does not.

#[track_caller]
fn and(x: &Tensor, y: &Tensor) -> Tensor {
    x.if_else(y, x)
}

#[track_caller]
fn or(x: &Tensor, y: &Tensor) -> Tensor {
    x.if_else(x, y)
}

#[track_caller]
fn xor(x: &Tensor, y: &Tensor) -> Tensor {
    x.if_else(!y, y)
}

macro_rules! connective {
    ($sign:literal, $by:ident, $name:ident $method:ident, $assign:ident $assign_method:ident) => {
        connective!($sign, $by, $name $method for Tensor);
        connective!($sign, $by, $name $method for &Tensor);

        impl<R: Borrow<Tensor>> $assign<R> for Tensor {
            #[track_caller]
            fn $assign_method(&mut self, other: R) {
                *self = $name::$method(&*self, other);
            }
        }
    };
    ($sign:literal, $by:ident, $name:ident $method:ident for $tensor:ty) => {
        impl<R: Borrow<Tensor>> $name<R> for $tensor {
            type Output = Tensor;
            #[track_caller]
            fn $method(self, other: R) -> Tensor {
                let _name = profile::operation(stringify!($by));
                $by(self.truths($sign), other.borrow().truths($sign))
            }
        }
    };
}

connective!("&", and, BitAnd bitand, BitAndAssign bitand_assign);
connective!("|", or, BitOr bitor, BitOrAssign bitor_assign);
connective!("^", xor, BitXor bitxor, BitXorAssign bitxor_assign);

impl Not for &Tensor {
    type Output = Tensor;
    #[track_caller]
    fn not(self) -> Tensor {
        let _name = profile::operation("not");
        self.truths("!")
            .if_else(self.number(0.0, DType::Bool), self.number(1.0, DType::Bool))
    }
}

impl Not for Tensor {
    type Output = Tensor;
    #[track_caller]
    fn not(self) -> Tensor {
        !&self
    }
}
