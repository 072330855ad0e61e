//! Long sums, and numbers near the ends of a float's range, on each device.

use matchstick::optim::clip_grad_norm;
use matchstick::prelude::*;

use crate::DEVICES;

/// How far `got` is from `exact`, as a share of the length of `exact`.
fn error(got: &Tensor, exact: &Tensor) -> f64 {
    let (got, exact) = (got.to_vec::<f64>(), exact.to_vec::<f64>());
    assert_eq!(got.len(), exact.len());
    let misses = got.iter().zip(&exact).map(|(x, y)| (x - y).powi(2));
    (misses.sum::<f64>() / exact.iter().map(|y| y * y).sum::<f64>()).sqrt()
}

/// Checks the result of `work` and both its gradients against those in f64.
///
/// PyTorch is out by 2.5 × 10⁻⁷ on a sum of 768 random products, and by 8 × 10⁻⁷ on equal ones, which
/// round alike at every step. Each result needs a dozen elements, or all might happen to be near 0.
#[track_caller]
fn stays_accurate(shapes: [&[usize]; 2], work: impl Fn(&Tensor, &Tensor) -> Tensor) {
    type Fill = fn(&[usize]) -> Tensor;
    let fills: [(Fill, f64); 2] = [
        (|shape| Tensor::randn(shape), 1e-6),
        (|shape| Tensor::full(shape, 0.1), 4e-6),
    ];
    for (fill, bound) in fills {
        manual_seed(0);
        let inputs = shapes.map(fill);
        let grad = fill(work(&inputs[0], &inputs[1]).shape());
        let run = |device, dtype| {
            let moved = |x: &Tensor| x.to_dtype(dtype).to_device(device);
            let [x, y] = inputs.each_ref().map(|x| moved(x).requires_grad());
            let result = work(&x, &y);
            let grads = result.backward_from(&moved(&grad));
            [result, grads[&x].clone(), grads[&y].clone()]
        };
        let exact = run(Device::Cpu, DType::F64);
        for device in DEVICES {
            let errors = run(device, DType::F32).into_iter().zip(&exact);
            let errors: Vec<_> = errors.map(|(got, exact)| error(&got, exact)).collect();
            assert!(
                errors.iter().all(|&error| error < bound),
                "{shapes:?} on {device} is out by {errors:?}"
            );
        }
    }
}

#[test]
fn products_at_any_inner_size() {
    let by_columns = |x: &Tensor| x.transpose(0, 1).contiguous().transpose(0, 1);
    for [m, k, n] in [
        [3, 70_001, 5],
        [1, 70_001, 12],
        [12, 70_001, 1],
        [33, 5000, 32],
        [1, 700, 20],
    ] {
        stays_accurate([&[m, k], &[k, n]], Tensor::matmul);
        if m.min(n) == 1 {
            stays_accurate([&[m, k], &[k, n]], |x, y| {
                by_columns(x).matmul(&by_columns(y))
            });
        }
    }
    // In these, it is a gradient's inner size that is long.
    stays_accurate([&[70_001, 5], &[5, 4]], Tensor::matmul);
    stays_accurate([&[4, 5], &[5, 70_001]], Tensor::matmul);
    stays_accurate([&[20_000, 2, 5], &[5, 4]], Tensor::matmul);
}

#[test]
fn a_million_tenths() {
    for device in DEVICES {
        let (ones, tenths) = with_device(device, || {
            (Tensor::ones([2, 1 << 20]), Tensor::full([1 << 20, 2], 0.1))
        });
        let total = ones.matmul(&tenths).to_vec::<f64>()[0];
        assert!((total - 104_857.6).abs() < 0.5, "{total} on {device}");
    }
}

