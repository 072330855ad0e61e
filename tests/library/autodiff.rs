//! The graph: what is recorded, what is kept, and rules of a user's own.

use std::panic::{AssertUnwindSafe, catch_unwind};

use matchstick::prelude::*;
use matchstick::tensor::{Operation, grad_check};
use matchstick::tensor_data::TensorData;

fn leaf() -> Tensor {
    Tensor::new([1., 2., 3.]).requires_grad()
}

#[test]
fn gradients_stop_at_detach_and_no_grad() {
    let (x, unused) = (leaf(), leaf());
    let y = &x * x.detach() + no_grad(|| x.exp() * &unused);
    let grads = y.sum_all().backward();
    assert_eq!(grads[&x].to_vec::<f32>(), [1., 2., 3.]);
    assert!(grads.get(&unused).is_none() && grads.get(&y).is_none());
    assert!(!grads[&x].is_tracked() && !x.argmax(0).is_tracked() && !x.gt(0.0).is_tracked());
}

#[test]
fn backward_can_be_repeated_and_does_not_accumulate() {
    let x = leaf();
    let y = (&x * &x).sum_all();
    for _ in 0..2 {
        assert_eq!(y.backward()[&x].to_vec::<f32>(), [2., 4., 6.]);
    }
}

#[test]
fn a_gradient_returns_to_its_leafs_type_and_device() {
    let x = leaf();
    let y = x.to_dtype(DType::F64).to_device(Device::Naive);
    let grad = (&y * &y).sum_all().backward()[&x].clone();
    assert_eq!(
        (grad.dtype(), grad.device(), grad.to_vec::<f32>()),
        (DType::F32, Device::Cpu, vec![2., 4., 6.])
    );
}

#[test]
fn a_third_derivative_is_right() {
    let x = Tensor::new(0.5).requires_grad();
    let third = (0..3).fold(x.sin(), |y, _| y.backward_with_graph()[&x].clone());
    assert!((third.item() + 0.5_f64.cos()).abs() < 1e-6);
}

#[test]
fn settings_nest_and_are_restored_after_a_panic() {
    let x = leaf();
    no_grad(|| {
        no_grad(|| ());
        assert!(!x.exp().is_tracked());
    });
    assert!(catch_unwind(|| no_grad(|| with_device(Device::Naive, || panic!("inside")))).is_err());
    assert!(x.exp().is_tracked());
    assert_eq!(Device::current(), Device::Cpu);

    let broken = Operation::new("broken", x.detach())
        .rule(&x, |_| panic!("in a rule"))
        .finish();
    assert!(catch_unwind(AssertUnwindSafe(|| broken.sum_all().backward())).is_err());
    assert!(x.exp().is_tracked());
}

/// `x` squared, with `rule` given the upstream gradient and `x`.
fn square(x: &Tensor, rule: fn(&Tensor, &Tensor) -> Tensor) -> Tensor {
    let saved = x.clone();
    Operation::new("square", x * x)
        .rule(x, move |grad| rule(grad, &saved))
        .finish()
}

#[test]
fn grad_check_accepts_only_the_right_rule() {
    let check = |rule| {
        grad_check(
            |inputs| square(&inputs[1], rule),
            &[Tensor::arange(0..2), leaf()],
        )
    };
    assert_eq!(check(|grad, x| grad * x * 2.0), Ok(()));
    assert!(check(|_, x| x * 2.0).is_err());
    assert!(check(|grad, x| grad.flip(0) * x * 2.0).is_err());
    assert!(check(|grad, _| grad * f64::NAN).is_err());
    let error = check(|grad, x| grad * (x + 1.0)).unwrap_err();
    assert_eq!((error.input, error.element), (1, 1));
    assert!((error.computed / error.estimated - 0.75).abs() < 1e-6);
}

#[test]
fn grad_check_notices_a_cut_graph_and_an_infinite_jump() {
    assert!(grad_check(|inputs| inputs[0].detach(), &[leaf()]).is_err());
    let jump = |inputs: &[Tensor]| inputs[0].masked_fill(&inputs[0].gt(3.0), f64::INFINITY);
    assert_eq!(grad_check(jump, &[leaf()]).unwrap_err().element, 2);
}

#[test]
fn a_custom_rule_has_second_derivatives_unless_it_detaches() {
    let check = |rule| {
        let slope =
            |x: &[Tensor]| square(&x[0], rule).sum_all().backward_with_graph()[&x[0]].clone();
        grad_check(slope, &[leaf()])
    };
    assert_eq!(check(|grad, x| grad * x * 2.0), Ok(()));
    assert!(check(|grad, x| grad * x.detach() * 2.0).is_err());
}

#[test]
#[should_panic = "the rule for square gave a gradient of f32 [] on cpu to an input of f32 [3] on cpu"]
fn a_rule_that_gives_the_wrong_shape_is_named() {
    square(&leaf(), |grad, _| grad.sum_all())
        .sum_all()
        .backward();
}

/// Whether anything else holds the storage of `data`. `set` copies it only if so.
fn is_held(mut data: TensorData<f32>) -> bool {
    let address = data.storage().as_ptr();
    data.set(&[0, 0], 0.0).unwrap();
    data.storage().as_ptr() != address
}

/// Whether the graph behind `operation` keeps the values of its input, and those of its output.
fn keeps(operation: impl Fn(&Tensor) -> Tensor) -> (bool, bool) {
    let x = Tensor::ones([2, 2]).requires_grad();
    let y = operation(&x);
    let (input, output, total) = (x.to_data(), y.to_data(), y.sum_all());
    drop((x, y));
    assert!(total.is_tracked());
    (is_held(input), is_held(output))
}

#[test]
fn a_node_keeps_only_what_its_rule_needs() {
    let constant = Tensor::ones([2, 2]);
    assert_eq!(keeps(|x| x + x), (false, false));
    assert_eq!(keeps(|x| x * &constant), (false, false));
    assert_eq!(keeps(|x| x / 2.0), (false, false));
    assert_eq!(keeps(|x| x.matmul(&constant)), (false, false));
    assert_eq!(
        keeps(|x| x.transpose(0, 1).flip(0).pad(&[(1, 1)])),
        (false, false)
    );
    assert_eq!(keeps(|x| x.clamp(0.0, 2.0)), (false, false));
    assert_eq!(keeps(Tensor::exp), (false, true));
    assert_eq!(keeps(Tensor::relu), (false, true));
    assert_eq!(keeps(Tensor::log), (true, false));
    assert_eq!(keeps(|x| x * x), (true, false));
}

#[test]
fn a_dropped_graph_frees_its_values() {
    let y = Tensor::ones([2, 2]).requires_grad().exp();
    let (output, grads) = (y.to_data(), (&y * &y).sum_all().backward_with_graph());
    drop((y, grads));
    assert!(!is_held(output));
}
