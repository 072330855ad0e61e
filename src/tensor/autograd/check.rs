//! Checking backward rules against finite differences.

use super::graph::with_recording;
use crate::tensor::{Gradients, Tensor, no_grad};
use crate::tensor_ops::{DType, Device, with_device};

const EPSILON: f64 = 1e-6;
const TOLERANCE: f64 = 1e-5;

/// Where a backward pass and a finite difference disagree.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error(
    "for element {element} of input {input}, backward gives {computed} \
     but finite differences give {estimated}"
)]
#[non_exhaustive]
pub struct GradCheckError {
    /// Which of the inputs.
    pub input: usize,
    /// Which of its elements, in row-major order.
    pub element: usize,
    /// What the backward pass gave.
    pub computed: f64,
    /// What the central difference gave.
    pub estimated: f64,
}

/// Checks the gradients of `f` at `inputs` against central differences.
///
/// Float inputs are converted to f64 first, and others are passed on unchecked. The elements of the
/// result get uneven weights, so that a rule which ignores its upstream gradient is caught. `f`
/// runs twice for each element, so keep the inputs small, and away from corners such as relu's.
///
/// ```
/// # use matchstick::{prelude::*, tensor::grad_check};
/// let inputs = [Tensor::new([1., 2.]), Tensor::new([3., 4.])];
/// assert!(grad_check(|x| &x[0] * &x[1], &inputs).is_ok());
/// let error = grad_check(|x| &x[0] * x[1].detach(), &inputs).unwrap_err();
/// assert_eq!((error.input, error.computed), (1, 0.0));
/// ```
///
/// # Errors
///
/// At the first element where the two differ by more than `1e-5 × (1 + |estimate|)`, or either is
/// not finite.
pub fn grad_check(
    f: impl Fn(&[Tensor]) -> Tensor,
    inputs: &[Tensor],
) -> Result<(), GradCheckError> {
    let to_leaf = |x: &Tensor| match x.dtype().is_float() {
        true => x.detach().to_dtype(DType::F64).requires_grad(),
        false => x.clone(),
    };
    let leaves: Vec<Tensor> = inputs.iter().map(to_leaf).collect();
    // Recording stays on throughout, since `f` may run a backward pass of its own.
    let output = with_recording(true, || f(&leaves));
    let weights = (0..output.size())
        .map(|i| (1.0 + i as f64).sin() + 1.5)
        .collect();
    let weights = output.with_elements(weights);
    let grads = if output.is_tracked() {
        output.backward_from(&weights)
    } else {
        Gradients::default()
    };

    for (input, leaf) in leaves
        .iter()
        .enumerate()
        .filter(|(_, leaf)| leaf.is_tracked())
    {
        let gradient = grads
            .get(leaf)
            .cloned()
            .unwrap_or_else(|| leaf.zeros_like());
        for (element, computed) in gradient.to_vec::<f64>().into_iter().enumerate() {
            let moved_by = |step: f64| {
                let (mut moved, mut values) = (leaves.clone(), leaf.to_vec::<f64>());
                values[element] += step;
                moved[input] = leaf.with_elements(values).requires_grad();
                let output = with_recording(true, || f(&moved));
                no_grad(|| (output * &weights).sum_all().item())
            };
            let estimated = (moved_by(EPSILON) - moved_by(-EPSILON)) / (2.0 * EPSILON);
            let agree = (computed - estimated).abs() <= TOLERANCE * (1.0 + estimated.abs());
            if !agree || estimated.is_infinite() {
                return Err(GradCheckError {
                    input,
                    element,
                    computed,
                    estimated,
                });
            }
        }
    }
    Ok(())
}

impl Tensor {
    /// Other elements, in this tensor's shape, type and device.
    fn with_elements(&self, elements: Vec<f64>) -> Tensor {
        // The default device may be a GPU, which has no f64.
        with_device(Device::Cpu, || Tensor::from_vec(elements, self.shape()))
            .to_device(self.device)
            .to_dtype(self.dtype())
    }
}