#[test]
fn convolutions_with_many_channels_outputs_taps_or_places() {
    let plain = ConvOptions::new();
    for shapes in [
        [[1, 20_000, 3, 3], [4, 20_000, 2, 2]],
        [[1, 4000, 2, 2], [4, 4000, 1, 1]],
        [[1, 400, 4, 4], [4, 400, 3, 3]],
        [[1, 2, 3, 3], [20_000, 2, 2, 2]],
        [[1, 1, 400, 400], [4, 1, 2, 2]],
        [[20_000, 1, 3, 3], [4, 1, 2, 2]],
    ] {
        stays_accurate([&shapes[0], &shapes[1]], |x, y| x.conv2d(y, plain));
    }
    let spaced = ConvOptions::new().stride(2).dilation(2);
    stays_accurate([&[1, 1, 3000], &[1, 1, 1001]], |x, y| x.conv1d(y, spaced));
}

#[test]
fn a_long_kernel_is_the_same_by_halves() {
    let x = Tensor::randn([2, 2, 500]).to_dtype(DType::F64);
    let weight = Tensor::randn([3, 2, 131]).to_dtype(DType::F64);
    let along = x.conv1d(&weight, ConvOptions::new().stride(7).dilation(3));
    let options = ConvOptions::new().stride([1, 7]).dilation([1, 3]);
    let as_image = x.unsqueeze(2).conv2d(&weight.unsqueeze(2), options);
    assert!(error(&along, &as_image) < 1e-14);
}

/// Runs `work` on each device, with each type of float that it has.
fn everywhere(work: impl Fn(DType)) {
    for device in DEVICES {
        with_device(device, || work(DType::F32));
        if !device.is_gpu() {
            with_device(device, || work(DType::F64));
        }
    }
}

#[track_caller]
fn assert_near(got: &Tensor, expected: &[f64]) {
    let (device, got) = (got.device(), got.to_vec::<f64>());
    let near = |(&x, &y): (&f64, &f64)| x == y || (x - y).abs() <= 2e-6 * y.abs() && y.is_finite();
    assert!(
        got.len() == expected.len() && got.iter().zip(expected).all(near),
        "on {device}, {got:?} is not {expected:?}"
    );
}

fn layer_norm(x: &Tensor) -> Tensor {
    x.layer_norm(&x.ones_like(), &x.zeros_like(), 1e-5)
}

fn batch_norm(x: &Tensor) -> Tensor {
    let one = Tensor::ones([1]).to_dtype(x.dtype());
    x.unsqueeze(1).batch_norm(&one, &one.zeros_like(), 1e-5)
}

#[test]
fn equal_numbers_have_no_spread() {
    everywhere(|dtype| {
        for (value, count) in [(1234.567, 768), (0.1, 7), (-3e37, 1000), (7e9, 140_001)] {
            let x = Tensor::ones([count]).to_dtype(dtype) * value;
            assert_near(&x.var(0), &[0.0]);
            assert_near(&layer_norm(&x).abs().amax(0), &[0.0]);
            if dtype == DType::F32 {
                assert_eq!(x.mean(0).item(), x.select(0, 0).item());
                assert_near(&batch_norm(&x).abs().amax([0, 1]), &[0.0]);
            }
        }
    });
}

#[test]
fn a_spread_is_not_lost_beside_a_large_mean() {
    everywhere(|dtype| {
        // The mean lies halfway between two f32.
        let x = Tensor::new([1., 0., 1., 0.]).to_dtype(dtype) + 1e7;
        assert_near(&x.var(0), &[1.0 / 3.0]);
        let size = 0.5 / 0.25001_f64.sqrt();
        assert_near(&layer_norm(&x), &[size, -size, size, -size]);
    });
}

#[test]
fn moments_do_not_overflow_before_their_results_do() {
    everywhere(|dtype| {
        let signs = Tensor::new([1., -1., 1., -1.]).to_dtype(dtype);
        let x = (&signs * 1e19).requires_grad();
        assert_near(&x.var(0), &[4e38 / 3.0]);
        assert_near(&(&x.var(0).backward()[&x] * &signs), &[2e19 / 3.0; 4]);
        assert_near(&batch_norm(&x), &[1., -1., 1., -1.]);
        assert_near(&layer_norm(&(&signs * 1e30)), &[1., -1., 1., -1.]);
        assert_near(&(signs.abs() * 3e38).mean(0), &[3e38]);
        let outlier = Tensor::new([1e20]).to_dtype(dtype).pad(&[(0, 999)]);
        assert_near(&outlier.var(0), &[1e37]);
        assert_near(&(signs.abs() * f64::INFINITY).mean(0), &[f64::INFINITY]);
    });
}

