//! What a user of PyTorch reaches for, and the library composes from other operations.

use matchstick::prelude::*;
use matchstick::profile::profile;
use matchstick::tensor::grad_check;

#[test]
fn unbind_and_chunk_undo_joining() {
    manual_seed(0);
    for length in 1..8 {
        let x = Tensor::randn([2, length, 6]);
        assert_eq!(
            Tensor::stack(&x.unbind(-2), 1).to_vec::<f32>(),
            x.to_vec::<f32>()
        );
        assert_eq!(
            Tensor::cat(&x.chunk::<3>(2), 2).to_vec::<f32>(),
            x.to_vec::<f32>()
        );
    }
    assert!(Tensor::ones([0, 2]).unbind(0).is_empty());
    let product = |x: &[Tensor]| x[0].unbind(1).into_iter().reduce(|a, b| a * b).unwrap();
    grad_check(product, &[Tensor::randn([2, 5])]).unwrap();
}

#[test]
fn the_gradient_through_unbind_is_not_quadratic() {
    let bytes = |length: usize| {
        let steps = Tensor::ones([length, 16]).requires_grad().unbind(0);
        let total = steps.into_iter().reduce(|a, b| a + b).unwrap().sum_all();
        let (_, report) = profile(|| total.backward());
        report.rows().iter().map(|row| row.bytes).sum::<u64>()
    };
    assert!(bytes(512) < 16 * bytes(64));
}

#[test]
fn draws_follow_their_weights() {
    manual_seed(0);
    let draws = Tensor::new([[1., 0., 3.], [0., 5., 0.]]).multinomial(4000);
    let shares = [0, 1, 2].map(|class| (draws.eq(class).sum(1) / 4000).to_vec::<f64>());
    assert_eq!(shares[1], [0., 1.]);
    assert!((shares[0][0] - 0.25).abs() < 0.03 && (shares[2][0] - 0.75).abs() < 0.03);

    let mut order = Tensor::randperm(20).to_vec::<i64>();
    assert!(!order.is_sorted());
    order.sort();
    assert_eq!(order, Vec::from_iter(0..20));
}

#[test]
fn whole_numbers_and_parameters_are_operands() {
    let ids = 10 - Tensor::arange(0..3) * 2;
    assert_eq!(
        (ids.dtype(), ids.to_vec::<i64>()),
        (DType::I64, vec![10, 8, 6])
    );
    let (gain, before) = (Parameter::new(Tensor::new(3.0)), Tensor::new([1., 2.]));
    let mut x = before.pow(2);
    x *= &gain;
    x -= 1;
    x /= &before;
    x += 0.5;
    assert_eq!((x.dtype(), x.to_vec::<f32>()), (DType::F32, vec![2.5, 6.]));
    assert_eq!(x.sum_all().backward()[&gain].item(), 3.0);
}

#[test]
fn a_derivative_that_vanishes_is_zeros() {
    let t = Tensor::new([1., 2.]).requires_grad();
    let speed = (2 * &t).gradient_for(&t);
    assert_eq!(speed.to_vec::<f32>(), [2., 2.]);
    assert_eq!(speed.gradient_for(&t).to_vec::<f32>(), [0., 0.]);
}

#[test]
fn a_chain_takes_functions_and_prints_its_shapes() {
    let model = (Sequential::new().then_fn(|x| x.flatten(1))).then(Linear::new(6, 4));
    assert_eq!(model.forward(&Tensor::ones([5, 2, 3])).shape(), [5, 4]);
    let printed = "Sequential { 1.weight: [4, 6], 1.bias: [4], .. }";
    assert_eq!(format!("{model:?}"), printed);
}
