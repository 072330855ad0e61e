//! Graphs deeper than any stack, and sums longer than an f32 can count.

use matchstick::prelude::*;
use matchstick::scalar::Scalar;
use matchstick::tensor::Operation;

const MILLION: usize = 1_000_000;

fn on_a_default_stack(work: impl FnOnce() + Send + 'static) {
    std::thread::spawn(work).join().unwrap();
}

fn chain<T: Clone>(start: &T, length: usize, step: impl Fn(T) -> T) -> T {
    (0..length).fold(start.clone(), |x, _| step(x))
}

#[test]
fn a_million_tensor_operations_run_backward_and_drop() {
    on_a_default_stack(|| {
        let x = Tensor::new(1.0).requires_grad();
        let y = chain(&x, MILLION, |y| y + &x);
        assert_eq!(y.backward()[&x].item(), 1_000_001.0);
    });
}

#[test]
fn so_do_a_million_whose_rules_hold_their_inputs() {
    on_a_default_stack(|| {
        let [x, w] = [2.0, 1.0].map(|value| Tensor::new(value).requires_grad());
        let grads = chain(&x, MILLION, |y| y * &w).backward();
        assert_eq!((grads[&x].item(), grads[&w].item()), (1.0, 2e6));
    });
}

#[test]
fn a_chain_linked_only_through_rules_drops() {
    on_a_default_stack(|| {
        let x = Tensor::new(1.0).requires_grad();
        let y = chain(&x, MILLION / 10, |y| {
            Operation::new("link", x.detach())
                .rule(&x, move |grad| grad * &y)
                .finish()
        });
        assert_eq!(y.backward()[&x].item(), 1.0);
    });
}

#[test]
fn a_long_chain_has_a_second_derivative() {
    on_a_default_stack(|| {
        let x = Tensor::new(1.0).to_dtype(DType::F64).requires_grad();
        let power = chain(&x, 49_999, |y| y * &x);
        let slope = power.backward_with_graph()[&x].clone();
        assert_eq!(
            (slope.item(), slope.backward()[&x].item()),
            (50_000.0, 50_000.0 * 49_999.0)
        );
    });
}

#[test]
fn a_million_scalar_operations_run_backward_and_drop() {
    on_a_default_stack(|| {
        let x = Scalar::new(1.0);
        assert_eq!(
            chain(&x, MILLION, |y| y + &x).backward().of(&x),
            1_000_001.0
        );
    });
}

#[test]
fn stacked_diamonds_are_visited_once_each() {
    let x = Tensor::new(1.0).requires_grad();
    assert_eq!(
        chain(&x, 100, |y| &y + &y).backward()[&x].item(),
        2_f64.powi(100)
    );
}

#[test]
fn ones_add_up_past_the_last_integer_of_f32() {
    let (count, total) = (1 << 25, f64::from(1 << 25));
    let ones = Tensor::ones(count);
    assert_eq!(ones.to_device(Device::Naive).sum_all().item(), total);
    assert_eq!(ones.mean_all().item(), 1.0);
    assert_eq!(ones.cumsum(0).select(0, -1).item(), total);
    for shape in [
        vec![count],
        vec![2, count / 2],
        vec![count / 2, 2],
        vec![1 << 12, 1 << 13],
        vec![32; 5],
    ] {
        assert_eq!(ones.reshape(&shape).sum_all().item(), total, "{shape:?}");
    }
    let columns = Tensor::ones([2]).expand([count, 2]);
    assert_eq!(columns.sum(0).to_vec::<f64>(), [total; 2]);
}
