//! Activation functions. Where no kernel does one whole, it is composed, and so needs no rule of its own.

use crate::tensor::Tensor;
use crate::tensor_ops::Formula;

impl Tensor {
    /// Each element if it is positive, and otherwise that element times `slope`.
    #[track_caller]
    pub fn leaky_relu(&self, slope: f64) -> Tensor {
        self.apply(Formula::LeakyRelu(slope), move |x| {
            x.gt(0.0).if_else(x, x * slope)
        })
    }

    /// The sigmoid linear unit (SiLU), or swish: each element times its [`sigmoid`](Self::sigmoid).
    #[track_caller]
    pub fn silu(&self) -> Tensor {
        self.apply(Formula::Silu, |x| x * x.sigmoid())
    }

    /// The Gaussian error linear unit (GELU): each element times the probability that a standard
    /// normal draw is below it.
    #[track_caller]
    pub fn gelu(&self) -> Tensor {
        self.apply(Formula::Gelu, |x| x * x.normal_cdf())
    }

    /// The approximation of [`gelu`](Self::gelu) by tanh that GPT-2 uses.
    #[track_caller]
    pub fn gelu_tanh(&self) -> Tensor {
        self.floats().apply(Formula::GeluTanh, |x| {
            let inner = (x + x * x * x * 0.044715) * std::f64::consts::FRAC_2_PI.sqrt();
            x * 0.5 * (inner.tanh() + 1.0)
        })
    }
}
