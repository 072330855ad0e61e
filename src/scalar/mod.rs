//! Automatic differentiation of single numbers.
//!
//! A [`Scalar`] remembers how it was computed, so that one pass back over that record gives the
//! derivative of a result with respect to every input. This is *reverse mode*:
//!
//! ```
//! use matchstick::scalar::Scalar;
//!
//! let (x, y) = (Scalar::new(3.0), Scalar::new(4.0));
//! let grads = (&x * &x + &x * &y).backward();
//! assert_eq!((grads.of(&x), grads.of(&y)), (10.0, 3.0));
//! ```
//!
//! A [`Dual`] carries one derivative along as it goes, which is *forward mode*. And
//! [`central_difference`] estimates a derivative from values alone, to check either.

mod backward;
mod chain_rule;
mod difference;
mod dual;
mod forward;
mod gradients;
mod graph;
mod overloads;

pub use backward::topological_order;
pub use difference::central_difference;
pub use dual::{Dual, forward_derivative};
pub use gradients::Gradients;
pub use graph::{Op, Scalar};
