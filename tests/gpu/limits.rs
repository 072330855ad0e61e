//! The edges of what an adapter can do, and what is said past them.

use std::panic::{AssertUnwindSafe, catch_unwind};

use matchstick::prelude::*;
use matchstick::tensor_data::MAX_DIMS;
use matchstick::tensor_ops::gpu;

use crate::{agrees, on_gpu};

#[track_caller]
fn refused(words: &str, work: impl FnOnce() -> Tensor) {
    let payload = catch_unwind(AssertUnwindSafe(|| on_gpu(work))).unwrap_err();
    let message = payload.downcast::<String>().unwrap();
    assert!(
        message.starts_with("cannot ") && message.contains(words),
        "{message}"
    );
    assert_eq!(on_gpu(|| Tensor::ones([3]).sum_all().item()), 3.0);
}

fn integers(values: &[i64]) -> Tensor {
    Tensor::from_vec(values.to_vec(), values.len())
}

#[test]
fn more_workgroups_than_one_dispatch_takes() {
    let sum = || Tensor::arange(0..4100).unsqueeze(1) * integers(&[5000]) + Tensor::arange(0..4100);
    let got = on_gpu(sum).to_vec::<i64>();
    assert!(got.len() > 65_535 * 256 && got == sum().to_vec::<i64>());
    agrees("products", 1e-5, 1.0, || {
        Tensor::randn([66_000, 1, 2]).matmul(&Tensor::randn([66_000, 2, 1]))
    });
    agrees("rows", 1e-5, 1.0, || Tensor::randn([66_000, 2]).softmax(1));
}

#[test]
fn slices_longer_than_a_thread_may_loop() {
    const LONG: usize = 70_001;
    let coarse = || Tensor::randint(-3..4, [LONG]).to_dtype(DType::F32);
    agrees("sum", 0.0, 0.0, || coarse().sum(0));
    agrees("cumsum", 0.0, 0.0, || coarse().cumsum(0));
    agrees("dot", 0.0, 0.0, || coarse().matmul(&coarse()));
    agrees("argmax", 0.0, 0.0, || {
        Tensor::arange(0..LONG as i64).argmax(0)
    });
    agrees("softmax", 1e-4, 0.0, || coarse().softmax(0));
    agrees("pooling", 1e-5, 1.0, || {
        let image = Tensor::randn([1, 260, 260]).requires_grad();
        image.avg_pool2d(259, 1, 0).sum_all().backward()[&image].clone() * 1e4
    });
    agrees("a wide dilation", 0.0, 0.0, || {
        let image = Tensor::ones([600, 600]).requires_grad();
        let window = matchstick::tensor_ops::Window::new([2, 2], [1, 1], [300, 300]);
        image.im2col(window).sum_all().backward()[&image].clone()
    });
    agrees("repeated indices", 0.0, 0.0, || {
        let table = Tensor::zeros([3]).requires_grad();
        let picked = table.index_select(0, &Tensor::randint(0..3, [LONG]));
        picked.backward_from(&coarse())[&table].clone()
    });
    assert_eq!(
        on_gpu(|| Tensor::ones(()).expand([1 << 25]).sum_all().item()),
        f64::from(1 << 25)
    );
}

#[test]
fn the_highest_rank() {
    let shape: Vec<usize> = (0..MAX_DIMS)
        .map(|axis| 1 + usize::from(axis % 3 == 0))
        .collect();
    let reversed: Vec<usize> = (0..MAX_DIMS).rev().collect();
    agrees("rank", 1e-5, 1.0, || {
        let x = Tensor::randn(&shape).permute(&reversed);
        (&x * x.sum(keepdim(MAX_DIMS - 1))).cumsum(1)
    });
}

#[test]
fn f64_is_refused() {
    refused("f64", || Tensor::from_vec(vec![1.0_f64], 1));
    refused("f64", || Tensor::ones([2]).to_dtype(DType::F64));
    assert_eq!(on_gpu(|| Tensor::ones([2]).to_vec::<f64>()), [1.0, 1.0]);
}