#[test]
fn a_gradient_whose_square_overflows_is_clipped_to_the_limit() {
    everywhere(|dtype| {
        let big = if dtype == DType::F32 { 1e30 } else { 1e300 };
        let weight = Parameter::new(Tensor::ones([2]).to_dtype(dtype));
        let slopes = Tensor::new([3., -4.]).to_dtype(dtype) * big;
        let mut grads = weight.value().backward_from(&slopes);
        let length = clip_grad_norm(&mut grads, std::slice::from_ref(&weight), 10.0);
        assert_near(&length, &[5.0 * big]);
        assert_near(&grads[&weight], &[6.0, -8.0]);
    });
}

#[test]
fn a_layer_norm_on_the_graph_has_the_kernels_gradient() {
    everywhere(|dtype| {
        for (shift, spread) in [(1e7, 1.0), (0.0, 1e25)] {
            let of = |values: [f32; 4]| Tensor::new(values).to_dtype(dtype);
            let x = (of([3., 0., 1., 9.]) * spread + shift).requires_grad();
            let loss = (layer_norm(&x) * of([1., 5., -2., 3.])).sum_all();
            let error = error(&loss.backward_with_graph()[&x], &loss.backward()[&x]);
            assert!(error < 1e-5, "{error} for {shift} and {spread}");
        }
    });
}

#[test]
fn a_product_is_right_however_large_or_small_its_parts() {
    everywhere(|dtype| {
        let big = if dtype == DType::F32 { 1e20 } else { 1e200 };
        let of = |powers: &[f64]| {
            let x = with_device(Device::Cpu, || {
                Tensor::from_vec(powers.to_vec(), powers.len())
            });
            x.to_dtype(dtype)
                .to_device(Device::current())
                .requires_grad()
        };
        let x = of(&[0.0, big, 1.0, big]);
        assert_near(&x.prod(0), &[0.0]);
        assert_near(&x.prod(0).backward()[&x], &[f64::INFINITY, 0.0, 0.0, 0.0]);
        let x = of(&[big, 1.0 / big, big, -1.0 / big, 3.0]);
        assert_near(&x.prod(0), &[-3.0]);
        let others = [-3.0 / big, -3.0 * big, -3.0 / big, 3.0 * big, -1.0];
        assert_near(&x.prod(0).backward()[&x], &others);
        assert_near(&of(&[big, -big, 2.0]).prod(0), &[f64::NEG_INFINITY]);
        assert_near(&of(&[1.0 / big; 3]).prod(0), &[0.0]);
        assert_near(
            &of(&[1.0 / big, f64::INFINITY, 1.0 / big]).prod(0),
            &[f64::INFINITY],
        );
        assert_eq!(of(&[2.0, 0.5].repeat(3000)).prod(0).item(), 1.0);
        assert_eq!(of(&[2.0, 3.0, 7.0, 11.0, -5.0]).prod(0).item(), -2310.0);
        assert!(of(&[0.0, f64::INFINITY]).prod(0).item().is_nan());
    });
}

#[test]
fn an_empty_batch_gives_a_batch_norm_gradients_of_zero() {
    for device in DEVICES {
        let (layer, x) = with_device(device, || (BatchNorm::new(2), Tensor::zeros([0, 2, 3])));
        for set_mode in [BatchNorm::train, BatchNorm::eval] {
            set_mode(&layer);
            let grads = layer.forward(&x).sum_all().backward();
            assert_near(&grads[&layer.weight], &[0.0; 2]);
            assert_near(&grads[&layer.bias], &[0.0; 2]);
            assert_near(&layer.running_var.value(), &[1.0; 2]);
        }
    }
}
