//! Activations composed from other operations, so that they need no rules of their own.

use super::{Int, Tensor, keepdim};

impl Tensor {
    /// Each element if it is positive, and otherwise that element times `slope`.
    #[track_caller]
    pub fn leaky_relu(&self, slope: f64) -> Tensor {
        self.gt(0.0).if_else(self, self * slope)
    }

    /// Each element times its [`sigmoid`](Self::sigmoid).
    #[track_caller]
    pub fn silu(&self) -> Tensor {
        self * self.sigmoid()
    }

    /// Each element times the chance that a standard normal draw is below it.
    #[track_caller]
    pub fn gelu(&self) -> Tensor {
        self * self.normal_cdf()
    }

    /// The approximation of [`gelu`](Self::gelu) by tanh that GPT-2 uses.
    #[track_caller]
    pub fn gelu_tanh(&self) -> Tensor {
        let x = self.floats();
        let inner = (&x + &x * &x * &x * 0.044715) * std::f64::consts::FRAC_2_PI.sqrt();
        x * 0.5 * (inner.tanh() + 1.0)
    }

    /// The exponentials of the elements, scaled to add up to 1 along `axis`.
    ///
    /// ```
    /// # use matchstick::prelude::*;
    /// assert_eq!(Tensor::new([1000., 1000.]).softmax(0).to_vec::<f32>(), [0.5, 0.5]);
    /// ```
    #[track_caller]
    pub fn softmax(&self, axis: impl Int) -> Tensor {
        let axis = self.axis("take the softmax of", axis);
        let weights = self.below_maximum(axis).exp();
        &weights / weights.sum(keepdim(axis))
    }

    /// The logarithm of the [`softmax`](Self::softmax), finite even where that rounds to 0.
    #[track_caller]
    pub fn log_softmax(&self, axis: impl Int) -> Tensor {
        let axis = self.axis("take the log-softmax of", axis);
        let shifted = self.below_maximum(axis);
        &shifted - shifted.exp().sum(keepdim(axis)).log()
    }

    /// Shifts the largest element to 0, so that exp cannot overflow. A softmax does not notice the
    /// shift, so no gradient need flow through it.
    #[track_caller]
    fn below_maximum(&self, axis: usize) -> Tensor {
        let x = self.floats();
        if x.size() == 0 {
            x
        } else {
            &x - x.detach().amax(keepdim(axis))
        }
    }
}