#[test]
fn integers_past_32_bits_are_refused() {
    let ends = [i32::MIN.into(), i32::MAX.into()];
    assert_eq!(on_gpu(|| integers(&ends)).to_vec::<i64>(), ends);
    refused("2147483648", || integers(&[0, 1 << 31]));
    refused("-2147483649", || integers(&[-(1 << 31) - 1]));
    refused("32 bits", || integers(&[1 << 30]) + integers(&[1 << 30]));
    refused("32 bits", || integers(&[1 << 30; 2]).sum(0));
    refused("32 bits", || {
        integers(&[1 << 16]).matmul(&integers(&[1 << 16]))
    });
    refused("32 bits", || integers(&[2]).pow(integers(&[31])));
    refused("32 bits", || Tensor::new([3e9]).to_dtype(DType::I64));
    // The bounds of the whole array do not prove this, but those of the view do.
    agrees("a view", 0.0, 0.0, || {
        integers(&[1 << 30, 5]).narrow(0, 1, 1) * integers(&[7])
    });
}

#[test]
fn an_index_out_of_range_is_refused_by_what_uses_it() {
    let table = || Tensor::randn([4, 3]);
    refused("no position 4", || table().embedding(&integers(&[0, 4])));
    refused("no position -1", || {
        table().index_select(1, &integers(&[-1, 2]))
    });
    refused("no position 3", || {
        cross_entropy(&table(), &integers(&[0, 1, 3, 2]))
    });
    refused("no position 5", || {
        table().embedding(&(integers(&[0, 2]) + integers(&[3])))
    });
    agrees("a view", 0.0, 0.0, || {
        table().embedding(&integers(&[9, 1, 3]).narrow(0, 1, 2))
    });
    agrees("ignored", 1e-5, 1.0, || {
        cross_entropy(&table(), &integers(&[0, -100, 1, 2]))
    });
}

#[test]
fn a_tensor_past_the_limit_is_refused() {
    let limit = gpu::adapter().unwrap().largest_tensor;
    refused(&format!("limit of {limit}"), || {
        Tensor::ones(()).expand([limit as usize / 4 + 1]).exp()
    });
    refused("32 bits", || {
        Tensor::ones(()).expand([1_usize << 33]).sum_all()
    });
}

#[test]
fn a_weight_past_the_limit_is_read_in_parts() {
    // Rows of an odd length, so that no part begins on a round number.
    const WIDTH: usize = 1001;
    let limit = gpu::adapter().unwrap().largest_tensor.min(1 << 28);
    let rows = limit as usize / 4 / WIDTH + 77;
    let numbers = (0..rows * WIDTH).map(|i| (i % 13) as f32 - 6.0);
    let table = Tensor::from_vec(numbers.collect(), [rows, WIDTH]);
    let [on_cpu, on_gpu] = [Device::Cpu, Device::Gpu].map(|device| {
        manual_seed(0);
        with_device(device, || {
            let weight = Parameter::new(table.to_device(device));
            weight.freeze();
            let ids = integers(&[0, rows as i64 - 1, rows as i64 / 2, rows as i64 / 2 + 1]);
            let x = weight.value().embedding(&ids).requires_grad();
            let logits = matchstick::nn::Projection::tied_to(&weight).forward(&x);
            let seed = Tensor::randint(-1..2, logits.shape()).to_dtype(DType::F32);
            let grad = logits.backward_from(&seed)[&x].clone();
            let last = weight.value().select(0, -1);
            [x, logits, grad, last.abs(), last].map(|it| it.to_vec::<f32>())
        })
    });
    assert!(on_cpu == on_gpu);
}

#[test]
fn a_layer_at_the_limit_has_its_gradients() {
    let rows = gpu::adapter().unwrap().largest_tensor.min(1 << 27) as usize / 4 / 4096;
    on_gpu(|| {
        let layer = skip_init(|| Linear::new(4096, rows));
        let grads = layer.forward(&Tensor::ones([1, 4096])).sum_all().backward();
        for parameter in layer.parameters() {
            assert_eq!(
                grads[&parameter].narrow(0, rows - 1, 1).amin(..).item(),
                1.0
            );
        }
    });
}

#[test]
fn a_long_job_is_spread_over_submissions() {
    let x = on_gpu(|| Tensor::ones([1024, 1024]));
    // One product, of more than 2³² multiply-adds.
    let (product, counts) =
        gpu::count(|| x.expand([5, 1024, 1024]).matmul(&x.expand([5, 1024, 1024])));
    assert!(counts.dispatches - counts.submissions > 1, "{counts:?}");
    assert!(counts.submissions > 0, "{counts:?}");
    assert_eq!(product.amin(..).item(), 1024.0);
}
