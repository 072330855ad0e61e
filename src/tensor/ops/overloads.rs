//! `+`, `-`, `*` and `/` between tensors, references to them and numbers.

use std::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign};

use super::arithmetic;
use crate::tensor::{Operand, Tensor};

macro_rules! sign {
    ($sign:ident, $method:ident, $assign:ident, $assign_method:ident) => {
        sign!($sign, $method, Tensor);
        sign!($sign, $method, &Tensor);

        /// Gives the variable a new tensor. Clones of the old one keep their elements.
        impl<R: Into<Operand>> $assign<R> for Tensor {
            #[track_caller]
            fn $assign_method(&mut self, other: R) {
                *self = arithmetic::$method(self, &other.into().beside(self));
            }
        }
    };
    ($sign:ident, $method:ident, $tensor:ty) => {
        impl<R: Into<Operand>> $sign<R> for $tensor {
            type Output = Tensor;
            #[track_caller]
            fn $method(self, other: R) -> Tensor {
                arithmetic::$method(&self, &other.into().beside(&self))
            }
        }

        sign!($sign, $method, $tensor, after f64);
        sign!($sign, $method, $tensor, after i32);
    };
    ($sign:ident, $method:ident, $tensor:ty, after $number:ty) => {
        impl $sign<$tensor> for $number {
            type Output = Tensor;
            #[track_caller]
            fn $method(self, other: $tensor) -> Tensor {
                arithmetic::$method(&Operand::from(self).beside(&other), &other)
            }
        }
    };
}

sign!(Add, add, AddAssign, add_assign);
sign!(Sub, sub, SubAssign, sub_assign);
sign!(Mul, mul, MulAssign, mul_assign);
sign!(Div, div, DivAssign, div_assign);

impl Neg for &Tensor {
    type Output = Tensor;
    #[track_caller]
    fn neg(self) -> Tensor {
        self.negated()
    }
}

impl Neg for Tensor {
    type Output = Tensor;
    #[track_caller]
    fn neg(self) -> Tensor {
        self.negated()
    }
}
