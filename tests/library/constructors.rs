//! Making and printing tensors.

use matchstick::prelude::*;

use crate::DEVICES;

#[track_caller]
fn holds(x: Tensor, dtype: DType, shape: &[usize], elements: &[f64]) {
    assert_eq!(
        (x.dtype(), x.shape(), &x.to_vec::<f64>()[..]),
        (dtype, shape, elements)
    );
}

#[test]
fn fixed_values() {
    use DType::{Bool, F32, I64, U8};

    holds(Tensor::new(2.5), F32, &[], &[2.5]);
    holds(Tensor::new([[[1.], [2.]]]), F32, &[1, 2, 1], &[1., 2.]);
    holds(Tensor::new([[0_f32; 0]; 2]), F32, &[2, 0], &[]);
    holds(
        Tensor::from_vec(vec![true, false], 2),
        Bool,
        &[2],
        &[1., 0.],
    );
    holds(
        Tensor::from_vec(vec![7_u8], ()).full_like(3.0),
        U8,
        &[],
        &[3.],
    );
    holds(Tensor::zeros([2, 1]), F32, &[2, 1], &[0., 0.]);
    holds(Tensor::ones(()), F32, &[], &[1.]);
    holds(Tensor::full([2], -0.5), F32, &[2], &[-0.5, -0.5]);
    holds(Tensor::eye(2), F32, &[2, 2], &[1., 0., 0., 1.]);
    holds(Tensor::eye(0), F32, &[0, 0], &[]);
    holds(Tensor::arange(-2..1), I64, &[3], &[-2., -1., 0.]);
    holds(
        Tensor::arange(std::ops::Range { start: 3, end: 1 }),
        I64,
        &[0],
        &[],
    );
    holds(
        Tensor::linspace(1.0, -1.0, 5),
        F32,
        &[5],
        &[1., 0.5, 0., -0.5, -1.],
    );
    holds(Tensor::linspace(3.0, 9.0, 1), F32, &[1], &[3.]);
    holds(Tensor::linspace(3.0, 9.0, 0), F32, &[0], &[]);
}

#[test]
fn random_values_have_the_right_spread() {
    manual_seed(0);
    let uniform = Tensor::rand(40_000);
    assert!(uniform.amin(0).item() >= 0.0 && uniform.amax(0).item() < 1.0);
    let (normal, die) = (Tensor::randn(40_000), Tensor::randint(-2..4, 40_000));
    assert_eq!(
        (die.dtype(), die.amin(0).item(), die.amax(0).item()),
        (DType::I64, -2.0, 3.0)
    );
    let within_one = normal.abs().lt(1.0).sum_all().item() / 40_000.0;
    assert!((within_one - 0.6827).abs() < 0.01);
    for (x, mean, variance) in [
        (uniform, 0.5, 1.0 / 12.0),
        (normal, 0.0, 1.0),
        (die * 1.0, 0.5, 35.0 / 12.0),
    ] {
        assert!((x.mean_all().item() - mean).abs() < 0.02 * f64::sqrt(variance));
        assert!((x.var(0).item() / variance - 1.0).abs() < 0.03);
    }
}

#[test]
fn a_seed_gives_the_same_numbers_on_every_device() {
    let [naive, cpu] = DEVICES.map(|device| {
        manual_seed(3);
        let weight = with_device(device, || Linear::new(4, 3)).weight.value();
        assert_eq!(
            (weight.device(), weight.ones_like().device()),
            (device, device)
        );
        weight.to_vec::<f32>()
    });
    assert_eq!(naive, cpu);
}

#[test]
fn tensors_and_devices_print() {
    let x = Tensor::new([1., 2.5]).requires_grad();
    assert_eq!(format!("{x:.2}"), "[1.00, 2.50]");
    assert_eq!(
        format!("{x:?}"),
        "Tensor(f32, [2], cpu, tracked) [1.0, 2.5]"
    );
    for device in DEVICES {
        assert_eq!(device.to_string().parse(), Ok(device));
    }
    assert!(
        "abacus"
            .parse::<Device>()
            .unwrap_err()
            .to_string()
            .contains("abacus")
    );
}
