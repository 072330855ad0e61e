//! Ordinary Rust compiles, and keeps integers exact.

use matchstick::prelude::*;

#[test]
fn any_integer_makes_a_tensor_or_a_shape() {
    let ids = Tensor::from_vec(vec![1_u32, 2, u32::MAX], [3]);
    assert_eq!(
        (ids.dtype(), ids.to_vec::<i64>()),
        (DType::I64, vec![1, 2, 4_294_967_295])
    );
    let types = [
        Tensor::from_vec(vec![1], 1),
        Tensor::from_vec(vec![1.0], 1),
        Tensor::from_vec(vec![1_u8], 1),
    ];
    assert_eq!(
        types.map(|x| x.dtype()),
        [DType::I64, DType::F64, DType::U8]
    );
    let rows: usize = 8;
    assert_eq!(
        Tensor::ones((rows, 2_u32, 3)).reshape((rows, -1)).shape(),
        [8, 6]
    );
}

#[test]
fn any_number_is_an_operand_and_literals_need_no_suffix() {
    let (x, rows) = (Tensor::new([16., 32.]), 8_usize);
    assert_eq!((&x * 0.5_f32 / rows).to_vec::<f32>(), [1., 2.]);
    assert_eq!((0.5 * &x).amax(..).item(), 16.0);
    assert_eq!((2 * &x).sqrt().i(1).item(), 8.0);
    assert_eq!((x.to_dtype(DType::F64).i(0) * 0.1).item(), 1.6);
}

#[test]
fn integers_stay_exact() {
    let huge = (1_i64 << 53) + 1;
    let ids = Tensor::from_vec(vec![1, 123_456_789, huge - 1, huge], 4);
    let values = |x: Tensor| {
        assert_eq!(x.dtype(), DType::I64);
        x.to_vec::<i64>()
    };
    assert_eq!(
        values(ids.clamp(2, 200_000_000))[..3],
        [2, 123_456_789, 200_000_000]
    );
    assert_eq!(values(ids.clamp(huge, u64::MAX)), [huge; 4]);
    assert_eq!(values(ids.clamp_max(huge - 1))[3], huge - 1);
    assert_eq!(values(&ids + huge)[0], huge + 1);
    assert_eq!(values(ids.masked_fill(&ids.eq(1), huge))[0], huge);
    assert_eq!(values(ids.remainder(2)), [1, 1, 0, 1]);
    assert_eq!(values(ids.argsort(0, true)), [3, 2, 1, 0]);
    assert_eq!(
        values(Tensor::from_vec(vec![0, i64::MIN], 2).argmin(0)),
        [1]
    );
    assert_eq!(ids.eq(huge).to_vec::<bool>(), [false, false, false, true]);
    assert!(
        Tensor::from_vec(vec![i64::MAX], 1)
            .lt(1_u64 << 63)
            .to_vec::<bool>()[0]
    );
    assert_eq!(ids.clamp(0.5, 2.5).to_vec::<f32>(), [1., 2.5, 2.5, 2.5]);
}

#[test]
fn masks_combine() {
    let (ids, end) = (Tensor::arange(0..4), 2_i64);
    let truths = |x: Tensor| x.to_vec::<u8>();
    assert_eq!(truths(!ids.eq(end) & ids.gt(1)), [0, 0, 0, 1]);
    let (mut low, odd) = (ids.lt(2), ids.remainder(2).eq(1));
    assert_eq!((&low | &odd).dtype(), DType::Bool);
    assert_eq!(
        [&low | &odd, &low ^ &odd].map(truths),
        [[1, 1, 0, 1], [1, 0, 0, 1]]
    );
    low &= odd;
    assert_eq!([low.any(..), low.all(..)].map(truths), [[1], [0]]);
}

#[test]
fn subscripts_are_views_as_in_python() {
    let x = Tensor::arange(0..24).reshape([2, 3, 4]);
    let values = |x: Tensor| (x.shape().to_vec(), x.to_vec::<i64>());
    assert_eq!(values(x.i((1, 1..3, -1))), (vec![2], vec![19, 23]));
    assert_eq!(
        values(x.i((.., 0_usize, ..=1))),
        (vec![2, 2], vec![0, 1, 12, 13])
    );
    assert_eq!(values(x.i((0, -1, -2..=-1))), (vec![2], vec![10, 11]));
    assert_eq!(x.i((..1, 2..9, ..-1)).shape(), [1, 1, 3]);
    assert_eq!(x.i((1.., 5..)).shape(), [1, 0, 4]);
    assert_eq!(x.i((.., 1)).strides(), [12, 1]);
}

#[test]
fn sorts_give_their_indices_and_splits_may_be_uneven() {
    let x = Tensor::new([[3., 9., 3., 5.], [1., 0., 2., 2.]]);
    let (values, indices) = x.topk(3, -1);
    assert_eq!(values.to_vec::<f32>(), [9., 5., 3., 2., 2., 1.]);
    assert_eq!(indices.to_vec::<i64>(), [1, 3, 0, 2, 3, 0]);
    let widths = |parts: Vec<Tensor>| Vec::from_iter(parts.iter().map(|x| x.shape()[1]));
    assert_eq!(widths(x.split([1, 0, 3], 1)), [1, 0, 3]);
    assert_eq!(widths(x.split(3, -1)), [3, 1]);
    assert_eq!(
        x.split([1, 3], 1)[1].to_vec::<f32>(),
        [9., 3., 5., 0., 2., 2.]
    );
}

#[test]
fn normal_draws_take_a_tensors_form() {
    let x = Tensor::ones([2, 3])
        .to_dtype(DType::F64)
        .to_device(Device::Naive);
    manual_seed(1);
    let (like, plain) = (x.randn_like(), {
        manual_seed(1);
        Tensor::randn([2, 3])
    });
    assert_eq!(
        (like.dtype(), like.device(), like.shape()),
        (x.dtype(), x.device(), x.shape())
    );
    assert_eq!(like.to_vec::<f32>(), plain.to_vec::<f32>());
}

#[test]
fn small_results_and_long_products_keep_their_digits() {
    let tiny = Tensor::new(1e-20);
    for (got, slope) in [
        (tiny.log1p(), 1.0),
        (tiny.expm1(), 1.0),
        (tiny.erf(), std::f64::consts::FRAC_2_SQRT_PI),
    ] {
        assert!((got.item() / 1e-20 / slope - 1.0).abs() < 1e-6, "{got}");
    }
    let products = Tensor::new([1e-30, 1e30, 1e30, 0.0, 1e30, 1e30]).cumprod(0);
    let ratios = products / Tensor::new([1e-30, 1., 1e30, 1., 1., 1.]);
    assert!(
        (ratios - Tensor::new([1., 1., 1., 0., 0., 0.]))
            .norm(2, ..)
            .item()
            < 1e-6
    );
}
