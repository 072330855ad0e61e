//! Derivatives of functions, gradients in the middle of a graph, and sums of gradients.

use matchstick::prelude::*;
use matchstick::tensor::grad_check;
use matchstick::tensor::transforms::{hessian, jacobian, jvp, vjp};

fn random(shape: &[usize]) -> Tensor {
    Tensor::randn(shape).to_dtype(DType::F64)
}

#[track_caller]
fn assert_near(got: &Tensor, expected: &Tensor) {
    assert_eq!(got.shape(), expected.shape());
    assert!(
        (got - expected).norm(2, ..).item() < 1e-8,
        "{got} is not {expected}"
    );
}

#[test]
fn the_four_agree_with_differences_and_with_each_other() {
    manual_seed(0);
    let (x, weight) = (random(&[2, 3]), random(&[3, 4]));
    let (tangent, upstream) = (random(&[2, 3]), random(&[2, 4]));
    let f = |x: &Tensor| x.matmul(&weight).softmax(1);
    let along = |f: &dyn Fn(&Tensor) -> Tensor| {
        (f(&(&x + &tangent * 1e-6)) - f(&(&x - &tangent * 1e-6))) / 2e-6
    };

    let ((value, pushed), all) = (jvp(f, &x, &tangent), jacobian(f, &x));
    assert_near(&value, &f(&x));
    assert_near(&pushed, &along(&f));
    assert_near(&Tensor::einsum("abij,ij", &[&all, &tangent]), &pushed);
    let pull = |x: &Tensor| vjp(f, x, &upstream).1;
    assert_near(&Tensor::einsum("abij,ab", &[&all, &upstream]), &pull(&x));
    let second = hessian(|x| (f(x) * &upstream).sum_all(), &x);
    assert_near(
        &Tensor::einsum("abij,ij", &[&second, &tangent]),
        &along(&pull),
    );
    assert!(
        [value, pushed, all, second]
            .iter()
            .all(|it| !it.is_tracked())
    );
}

#[test]
fn results_are_differentiable_in_the_point_the_vector_and_what_is_captured() {
    manual_seed(0);
    let inputs = [random(&[3]), random(&[3]), random(&[3])];
    let all = |[x, captured, vector]: [&Tensor; 3]| {
        let f = |x: &Tensor| (x * captured.flip(0)).sin().cumsum(0);
        let parts = [
            jvp(f, x, vector).1,
            vjp(f, x, vector).1,
            jacobian(f, x),
            hessian(|x| f(x).i(1), x),
        ];
        Tensor::cat(&parts.map(|part| part.flatten(0)), 0)
    };
    grad_check(|x| all([&x[0], &x[1], &x[2]]), &inputs).unwrap();
    for alone in 0..3 {
        let pick =
            |x: &[Tensor]| all([0, 1, 2].map(|i| if i == alone { &x[0] } else { &inputs[i] }));
        grad_check(pick, &inputs[..1]).unwrap();
    }
}

#[test]
fn a_captured_tensor_is_a_constant_and_no_grad_does_not_hide_a_derivative() {
    let x = Tensor::new([2., 3.]).requires_grad();
    let slopes = no_grad(|| jacobian(|y| y * &x, &x));
    assert_eq!(
        (slopes.to_vec::<f32>(), slopes.is_tracked()),
        (vec![2., 0., 0., 3.], false)
    );
    assert_eq!(jacobian(|y| y * &x, &x).to_vec::<f32>(), [2., 0., 0., 3.]);
    assert_eq!(jacobian(|_| Tensor::ones(1), &x).to_vec::<f32>(), [0.; 2]);
    assert_eq!(hessian(Tensor::sum_all, &x).to_vec::<f32>(), [0.; 4]);
    assert_eq!(jvp(Tensor::floor, &x, &x).1.to_vec::<f32>(), [0.; 2]);
    assert_eq!(jacobian(|x| x.i(..0), &x).shape(), [0, 2]);
}

#[test]
fn a_tensor_in_the_middle_has_a_gradient_whatever_other_threads_do() {
    let x = Tensor::new([1., 2.]).requires_grad();
    let middle = &x * 3;
    let y = (middle.pow(2) + &x).sum_all();
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                for _ in 0..300 {
                    assert_eq!(y.gradient_for(&middle).to_vec::<f32>(), [6., 12.]);
                    assert_eq!(y.backward()[&x].to_vec::<f32>(), [19., 37.]);
                }
            });
        }
    });
    assert_eq!(
        y.gradient_for(&middle).gradient_for(&x).to_vec::<f32>(),
        [6., 6.]
    );
    assert_eq!(y.gradient_for(&x.exp()).to_vec::<f32>(), [0., 0.]);
}

#[test]
fn the_gradients_of_several_batches_add_up_to_those_of_the_whole() {
    manual_seed(0);
    let (model, x) = (Linear::new(3, 2), random(&[6, 3]));
    model.set_dtype(DType::F64);
    let grads = |x: &Tensor| model.forward(x).sin().sum_all().backward();
    let mut total: Gradients = x.split(2, 0).iter().map(grads).sum();
    assert_near(&total[&model.weight], &grads(&x)[&model.weight]);
    let other = Tensor::new(2.0).requires_grad();
    total += other.pow(2).backward();
    assert_eq!(total[&other].item(), 4.0);
    assert_near(&total[&model.bias], &grads(&x)[&model.bias]);
}
