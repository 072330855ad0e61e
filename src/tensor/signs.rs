//! `+`, `-`, `*` and `/` between tensors, references to them and numbers.

use std::ops::{Add, Div, Mul, Neg, Sub};

use super::{Operand, Tensor, arithmetic};

macro_rules! sign {
    ($sign:ident, $method:ident) => {
        sign!($sign, $method, Tensor);
        sign!($sign, $method, &Tensor);
    };
    ($sign:ident, $method:ident, $tensor:ty) => {
        impl<R: Into<Operand>> $sign<R> for $tensor {
            type Output = Tensor;
            #[track_caller]
            fn $method(self, other: R) -> Tensor {
                arithmetic::$method(&self, &other.into().beside(&self))
            }
        }

        impl $sign<$tensor> for f64 {
            type Output = Tensor;
            #[track_caller]
            fn $method(self, other: $tensor) -> Tensor {
                arithmetic::$method(&Operand::from(self).beside(&other), &other)
            }
        }
    };
}

sign!(Add, add);
sign!(Sub, sub);
sign!(Mul, mul);
sign!(Div, div);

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
